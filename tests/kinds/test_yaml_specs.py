"""YAML specs and the card commands, through the real command line."""

import json
import sys
import venv

import numpy as np
import pytest
from helpers.projects import hypothesis, principle, shared
from lxml import etree

from physverify import run_data_checks

CARD = principle(
    validationEnvelopes={
        "speed": {"min": 330, "max": 350, "unit": "m/s"},
        "observedConvergenceOrder": [1.8, 2.2],
    },
    seriesConditions=[{"of": "g", "op": ">=", "value": 0}],
    crossMethodTolerances={"speed": {"relative": 0.01}},
)
MODEL = """
    import dataclasses, os, sys, time
    import numpy as np
    def speed(value=343):
        return dataclasses.make_dataclass("Air", ["speed"])(np.float32(value))
    def curve():
        return {"g": np.float32([1, -1e-8])}
    def interpreter():
        return {"speed": 343 * ("elsewhere" in sys.prefix)}
    def raises():
        return 1 / 0
    def quits():
        os._exit(0)
    def period(a, m_1, m_2):
        return (a**3 / 6.6743e-11 / (m_1 + m_2)) ** 0.5
    if __name__ == "__main__":
        exec(sys.argv[1])
"""


@pytest.fixture
def entries(project):
    """Writes a spec of `kind: card` entries, each given by its other keys, and runs it."""
    project.write("sim/own.json", json.dumps(CARD))
    project.write("sim/model.py", MODEL)

    def run(*written, flags=()):
        lines = (
            f"  - {{kind: card, name: c{i}, card: own.json, {keys}}}\n"
            for i, keys in enumerate(written)
        )
        project.write("sim/verify_it.yaml", "checks:\n" + "".join(lines))
        return project.run(*flags)

    return run


def command(code, more=""):
    return f"{{command: {json.dumps([sys.executable, 'model.py', code])}, {more}}}"


def test_values_from_every_source(project, entries):
    project.write("sim/out.json", '{"air": {"c": "1235 km/h"}}')
    project.write("sim/out.dat", "t c\n(s) (km/s)\n0 0.1\n1 0.343\n")
    project.write("sim/levels.csv", "n,dx,L2\n10,0.1,4e-3\n20,0.05,1e-3\n40,0.025,2.5e-4\n")
    project.write("sim/methods.csv", "method,speed\nfem,343\nfvm,344\n")
    right = [
        "output: {speed: 343}",
        "output: {file: out.json, columns: {speed: air.c}}",
        "output: {file: out.dat, columns: {speed: 2}}",
        "output: {call: 'model:speed'}",
        "output: {call: 'model.py:speed', args: [0.343], units: {speed: km/s}}",
        "output: " + command("print('starting'); print('{\"speed\": 343}')"),
        "output: " + command("print('speed = 1'); print('speed = 0.343 km/s')"),
        "output: " + command("open('new.csv', 'w').write('speed\\n343\\n')", "file: new.csv"),
        "series: {call: 'model:curve'}",
        "refinement: {file: levels.csv, columns: {h: dx, error: L2}}",
        "methods: methods.csv",
        "methods: {a: {speed: 343}, b: {call: 'model:speed'}}",
    ]
    run = entries(*right)
    assert run.statuses == ["PASS"] * len(right), run.out
    assert "only the last of 2 rows" in run.checks[2]["message"]
    wrong = [
        "output: {file: out.dat, columns: {speed: c}, row: first}",
        "output: {call: 'model:speed', args: {value: 686}}, severity: low",
    ]
    run = entries(*wrong)
    assert [check["severity"] for check in run.checks] == ["HIGH", "LOW"]
    assert [check["location"] for check in run.checks] == [
        {"file": "sim/verify_it.yaml", "line": n} for n in (2, 3)
    ]


def test_an_old_file_is_never_taken_for_the_output_and_is_not_lost(project, entries):
    old = "g\n1\n2\n"
    project.write("sim/g.dat", old)
    runs = ["pass", "open('g.dat', 'w').write('part'); sys.exit(3)", "os.abort()", "time.sleep(60)"]
    *ending, hanging = (f"series: {command(code, 'file: g.dat')}" for code in runs)
    run = entries(*ending, f"{hanging}, timeout: 1")
    assert run.reasons == ["no-output", "exited", "crash", "timeout"] and run.code == 1
    assert project.read("sim/g.dat") == old
    project.write("sim/g.dat", "g\n-1\n")
    appends = "open('g.dat', 'a').write('g\\n5\\n')"
    assert entries(f"series: {command(appends, 'file: g.dat')}").statuses == ["PASS"]
    assert not list(project.folder.glob("sim/.*"))


def test_every_row_of_a_log_counts(project):
    project.write("a.log", 'start\n{"E": 1}\nstep 2: {"E": -1}\n{"E": 1}\ndone\n')
    project.write("b.log", "E = 1 J\nE =  -1  J  # lost\nE = 1 J\n")
    entries = [f"- {{kind: data, name: a, file: {n}.log, bounded: {{E: [0, 1]}}}}\n" for n in "ab"]
    project.write("verify_it.yaml", "checks:\n" + "".join(entries))
    assert project.run().reasons == ["out-of-bounds"] * 2
    project.write("a.log", 't E\n0 1\n1 nan\n{"seconds": 1.5}\n')
    project.write("b.json", '{"t": [0, 1], "fields": {"E": [1, NaN, 3]}}')
    project.write("c.json", '{"dt": NaN, "rows": [{"x": 1}]}')
    project.write("d.log", '{"seconds": 0}\nt E\n0 1\n1 nan\n{"seconds": 1.5}\n')
    for file in ("a.log", "b.json", "c.json", "d.log"):
        assert run_data_checks(project.folder / file, finite="all").severity == "HIGH"
    project.write("verify_it.yaml", "check:\n" + "".join(entries))
    assert "did you mean checks" in project.run().out


def test_each_call_gets_its_own_module_and_each_command_its_own_file(project, entries):
    for name, speed in [
        ("old/platform", 343),
        ("new/platform", 1),
        ("old/air", 343),
        ("new/air", 1),
    ]:
        project.write(f"sim/{name}.py", f"def f(): return {{'speed': {speed}}}")
    calls = [
        f"output: {{call: '{age}/{name}:f'}}"
        for name in ("platform", "air")
        for age in ("old", "new")
    ]
    saves = [
        f"series: {command(f'np.savez(chr(103), g=[{g}])', 'file: g.npz')}" for g in (-1, 1, -1)
    ]
    assert entries(*calls, *saves).statuses == ["PASS", "FAIL"] * 2 + ["FAIL", "PASS", "FAIL"]


def test_counts_are_not_taken_for_step_sizes(project, entries):
    project.write("sim/levels", "N error\n10 4e-3\n20 1e-3\n40 2.5e-4\n")
    run = entries("refinement: levels", "refinement: {file: levels, columns: {n: N}}")
    assert run.reasons == ["bad-input", "order-confirmed"] and "looks like a count" in run.out


def test_entries_share_one_run_of_a_command(project, entries):
    source = command("open('runs', 'a').write('x'); print('speed g\\n343 1')")
    assert entries(f"output: {source}", f"series: {source}").statuses == ["PASS"] * 2
    assert project.read("sim/runs") == "x"


def test_an_entry_that_meets_no_data_closes_the_gate_beside_one_that_passes(entries):
    for idle in (
        "output: {sped: 1}",
        "series: {G: [1]}",
        "series: {g: []}",
        "refinement: []",
        "output: " + command("pass"),
    ):
        run = entries("output: {speed: 343}", idle)
        assert (run.code, run.statuses) == (1, ["PASS", "ERROR"])
    assert entries("output: {speed: 343}", "output: {sped: 1}, require_checks: false").code == 0
    assert entries("refinement: [[0.1, 0], [0.05, 0]]").code == 1


@pytest.mark.parametrize("elsewhere", [False, True])
def test_calls_give_the_same_verdicts_under_an_interpreter_with_only_numpy(
    project, tmp_path, entries, elsewhere
):
    flags = []
    if elsewhere:
        venv.create(tmp_path / "elsewhere", symlinks=True)
        (packages,) = (tmp_path / "elsewhere").glob("lib/*/site-packages")
        for folder in type(tmp_path)(np.__file__).parent.parent.glob("numpy*"):
            (packages / folder.name).symlink_to(folder)
        flags = ["--python", tmp_path / "elsewhere"]
    project.write(
        "verify_k.yaml",
        "checks: [{kind: card, name: k, card: kepler-third-law, function: 'sim/model:period'}]",
    )
    project.write("own.yaml", json.dumps(CARD))
    project.spec(
        "run_usce_checks({'speed': '1235 km/h'}, 'own.yaml')",
        "run_hypothesis_checks('screened-coulomb-force')",
        name="own.py",
    )
    assert set(project.run("own.py", *flags).statuses) == {"PASS"}
    names = ("interpreter", "raises", "quits", "speeed")
    calls = [f"output: {{call: 'model:{name}'}}" for name in names]
    run = entries(
        "series: {call: 'model:curve'}", *calls, "output: {speed: 1235 km/h}", flags=flags
    )
    first = "within-bounds" if elsewhere else "out-of-bounds"
    assert run.reasons == [
        "differs-from-formula",
        "within-bounds",
        first,
        "exception",
        "exited",
        "bad-input",
        "within-bounds",
    ]
    assert run.checks[3]["location"]["line"] == project.line_of("sim/model.py", "1 / 0")
    assert "did you mean speed" in run.checks[5]["message"]


@pytest.mark.parametrize(
    "entry, line, words",
    [
        ("kind: card\n  card: joint-dos\n  serie: a", 5, "did you mean series"),
        ("kind: card\n  card: joint-dose\n  series: a", 4, "nearest first: joint-dos"),
        ("kind: card\n  card: joint-dos", 2, "give the values"),
        (
            "kind: card\n  card: joint-dos\n  series:\n    file: a\n    colums: {}",
            7,
            "did you mean columns",
        ),
        ("kind: card\n  card: joint-dos\n  series: missing.dat", 5, "cannot read missing.dat"),
        (
            "kind: data\n  file: t.csv\n  conserved:\n    - NO\n    - NO3",
            5,
            "there is no column NO3",
        ),
        ("kind: data\n  file: t.csv\n  columns: {x: 3}\n  finite: x", 5, "there is no column 3"),
        ("kind: data\n  command: ./a > b\n  finite: all", 4, "no shell"),
        ("kind: data\n  finite: all", 2, "give one of values, file"),
        ("kind: data\n  file: t.csv\n  finite: all\n  timeout: 0", 6, "positive"),
        ("kind: hypothesis\n  card: joint-dos", 4, "needs a hypothesis"),
    ],
)
def test_a_faulty_entry_is_exit_2_at_its_line(project, entry, line, words):
    project.write("t.csv", "NO,on\n1,2\n1,3\n")
    project.write("verify_it.yml", f"checks:\n- name: it\n  {entry}\n")
    run = project.run()
    assert run.code == 2 and words in run.checks[0]["message"]
    assert run.checks[0]["location"] == {"file": "verify_it.yml", "line": line}


def test_several_results_of_one_entry_can_each_be_rerun(project):
    project.write("log", "t E\n0 1\n1 1\n\nt E\n1 1\n2 3\n")
    spec = "checks:\n- {kind: data, name: 'a: b', file: log, conserved: [E, t], %s}\n"
    spec += "- {kind: data, name: other, values: {x: [1]}, finite: x}"
    project.write("verify_it.yaml", spec % "")
    assert "tables 1, 2 have the columns" in project.run().out
    project.write("verify_it.yaml", spec % "table: 1")
    run = project.run()
    assert [check["label"] for check in run.checks] == [
        "a: b: conserved E",
        "a: b: conserved t",
        "other",
    ]
    assert "-k 'data::a: b: conserved t'" in run.out
    assert project.run("-k", "data::a: b: conserved t").statuses == ["PASS", "FAIL"]


def test_the_configuration_s_cards_serve_tables_and_specs_of_both_kinds(project):
    project.write("own/a.json", json.dumps({**CARD, "id": "joint-dos"}))
    project.write("own/b.json", json.dumps(hypothesis(referenceCorpus={"mustAgreeWith": ["idea"]})))
    project.write(
        "pyproject.toml",
        """
        [tool.physverify]
        cards = "own"
        [[tool.physverify.hypothesis]]
        name = "idea"
        card = "idea"
        [[tool.physverify.card]]
        name = "right"
        card = "joint-dos"
        output = {speed = 343}
        [[tool.physverify.card]]
        name = "wrong"
        card = "joint-dos"
        output = {speed = 1}
        """,
    )
    project.spec("run_usce_checks({'speed': 343, 'observedConvergenceOrder': 1}, 'joint-dos')")
    run = project.run(cwd="own")
    assert run.statuses == ["PASS", "FAIL", "PASS", "FAIL", "PASS"]
    assert run.checks[3]["location"]["line"] == project.line_of("pyproject.toml", "speed = 1}")
    assert project.run("verify_it.py").statuses == ["PASS", "FAIL"]
    assert project.physverify(["verify"], "joint-dos", "--output", "speed=1").code == 1


def test_verify_s_inputs_and_exit_codes(project):
    project.write("own.json", json.dumps(CARD))
    project.write("g.csv", "E;DOS\n0;1,5\n1;-0,5\n")

    def verify(*arguments, **keywords):
        return project.physverify(["verify"], "own.json", *arguments, **keywords)

    assert verify("--output", '{"speed": NaN}').code == 1
    assert verify("--output", '{"speed": true}').code == 2
    assert verify("--output-file", "-", typed='{"speed": 343}').code == 0
    assert verify("--series", "-", typed="g\n1\n-1\n").code == 1
    assert verify("--refinement", "-", typed="[[0.2, 4e-2], [0.1, 2e-2], [0.05, 1e-2]]").code == 1
    assert verify("--methods", '{"a": {"speed": 343}, "b": {"speed": 300}}').code == 1
    idle = ["--output", "speed=343", "--series", "g.csv"]
    assert [
        verify(*idle, *flags).code for flags in ([], ["--require-checks"], ["--fail-on", "low"])
    ] == [0, 1, 1]
    run = verify(*idle, "--column", "g=DOS", "--junit", "out.xml")
    assert run.statuses == ["PASS", "FAIL"] and "-0.5 at g.csv:3" in run.out
    assert len(etree.parse(project.folder / "out.xml").findall(".//failure")) == 1
    assert (
        verify().code == verify("--series", "g.csv", "--json", "g.csv", json_report=False).code == 2
    )
    unknown = project.physverify(["verify"], "joint-dose", "--output", "a=1")
    assert unknown.code == 2 and unknown.checks[0]["evidence"]["valid_ids"][0] == "joint-dos"


def test_verify_on_one_value_imports_nothing_heavy(project):
    arguments = ["verify", "earth-surface-gravity", "--output", '{"surface_gravity": 9.78}']
    run = project.physverify(arguments, PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in run.err.splitlines()}
    assert (
        run.code == 0 and "click" in imported and not imported & {"numpy", "yaml", "pint", "sympy"}
    )


def test_a_real_density_of_states(project):
    file = shared("conformance/files/qe_spin.dos")
    up, down = (
        project.physverify(
            ["verify"], "density-of-states", "--series", file, "--column", f"g={name}"
        )
        for name in ("dosup(E)", "3")
    )
    assert (up.code, down.code) == (0, 1) and "noise" in up.out and "-0.2028" in down.out


def test_cards_check(project):
    formula = {"expr": "x + t", "symbols": {"x": {"L": 1}, "t": {"T": 1}}, "relation": ""}
    project.write("good/prose.json", json.dumps(principle()))
    run = project.physverify(["cards", "check"], "good")
    assert run.code == 0 and "asserts nothing" in run.out
    slip = project.physverify(["cards", "check"], "--json", "good/prose.json", json_report=False)
    assert slip.code == 2 and json.loads(project.read("good/prose.json")) == principle()
    project.write("wrong/a.json", json.dumps(principle(id="a", formula=formula)))
    project.write(
        "wrong/b.json",
        json.dumps({**CARD, "examples": [{"expect": "fail", "output": {"speed": 343}}]}),
    )
    run = project.physverify(["cards", "check"], "wrong")
    assert (run.code, run.reasons) == (1, ["wrong-dimension", "example-fails"])
    project.write(
        "good/bad.json", json.dumps(principle(validationEnvelopes={"x": [1, 0]}), indent=1)
    )
    line = project.line_of("good/bad.json", '"x"')
    for run in (
        project.physverify(["cards", "check"], "good"),
        project.physverify(["verify"], "good/bad.json", "--output", "x=1"),
    ):
        assert run.code == 2 and f"good/bad.json:{line}: validationEnvelopes.x" in run.out


def test_browsing_cards(project):
    def cards(*arguments):
        return project.physverify(["cards"], *arguments, json_report=False)

    assert cards("search", "density", "states").out.startswith("density-of-states")
    assert {
        row["domain"] for row in json.loads(cards("list", "--domain", "flu", "--json").out)
    } == {"fluids"}
    project.write("copy.yaml", cards("show", "escape-speed").out)
    assert cards("show", "copy.yaml", "--json").out == cards("show", "escape-speed", "--json").out
    unknown = cards("show", "escape")
    assert unknown.code == 2 and "nearest first: escape-speed" in unknown.err
    assert (
        project.physverify(["crosscheck"], "dieterici-gas", "--no-symbolic").report["severity"]
        == "LOW"
    )


def test_a_number_in_quotes_is_a_number(project):
    project.write("own.json", json.dumps(CARD))
    project.write(
        "verify_a.yaml",
        """
        checks:
          - {kind: card, name: a, card: own.json, timeout: "6e1", output: {file: o.dat, row: "1"}}
          - {kind: card, name: b, card: own.json, output: {speed: "351"}}
          - {kind: data, name: c, file: o.dat, table: "1", bounded: {speed: ["1", "343"]}}
        """,
    )
    project.write("o.dat", "speed\n343\n1\n")
    assert [check["status"] for check in project.run().checks] == ["PASS", "FAIL", "PASS"]
