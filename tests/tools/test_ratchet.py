"""`run --against`: a change cannot get through by weakening its checks, or its gate."""

import json

import pytest
from helpers.projects import Project, principle

from physverify.tools.review.ratchet import weakenings

pytestmark = pytest.mark.slow

# Each @ becomes a number of the entry's own, so that none is taken for another that was renamed.
ODE = (
    "kind: ode, solver: 'damped_oscillator:integrate', order: 2, y0: {x: 1, v: 0}, t_end: 2, "
    "equations: {x: v, v: -4*x - 0.4*v + 0*@}"
)
DATA = "kind: data, values: {t: [1, 2, 3], m: [5, 5, 5], p: [7, 7, 7], n: [@, 0, 0]}"
AGREE = "kind: agree, function: 'laws:square', formula: x^2, variables: {x: [-4, 4]}, seed: @"
HEUN = "kind: tableau, A: [[0, 0], [1, 0]], b: [1/2, 1/2 + 0*@], order: 2"
REFINEMENT = (
    "kind: refinement, function: 'laws:near', ns: [4, 8, 16], order: 2, quantity: q, exact: 1"
)
ORDER = "check_order([0.4, 0.2, 0.1], [1.6e-2, 4e-3, 1e-3], 2)"


def card(section, **blocks):
    return f"kind: card, {section}, card: {json.dumps(principle(**blocks))}"


ENVELOPE = card("output: {g: 9.8, h: 1}", validationEnvelopes={"g": [9, 10], "h": [0, 2]})
WITH_UNIT = card("output: {g: 9 m}", validationEnvelopes={"g": {"max": 10, "unit": "m"}})
SERIES = card("series: {g: [1, 2]}", seriesConditions=[{"of": "g", "op": ">", "value": 0}])
LATE = '"where": {"of": "t", "op": ">", "value": 1}'
TWO_SERIES = card(
    "series: {g: [1, 2], t: [1, 2]}",
    seriesConditions=[
        {"of": "g", "op": ">", "value": 0},
        {"of": "g", "op": ">", "value": 1.5, **json.loads(f"{{{LATE}}}")},
    ],
)
METHODS = card("methods: {a: {e: 1}, b: {e: 1}}", crossMethodTolerances={"e": {"relative": 0.01}})

# name -> the entry, an old and a new text in it, and the finding's words if that weakens it
ENTRIES = {
    "order": (ODE, "order: 2", "order: 1", "order was 2, and is now 1"),
    "severity": (HEUN, "order: 2", "order: 2, severity: low", "severity was high, and is now low"),
    "floor": (ODE, "order: 2", "order: 2, floor: 1e-3", "floor was 1e-12, and is now 0.001"),
    "patch": (ODE, "order: 2", "order: 2, patch: false", "patch was the default"),
    "hook": (f"{ODE}, conserved: {{one: 1 + 0*x}}", ", conserved: {one: 1 + 0*x}", "", "one"),
    "property": (f"{HEUN}, a_stable: false", ", a_stable: false", "", "a_stable"),
    "rtol": (AGREE, "x^2", "x^2, rtol: 0.1", "rtol was 1e-09, and is now 0.1"),
    "default": (f"{AGREE}, rtol: 1e-13", ", rtol: 1e-13", "", "rtol was 1e-13, and is now 1e-09"),
    "range": (AGREE, "[-4, 4]", "[0, 4]", "the least x that is tried was -4"),
    "samples": (AGREE, "x^2", "x^2, samples: 5", "samples was 300"),
    "where": (AGREE, "x^2", "x^2, where: x != 1", "the condition `x!=1` is new"),
    "cut": (f"{DATA}, finite: m", "finite", "where: t < 2, finite", "puts on `t` is new: 2"),
    "rows": (f"{DATA}, finite: m, where: t > 0", "t > 0", "t > 2", "was 0, and is now 2"),
    "bound": (f"{DATA}, bounded: {{m: [0, 6]}}", "[0, 6]", "{min: 0}", "upper bound of m was 6"),
    "shared": (f"{DATA}, conserved: m", "conserved", "atol: 1, conserved", "atol of `conserved"),
    "strictly": (f"{DATA}, monotone: {{t: strictly increasing}}", "strictly ", "", "strictly"),
    "assertion": (f"{DATA}, conserved: [m, p]", "[m, p]", "[m]", "`conserved p` passed"),
    "swapped": (f"{DATA}, conserved: m", "conserved", "finite", "`conserved m` passed"),
    "envelope": (ENVELOPE, "[9, 10]", "[9, 11]", "upper bound of g on the card was 10"),
    "value": (ENVELOPE, ", h: 1}", "}", "`envelope h` passed"),
    "unit": (WITH_UNIT, '"m"', '"km"', "was 10 m, and is now 10 km"),
    "series": (SERIES, '"value": 0', '"value": -1', "lower bound of g on the card was 0"),
    "partly": (TWO_SERIES, '"value": 0}', f'"value": 0, {LATE}}}', "for every sample"),
    "methods": (METHODS, "0.01", "0.5", "relative tolerance of e"),
    "curve": (f"{DATA}, bounded: {{m: [0, 6*t]}}", "6*t", "6 + 6*t", "was 6*t, and is now 6 + 6*t"),
    "sized": (f"{DATA}, conserved: {{m: {{rtol: 0.1}}}}", "0.1", "0.1, scale: 1e6", "scale of"),
    "choices": (AGREE.replace("[-4, 4]", "{values: [1, 2, 3]}"), "2, 3", "3", "number of values"),
    "letter": (AGREE, "x^2, variables: {x: [-4", "y^2, variables: {y: [0", "the least x"),
    "literal": (HEUN.replace("[[0, 0], [1, 0]]", "'laws:A'"), "'laws:A'", "[1]", "source of A"),
    "limit": (REFINEMENT, ", exact: 1", "", "the exact value was checked"),
    "only bounds": (AGREE, "formula: x^2", "bounded: {result: [0, 16]}", "`agree` passed"),
    "no bounds": (
        f"{AGREE}, bounded: {{result: [0, 16]}}",
        ", bounded: {result: [0, 16]}",
        "",
        "`bounded result` passed",
    ),
    "bounds too": (AGREE, "x^2", "x^2, bounded: {result: [0, 16]}", None),
    "lower curve": (f"{DATA}, bounded: {{m: [0, 7*t]}}", "7*t", "6*t", None),
    "higher": (HEUN.replace("order: 2", "order: 1"), "order: 1", "order: 2", None),
    "tighter": (AGREE, "x^2", "x^2, rtol: 1e-12", None),
    "to the default": (f"{AGREE}, rtol: 0.1", ", rtol: 0.1", "", None),
    "respelt": (f"{AGREE}, rtol: 1e-3", "1e-3", "1/1000", None),
    "wider": (AGREE, "[-4, 4]", "{min: -5, max: 5}", None),
    "more rows": (f"{DATA}, finite: m, where: t > 1", ", where: t > 1", "", None),
    "moved in": (f"{DATA}, conserved: m, rtol: 0.1", "m, rtol: 0.1", "{m: {rtol: 0.1}}", None),
    "one more": (f"{DATA}, conserved: [m]", "[m]", "[p, m]", None),
    "column": (f"{DATA}, conserved: [p]", "p", "q", None),
    "narrower": (SERIES, '"value": 0', '"value": 0.5', None),
    "converted": (WITH_UNIT, '10, "unit": "m"', '1000, "unit": "cm"', None),
    "longer": (ODE, "t_end: 2", "t_end: 3, timeout: 100", None),
}
CALLS = {
    "claim": (ORDER, ", 2)", ", 1)", "order was 2, and is now 1"),
    "tol_low": (ORDER, ", 2)", ", 2, tol_low=1.5)", "tol_low was 0.3, and is now 1.5"),
    "atol": (ORDER.replace(", 2)", ", 2, atol=0.1)"), ", atol=0.1", "", "atol was 0.1"),
    "scale": (ORDER, ", 2)", ", 2, scale=1e20)", "no longer measured"),
    "hollow": (ORDER, ORDER, "Result(PASS)", "order was 2, and is gone"),
    "skipped": (ORDER, ORDER, "requires('no_such_module')", "is now skipped"),
    "unsure": (ORDER, ORDER, "check_order([0.4], [1e-2], 2)", "is now inconclusive"),
    "identity": ("identities.check_agree(abs, int, [1, 2])", "2])", "2], rtol=1)", "rtol was"),
    "fewer": ("identities.check_agree(abs, int, [1, 2])", "1, 2", "1", "number of cases was 2"),
    "data": ("run_data_checks({'m': [1]}, bounded={'m': [0, 2]})", "2]", "3]", "bound of m"),
    "single": (ORDER, ", 2)", ", 2, dtype='float32')", "dtype was the default"),
    "added": (f"(0, {ORDER})[1]", "(0,", "(identities.check_unitary([[1]]),", None),
    "stricter": (ORDER, ", 2)", ", 2, tol=0.1)", None),
    "measured": (ORDER.replace(", 2)", ", 2, scale=1.0)"), "1.0", "1.7", None),
}


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    """All those changes at once, in one run."""
    project = Project(tmp_path_factory.mktemp("ratchet") / "project")
    project.add_equations()
    (project.folder / "verify_damped_oscillator.yaml").unlink()
    project.write("laws.py", "A = [1]\ndef square(x): return x * x\ndef near(n): return 1 + n**-2")

    def write(change):
        entries = (f"  - {{name: {name}, {change(*row[:3])}}}\n" for name, row in ENTRIES.items())
        numbered = (entry.replace("@", str(k)) for k, entry in enumerate(entries))
        project.write("verify_it.yaml", "checks:\n" + "".join(numbered))
        checks = (f"Check('own', {k!r}, lambda: {change(*row[:3])})" for k, row in CALLS.items())
        project.spec(*checks, above="from physverify import identities")

    write(lambda text, old, new: text)
    project.git("init")
    project.commit()
    write(str.replace)
    return project.review(), project.review("--allow-weakening")


@pytest.mark.parametrize("name", ENTRIES | CALLS)
def test_only_a_weakened_claim_is_a_finding(reviewed, name):
    words = (ENTRIES | CALLS)[name][3]
    found = [each for each in reviewed[0].findings if each["label"].startswith(f"{name} (")]
    found = [each for each in found if each["status"] == "FAIL"]
    assert [each["severity"] for each in found] == ["MEDIUM"] * bool(words), found
    assert all(words in each["message"] for each in found), found[0]["message"]


def test_weakening_closes_the_gate_unless_allowed_and_is_listed_either_way(reviewed):
    refused, allowed = reviewed
    assert (refused.code, refused.report["severity"], allowed.code) == (1, "MEDIUM", 0)
    assert len(allowed.findings) == len(refused.findings)
    assert "Weakened: order (ode): order was 2, and is now 1 (allowed)" in allowed.out


def test_a_check_that_is_renamed_or_moved_is_the_same_check(repository):
    repository.add_example()
    repository.add_equations()
    repository.spec(ORDER, "Result(PASS, 'by hand')")
    repository.commit()
    (repository.folder / "sim").mkdir()
    repository.git("mv", "verify_damped_oscillator.yaml", "sim/verify_spring.yml")
    repository.git("mv", "verify_it.py", "sim/verify_rest.py")
    repository.edit("sim/verify_spring.yml", "name: damped", "name: a", "solver: ", "solver: ../")
    repository.edit("sim/verify_rest.py", "'c0'", "'first'", "'limit', 'c1'", "'own', 'second'")
    repository.edit("verify_damped_oscillator.py", '"midpoint damped oscillator"', '"spring"')
    repository.edit("damped_oscillator.py", "t_end / n_steps", "1 / (n_steps / t_end)")
    run = repository.review()
    assert (run.code, run.findings) == (0, [])
    assert {check["change"] for check in run.checks} == {"unchanged"}
    repository.edit("sim/verify_spring.yml", "order: 2", "order: 1")
    assert [each["message"] for each in repository.review().findings] == [
        "order was 2, and is now 1"
    ]


def test_a_deleted_or_skipped_check_is_a_finding_unless_it_failed(repository):
    repository.spec(ORDER, "Result(FAIL)", "Result(PASS, 'stays')")
    repository.spec(ORDER.replace("2)", "1)"), name="verify_gone.py")
    repository.spec("Result(PASS, 'needs')", name="verify_skipped.py")
    repository.commit()
    repository.spec("Check('limit', 'c2', lambda: Result(PASS, 'stays'))")
    (repository.folder / "verify_gone.py").unlink()
    skip = "from physverify import requires\nrequires('no_such_module')"
    repository.spec("Result(PASS, 'needs')", name="verify_skipped.py", above=skip)
    run = repository.review()
    assert run.code == 1
    assert {each["reason"] for each in run.findings} == {"check-removed"}
    files = [each["location"]["file"] for each in run.findings]
    assert files == ["verify_gone.py", "verify_it.py", "verify_skipped.py"]
    assert len(run.report["base"]["removed"]) == 4


def test_an_entry_may_be_split_or_follow_its_folder_but_not_be_loosened_on_the_way(repository):
    data = "kind: data, values: {m: [5.0001, 5], p: [7.0002, 7]}, rtol: 1e-3"
    repository.write("old/verify_it.yaml", f"checks:\n  - {{name: all, {data}, conserved: [m, p]}}")
    repository.commit()
    entries = (f"  - {{name: {name}, {data}, conserved: {name}}}\n" for name in "mp")
    repository.write("old/verify_it.yaml", "checks:\n" + "".join(entries))
    assert repository.review().code == 0
    repository.commit()
    repository.git("mv", "old", "new")
    repository.edit("new/verify_it.yaml", "1e-3, conserved: p", "1, conserved: p")
    assert [each["label"] for each in repository.review("new").findings] == ["p (data)"]


def test_a_known_failure_hides_no_deletion_and_may_not_grow(repository):
    data = "kind: data, name: a, values: {m: [1, 2]}, conserved: m"
    repository.write("verify_it.yaml", f"checks: [{{{data}, finite: m}}]")
    repository.spec(ORDER.replace("2)", "4)"))
    repository.commit()
    repository.edit("verify_it.yaml", ", finite: m", "")
    repository.edit("verify_it.py", "4e-3, 1e-3", "8e-3, 4e-3")
    run = repository.review("--only-new")
    assert [check["change"] for check in run.checks] == ["newly-failing", "already-failing", None]


def test_a_failure_that_leaves_the_gate_open_hides_no_deletion(repository):
    data = (
        "kind: data, name: a, severity: low, values: {t: [0, 1], m: [1, 1]}, bounded: {t: [0, 5]}"
    )
    repository.write("verify_it.yaml", f"checks: [{{{data}, conserved: m}}]")
    calls = f"[{ORDER}, Result(PASS if n else FAIL)][-1]"
    repository.spec(f"Check('own', 'b', lambda: {calls}, severity='low')", above="from m import n")
    repository.write("m.py", "n = 1")
    repository.commit()
    repository.edit("verify_it.yaml", "t: [0, 1]", "t: [0, 9]")
    repository.write("m.py", "n = 0")
    assert repository.review("--bisect-timeout", "0").code == 0
    repository.edit("verify_it.yaml", ", conserved: m", "")
    repository.edit("verify_it.py", f"{ORDER}, ", "")
    run = repository.review("--bisect-timeout", "0")
    assert (run.code, len(run.findings)) == (1, 2)
    assert "`conserved m` passed, and is no longer checked" in run.out
    assert "order was 2, and is gone" in run.out


MODEL = """
import math
e = 1e-5 * 1.000123456
def double(x): return 2 * x * (1 + e)
def partly(x): return 2 * x + (x > 2 - 1e4 * e)
def undefined(x): return math.nan if x < 1 + 1e4 * e else 2 * x + (x > 1.95)
def slope(x): return 2 + e
def energy(x): return x @ x + e * x[0]
def noise(rng): return 2e4 * e + rng.normal()
def table(): return {"m": [1, 1 + e], "one": [1, 1]}
def single(): return {"g": 1 + e}
def methods(): return {"a": {"g": 1}, "b": {"g": 1 + e}}
weights = [0.5 + e, 0.5]
"""
SAMPLED, TABLE = "variables: {x: [1, 2]}", "kind: data, call: 'model:table'"
KNOWN_FAILURES = {
    **{
        name: f"kind: agree, function: 'model:{name}', formula: 2*x, {SAMPLED}"
        for name in ("double", "partly", "undefined")
    },
    "slope": f"kind: derivative, function: 2*x, derivative: 'model:slope', {SAMPLED}",
    "turn": "kind: symmetry, function: 'model:energy', rotation: [x], "
    "variables: {x: {min: 1, max: 2, shape: 3}}",
    "noise": "kind: ensemble, function: 'model:noise', mean: 0",
    "weights": "kind: tableau, A: [1], b: 'model:weights', order: 1, tol: 1e-12",
    "bounded": f"{TABLE}, bounded: {{m: [0, 1]}}",
    "monotone": f"{TABLE}, monotone: {{m: decreasing}}",
    "conserved": f"{TABLE}, conserved: m, rtol: 1e-9",
    "equals": f"{TABLE}, equals: {{m: one}}, rtol: 1e-9",
    "normalised": f"{TABLE}, normalised: {{m: {{to: 2}}}}, rtol: 1e-9",
    "envelope": card("output: {call: 'model:single'}", validationEnvelopes={"g": [0, 1]}),
    "series": card(
        "series: {call: 'model:table'}", seriesConditions=[{"of": "m", "op": "<=", "value": 1}]
    ),
    "methods": card(
        "methods: {call: 'model:methods'}", crossMethodTolerances={"g": {"relative": 1e-9}}
    ),
    "formula": card(
        "function: 'model:double', ranges: {x: [1, 2]}",
        formula={"relation": "y = 2x", "expr": "2*x", "symbols": {"x": {"L": 1}}, "dims": {"L": 1}},
    ),
}


def test_a_known_failure_of_any_kind_may_shrink_but_not_grow(repository):
    entries = (f"  - {{name: {name}, {entry}}}\n" for name, entry in KNOWN_FAILURES.items())
    repository.write("verify_it.yaml", "checks:\n" + "".join(entries))
    by_hand = "Result(FAIL, evidence={'miss': e})"
    balance = "balance_check(lambda n: 1 + e, 1, [4, 8])"
    repository.spec(by_hand, balance, above="from model import e\nfrom physverify.studies import *")
    repository.write("model.py", MODEL)
    repository.commit()
    for size, code, change in (("0.8e-5", 0, "already-failing"), ("5e-5", 1, "newly-failing")):
        repository.write("model.py", MODEL.replace("1e-5", size))
        run = repository.review("--only-new")
        others = [each["id"] for each in run.checks if each["change"] != change]
        assert (run.code, len(run.checks), others) == (code, len(KNOWN_FAILURES) + 2, []), run.out
    assert "it failed on the base too, but its miss was 1e-05, and is now 5e-05" in run.out


def test_a_known_failure_hides_no_dropped_claim(repository):
    entry = "kind: tableau, name: a, A: [1], b: [1/2, 1/2], order: 3"
    repository.write("verify_it.yaml", f"checks: [{{{entry}, stage_order: 1}}]")
    repository.commit()
    repository.edit("verify_it.yaml", ", stage_order: 1", "")
    assert "stage_order was 1, and is gone" in repository.review("--only-new").out


def test_a_pde_s_two_orders_are_each_held():
    def stated(order):
        return [{"kind": "pde", "order": order}]

    lower = {"space": 2, "time": 1}
    assert weakenings(stated(2), stated(lower), True) == ["the order in time was 2, and is now 1"]
    assert weakenings(stated(lower), stated(2), True) == []


@pytest.mark.parametrize(
    ("stricter", "looser"),
    [
        (2, {"u": 2, "p": 1}),
        ({"u": 2, "p": 1}, 1),
        ({"u": 2, "v": 2, "p": 1}, {"u": 2, "v": 1, "p": 1}),
        ({"space": {"u": 3, "p": 2}, "time": 1}, {"space": {"u": 3, "p": 1}, "time": 1}),
    ],
)
def test_so_is_the_order_of_each_field(stricter, looser):
    before, after = ([{"kind": "pde", "order": order}] for order in (stricter, looser))
    assert weakenings(before, after, True)
    assert not weakenings(after, before, True)


@pytest.mark.parametrize(
    ("entry", "key", "default", "stricter", "looser"),
    [
        ({"kind": "pde", "order": 2}, "floor", 1e-10, 1e-11, 1e-9),
        ({"kind": "run_pde_checks", "order": 2}, "floor", 1e-10, 1e-11, 1e-9),
        ({"kind": "ensemble"}, "rtol", 1e-9, 1e-10, 1e-8),
        ({"kind": "card"}, "rtol", 1e-9, 1e-10, 1e-8),
        ({"kind": "run_formula_checks"}, "rtol", 1e-9, 1e-10, 1e-8),
        ({"kind": "tableau", "A": [1]}, "tol", 1e-8, 1e-9, 1e-7),
        ({"kind": "tableau", "alpha": [1]}, "tol", 1e-10, 1e-11, 1e-9),
        ({"kind": "derivative", "variables": {}}, "order", 1, 2, 0),
    ],
)
def test_a_key_is_held_to_the_default_that_the_work_uses(entry, key, default, stricter, looser):
    def to(value):
        return weakenings([entry], [{**entry, key: value}], True)

    assert to(stricter) == to(default) == weakenings([{**entry, key: default}], [entry], True) == []
    assert to(looser) == [f"{key} was {default:g}, and is now {looser:g}"]


def test_a_bound_has_no_tolerance_until_one_is_written():
    exact = {"kind": "data", "bounded": {"m": {"max": 1}}}
    loose = {"kind": "data", "bounded": {"m": {"max": 1, "rtol": 1e-9}}}
    assert weakenings([exact], [loose], True) == ["rtol of `bounded: m` was 0, and is now 1e-09"]


def test_deleting_every_check_is_never_allowed(repository):
    repository.spec(ORDER)
    repository.commit()
    (repository.folder / "verify_it.py").unlink()
    run = repository.review("--allow-weakening")
    assert (run.code, run.report["severity"]) == (1, "HIGH")
    assert "Nothing was tested" in run.out


def test_a_threshold_in_a_check_made_by_hand(repository):
    checks = [
        "Result(PASS if error() < TOL else FAIL)",
        "Result(FAIL if 2 * error() > 1 else PASS)",
    ]
    above = "TOL = 1e-6\ndef error(x=0.0):\n    return 1e-9 if x < 0.5 else 0"
    repository.spec(*checks, above=above)
    repository.commit()
    repository.edit("verify_it.py", "x < 0.5", "x < 0.7", "> 1 ", "> 0.5 ")
    assert repository.review().findings == []
    repository.edit("verify_it.py", "1e-6", "1e-2", "> 0.5 ", "> 3 ")
    run = repository.review()
    assert (run.code, len(run.findings)) == (1, 2)
    assert "the bound on `error()` was 1e-06, and is now 0.01" in run.out


@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        ("", "fail-on = 'high'", "fail-on"),
        ("Fail_On = 'low'", "", "fail-on"),
        ("strict = true", "", "strict"),
        ("", "only-new = true", "only-new"),
        ("functional = 'own.xml'", "", "functional"),
        ("specs = ['verify_*']", "specs = ['verify_it.py']", "specs"),
    ],
)
def test_a_looser_configuration_is_a_finding(repository, old, new, key):
    repository.spec(ORDER)
    repository.spec(ORDER, name="verify_more.py")
    repository.write("own.xml", "<testsuite><testcase/></testsuite>")
    repository.write("pyproject.toml", f"[tool.physverify]\n{old}")
    repository.commit()
    repository.write("pyproject.toml", f"[tool.physverify]\n{new}")
    run = repository.review()
    (finding,) = run.findings
    assert (run.code, finding["label"], finding["reason"]) == (1, key, "policy-weakened")
    assert finding["location"] == {"file": "pyproject.toml", "line": 2 if new else 1}


def test_the_base_s_specs_run_though_the_change_leaves_them_out(repository):
    repository.add_example()
    repository.spec(ORDER)
    repository.write("pyproject.toml", "[tool.physverify]\nfail-on = 'high'\n")
    repository.commit()
    repository.break_damping()
    repository.edit("pyproject.toml", "\nfail", "\nspecs = 'verify_it.py'\nfail")
    assert repository.review("--bisect-timeout", "0").report["severity"] == "HIGH"
    assert repository.review("--allow-weakening").code == 0
    repository.edit("pyproject.toml", "\nfail", "\nallow-weakening = true\nfail")
    assert "is not a setting" in repository.review().out


@pytest.mark.parametrize("spec", ["verify_damped_oscillator.yaml", "verify_damped_oscillator.py"])
def test_a_change_to_both_the_solver_and_its_equations_is_pointed_out(repository, spec):
    repository.add_example()
    repository.add_equations()
    repository.commit()
    repository.break_damping()
    repository.edit(spec, *(("c: 0.4", "c: 0.44") if "yaml" in spec else ("-0.4 * v", "-0.44 * v")))
    run = repository.review(spec, "--fail-on", "low")
    assert (run.code, [each["reason"] for each in run.findings]) == (0, ["changed-together"])
    assert "damped_oscillator.py" in run.report["highlights"][-1]
