"""`kind: expression`, against real Python, node and tsc."""

import ast
import json
import math
import random
import runpy
import shutil
import subprocess
import sys
import time
from itertools import product

import expression_corpus
import numpy as np
import pytest
from helpers.expressions import GRAMMARS, SMALL, needs_tsc
from helpers.projects import block, shared
from helpers.random_expressions import changed, expression

from physverify import InputError, run_expression_checks
from physverify.core import clock
from physverify.kinds.experiments import arrays, domains, evaluation, saturation, search, spelling
from physverify.kinds.experiments.evaluation import ZERO_DIVISION, NotFinite, Proposition

WRAP = {"variables": {"i": [0, 15], "n": [1, 16]}}


def only(**keys):
    (result,) = run_expression_checks(**keys).results
    return result


def pair(baseline, candidate, variables=SMALL, **keys):
    return only(variables=variables, baseline=baseline, candidate=candidate, **keys)


def cases(language, count):
    rng, values = random.Random(1), [-7, -1, 0, 1, 2, 5, 0.25, -1.5, 2**53 - 1]
    for _ in range(count):
        point = {"a": rng.choice(values), "b": rng.choice(values), "p": rng.random() < 0.5}
        text = expression(rng, language, floats=True)
        try:
            yield text, point, evaluation.outcome(GRAMMARS[language].parse(text), point, language)
        except NotFinite:
            continue


def test_the_evaluator_agrees_with_python():
    tried = list(cases("python", 4000))
    for text, point, ours in tried:
        try:
            theirs = eval(text, point)
        except ZeroDivisionError:
            theirs = ZERO_DIVISION
        assert (type(ours), ours) == (type(theirs), theirs), text
    assert len(tried) > 3500


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_the_evaluator_agrees_with_node():
    """Where no zero divisor is reached; JavaScript itself goes on with NaN."""
    tried = [case for case in cases("javascript", 4000) if case[2] is not ZERO_DIVISION]
    calls = (f"(({{a, b, p}}) => {text})({json.dumps(point)})" for text, point, _ in tried)
    script = f"console.log(JSON.stringify([{','.join(calls)}]))"
    printed = subprocess.run(["node"], input=script, text=True, capture_output=True, check=True)
    for (text, _, ours), theirs in zip(
        tried, json.loads(printed.stdout, parse_int=float), strict=True
    ):
        assert (isinstance(ours, bool), ours) == (isinstance(theirs, bool), theirs), text
    assert len(tried) > 3000


@pytest.mark.parametrize("language", GRAMMARS)
def test_arrays_agree_with_the_evaluator_and_printing_with_parsing(language):
    rng, parse = random.Random(2), GRAMMARS[language].parse
    lists = [[-2, 0, 1, 3], [-(2**31), 2**31 - 1, 3037000500], [0.0, -1.5, 1e200], [2**53 - 1, -1]]
    for _ in range(1000):
        text = expression(rng, language, floats=True)
        other = parse(changed(rng, text)) if rng.random() < 0.8 else None
        assumed = parse(expression(rng, language, 1)) if rng.random() < 0.3 else None
        claim = Proposition(language, parse(text), other, assumed)
        axes = {"a": rng.choice(lists), "b": rng.choice(lists), "p": [False, True]}
        columns = dict(zip(axes, np.ix_(*map(range, map(len, axes.values()))), strict=True))
        codes = arrays.judged(claim, {k: np.array(axes[k])[at] for k, at in columns.items()})
        points = (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
        expected = [evaluation.judged(claim, point) for point in points]
        shape = tuple(map(len, axes.values()))
        assert np.broadcast_to(codes, shape).ravel().tolist() == expected, text
        assert parse(spelling.text(claim.left, language)) == claim.left


@pytest.mark.parametrize("language", GRAMMARS)
def test_the_counterexample_is_the_smallest_and_rewriting_changes_no_outcome(language):
    rng, parse, domain = random.Random(3), GRAMMARS[language].parse, domains.read(SMALL, language)
    every = sorted(product(*(range(axis.size) for axis in domain.axes.values())), key=sum)
    points = [(ranks, domain.point(ranks)) for ranks in every]
    for count in range(150):
        text = expression(rng, language)
        claim = Proposition(language, parse(text), parse(changed(rng, text)))
        broken = (r for r, point in points if evaluation.judged(claim, point) == evaluation.BROKEN)
        assert search.search(claim, domain, 10**6, math.inf).counterexample == next(broken, None)
        if count < 40:
            graph, (known,), _ = saturation.saturate(domain, claim.left)
            same = claim._replace(right=graph.smallest(known))
            assert search.search(same, domain, 10**6, math.inf).is_proof, text


@pytest.mark.parametrize("seed", range(20))
def test_a_range_is_numbered_from_its_smallest_value(seed):
    rng = random.Random(seed)
    axis = domains.VariableRange(low := rng.randint(-9, 5), high := low + rng.randint(0, 12))
    values = axis.column(range(axis.size)).tolist()
    assert values == sorted(range(low, high + 1), key=lambda value: (abs(value), value < 0))
    assert list(map(axis.rank, values)) == list(range(axis.size))


def test_the_outside_cases():
    for case in json.loads(shared("conformance/expressions.json").read_text()):
        keys = {key: case[key] for key in ("language", "variables", "baseline", "candidate")}
        assert only(**keys).status == expression_corpus.STATUSES[case["expect"]], case["name"]


def test_one_point_in_millions_is_found_and_a_proof_states_its_domain():
    variables = {"i": [-150, 150], "j": [0, 99], "k": [0, 99]}
    found = pair("i == -150 and j == 99 and k == 99", "False", variables)
    assert found.evidence["counterexample"] == {"i": -150, "j": 99, "k": 99}
    proof = pair("(i + j) - j", "i", variables, assumptions="j <= k")
    assert proof.message == (
        "the two agree at all 1,520,050 points: i from -150 to 150, j from 0 to 99, "
        "k from 0 to 99, where j <= k"
    )


@pytest.mark.parametrize("variable", ["int", [0, "2**70"], {"min": 5}])
def test_a_domain_too_large_can_be_refuted_and_never_verified(variable):
    same = pair("n + n - n", "n", {"n": variable})
    assert (same.status, same.reason) == ("INCONCLUSIVE", "not-exhausted")
    assert "a hint and no proof" in same.message
    assert pair("n < 2**40", "True", {"n": variable}).evidence["counterexample"] == {"n": 2**40}


def test_running_out_of_time_is_no_proof(monkeypatch):
    monkeypatch.setattr(clock, "deadline", time.monotonic)
    assert pair("a", "a").reason == "out-of-time"


@pytest.mark.parametrize(
    ("language", "text"),
    [
        *(("python", text) for text in ("min(a, b)", "a.real", "(c := a)", "c", "a & 1", "'a'")),
        *(("python", text) for text in ("a if p else b", "1e999", "a is a", "9**9**9")),
        *(("python", text) for text in ("-" * 500 + "a", "a+" * 5000 + "a", "1j")),
        *(("javascript", text) for text in ("a == b", "a++", "a = 1", "f(a)", "a[0]", "NaN")),
        *(("javascript", text) for text in ("a // 2", "010", "1n", "a ?? b")),
        *(("javascript", text) for text in ("a b", "0.1 ** a", "-(" * 500 + "a" + ")" * 500)),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_unsupported_abstains(language, text):
    assert pair(text, text, language=language).status == "INCONCLUSIVE"


@pytest.mark.parametrize(
    ("language", "text"), [("python", "a +"), ("javascript", "-a ** 2"), ("javascript", "(a")]
)
def test_what_is_not_in_the_language_at_all_is_an_error(language, text):
    assert pair(text, "a", language=language).reason == "invalid-check"


def test_a_file_that_does_not_parse_is_an_error(tmp_path):
    (tmp_path / "grid.py").write_text("def left(i, n):\n    return (i - 1 % n\n")
    result = only(**WRAP, baseline="(i - 1) % n", candidate=f"{tmp_path}/grid.py:left")
    assert (result.status, result.advice[:11]) == ("ERROR", "Mend line 2")


def test_nothing_is_verified_against_itself(tmp_path):
    for name in ("old", "new"):
        (tmp_path / f"{name}.py").write_text("def left(i, n):\n    return (i - 1) % n\n")
    old, new = (f"{tmp_path}/{name}.py:left" for name in ("old", "new"))
    for keys in (
        {"baseline": "(i - 1) % n", "candidate": "(i-1) % n"},
        {"baseline": new, "candidate": f"{tmp_path}/./new.py:left"},
        {"candidate": new, "properties": "result == candidate"},
    ):
        assert only(**WRAP, **keys).reason == "invalid-check", keys
    assert only(**WRAP, baseline=old, candidate=new).ok
    assert only(**WRAP, baseline="(i - 1) % n", candidate=new).ok


def test_properties_and_relations():
    keys = {
        **WRAP,
        "properties": {"in range": "0 <= result && result < n", "a number": "result + 1"},
        "relations": {
            "periodic": {"transform": {"i": "i + n"}},
            "next": {"transform": {"i": "i + 1"}, "expect": "transformed === (result + 1) % n"},
        },
    }
    right, wrong = (
        run_expression_checks(language="javascript", candidate=text, **keys).results
        for text in ("(i + n - 1) % n", "(i - 1) % n")
    )
    assert [each.status for each in right] == ["PASS", "INCONCLUSIVE", "PASS", "PASS"]
    assert wrong[0].message.startswith("at i = 0, n = 2: the result is -1, so `0 <= result")
    assert wrong[2].message == "at i = 0, n = 2: the result is -1, and with i + n for i it is 1"
    assert (
        "chain"
        in only(**WRAP, language="javascript", candidate="i", properties="0 <= result < n").message
    )
    assert pair("a", "b", assumptions=["a > 0", "a < 0"]).reason == "empty-domain"


def test_mutation_shows_a_domain_too_small_to_tell():
    def mutation(most):
        return pair("a * b", "b * a", {"a": [2, most], "b": [2, 2]}, mutate=True).evidence[
            "mutation"
        ]

    assert mutation(2) == {"score": 0.5, "killed": 1, "survivors": ["b + a"]}
    assert mutation(3)["score"] == 1


def test_simplifications_are_tried_before_they_are_named():
    def advice(text, variables=SMALL):
        return pair(text, text, variables, simplify=True).evidence["simplification"]

    assert advice("(a*2 + 0)*1 + 3*a")["rewritten"] in ("a * 5", "5 * a")
    assert advice("not not (a < b)").items() >= {"fixed_point": True, "rewritten": "a < b"}.items()
    assert advice("0 * (a // b)").get("rewritten") is None
    assert "rewritten" not in advice("a + b - b", {"a": {"values": [0.1]}, "b": {"values": [1e9]}})
    found = advice("(i % 16 + n * 16) % 16", WRAP["variables"])
    assert found["selected"] == "i"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def f(i: int, n=3):\n    '''Doc.'''\n    return (i +\n n) % n", "agree"),
        ("def f(cell, cells):\n    return cell % cells", "agree"),
        ("def f(n, i):\n    return i % n", "agree"),
        ("def f(n, cell):\n    return cell % n", "not among the variables"),
        ("N = 4\ndef f(i):\n    return i % N", "N is not declared"),
        ("n = 4\ndef f(i):\n    return i % n", "n is not declared"),
        ("def f(i, n):\n    print(i)\n    return i % n", "does more"),
        ("def f(i, ghosts=2):\n    return i + ghosts", "not among the variables"),
        ("def f(i, n):\n    return i % n\nfrom fast import *", "bound in another way"),
        ("@cache\ndef f(i, n):\n    return i % n", "decorated"),
        ("def f(i, n):\n    return i % n\nif fast:\n    from c import f", "bound in another way"),
    ],
)
def test_a_python_function_is_read_and_never_run(tmp_path, source, words):
    (tmp_path / "m.py").write_text(f"raise SystemExit\n{source}")
    assert words in only(**WRAP, baseline="i % n", candidate=f"{tmp_path}/m.py:f").message
    with pytest.raises(InputError, match="defines no function g"):
        only(**WRAP, baseline="i % n", candidate=f"{tmp_path}/m.py:g")


SCRIPT = """
    import { other } from "./nowhere";
    /** function plain(i, n) { return 0; } */
    export function plain(i: number, n: number): number {
      return i % n; // wraps
    }
    export const arrow = (i: number, n: number) => (i as number) % n;
    const block = (i: number, n: number) => { return i % n };
    function longer(i: number, n: number) { other(); return i % n; }
    function mistyped(i: number, n: string) { return i % n; }
    function replaced(i: any, n: any) { return i % n; }
    // @ts-ignore
    replaced = other;
    async function later(i: number, n: number) { return i % n; }
"""


@needs_tsc
def test_typescript_functions_are_read_through_the_compiler(project):
    file = project.write("m.ts", SCRIPT)
    names = ("plain", "arrow", "block", "longer", "mistyped", "replaced", "later")
    found = [only(**WRAP, baseline="i % n", candidate=f"{file}:{name}") for name in names]
    assert [each.status for each in found] == ["PASS"] * 3 + ["INCONCLUSIVE"] * 4
    assert "TS2363" in found[4].message
    file = project.write("m.ts", "export const f = (i: bigint, n: bigint) => i % n;")
    assert "bigint" in only(**WRAP, baseline="i % n", candidate=f"{file}:f").message


def test_without_the_compiler_it_abstains(project, monkeypatch):
    monkeypatch.setenv("PATH", "")
    file = project.write("m.js", "const f = (i) => i;")
    result = only(**WRAP, baseline="i", candidate=f"{file}:f")
    assert (result.reason, "npm install" in result.advice) == ("no-tool", True)


@needs_tsc
@pytest.mark.parametrize("language", expression_corpus.SUFFIXES)
def test_a_written_test_fails_on_the_faulty_function_and_passes_on_the_mended_one(language):
    sides = {"baseline": "(i + n - 1) % n", "candidate": "(i + n - 2) % n", "expect": "refuted"}
    assert (
        expression_corpus.trouble({"name": "wrap", "language": language, **WRAP, **sides}) is None
    )


def refutations(language, folder, suffix, count):
    rng = random.Random(4)
    for number in range(count):
        text, path = expression(rng, language, floats=True), folder / f"case{number}{suffix}"
        keys = [
            {"baseline": changed(rng, text)},
            {"properties": "result < a"},
            {"relations": {"shift": {"transform": {"a": "a - b"}}}},
        ][number % 3]
        only(language=language, variables=SMALL, candidate=text, regression_test=str(path), **keys)
        if path.exists():
            yield path


def test_written_python_is_valid_and_fails_and_replaces_nothing(tmp_path):
    paths = list(refutations("python", tmp_path, ".py", 90))
    assert len(paths) > 30
    for path in paths:
        ast.parse(path.read_text(), feature_version=(3, 11))
        (test,) = (each for name, each in runpy.run_path(path).items() if name.startswith("test_"))
        with pytest.raises(AssertionError):
            test()
    paths[0].write_text("mine")
    assert "left alone" in pair("a", "b", regression_test=str(paths[0])).message
    assert paths[0].read_text() == "mine"


@needs_tsc
def test_written_typescript_compiles_and_fails(tmp_path):
    names = [path.name for path in refutations("javascript", tmp_path, ".ts", 240)]
    done = subprocess.run([*expression_corpus.TSC, *names], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()
    files = [f"./out/{name.removesuffix('.ts')}.js" for name in names]
    script = f"for (const f of {files}) try {{ require(f) }} catch (e) {{ console.log(e.message) }}"
    printed = subprocess.check_output(["node", "-e", script], cwd=tmp_path, text=True)
    assert printed.count(", and not ") == len(names) > 80


def test_in_a_spec_it_is_advisory_unless_it_has_a_severity(project):
    project.write("verify_it.yaml", block("yaml", "docs/experiments.md"))
    project.write("grid.py", "def left(i, n):\n    return (i + n - 1) % n")
    assert set(project.run().statuses) == {"PASS"}
    project.write("grid.py", "def left(i, n):\n    return i - 1")
    run = project.run()
    assert (run.code, run.report["severity"], run.statuses[0]) == (0, "LOW", "FAIL")
    project.edit("verify_it.yaml", "    name: periodic", "    severity: high\n    name: periodic")
    assert project.run().code == 1


def test_an_ordinary_run_imports_no_experiment(project):
    project.add_equations()
    code = """
        import sys
        from physverify.frontends.cli import main
        from physverify.runner import execution, loader
        [execution.run_check(check, 60) for check in loader.load(sys.argv[1], None)]
        families = {name.removeprefix("physverify.kinds.") for name in sys.modules}
        sys.exit("experiments" in families or "ode" not in families)
    """
    script = project.write("imports.py", code)
    assert project.call(sys.executable, script, "verify_damped_oscillator.yaml").returncode == 0
