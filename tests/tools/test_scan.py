"""`physverify scan` as a command. Its rules are tested in the files beside this one."""

import json
import shlex
import sys
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import numpy
import pytest
import scipy
from click.testing import CliRunner
from helpers.projects import shared
from helpers.scans import scanned

from physverify.frontends.cli import main
from physverify.inputs import source_code
from physverify.tools.scan import scanner
from physverify.tools.scan.files import find_sources

SLIP = "G = 6.764e-11"


@pytest.fixture
def physverify(project, monkeypatch):
    """Runs a command in the project, and in this process."""
    monkeypatch.chdir(project.folder)
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def test_a_clean_scan_says_what_it_looked_at(project, physverify):
    project.write("notes.txt", SLIP)
    project.write("empty.py", "")
    done = physverify("scan")
    assert done.exit_code == 0
    assert "read 1 file, with no Runge-Kutta table, stencil, known constant" in done.output
    project.write("src/model.c", "double G = 6.674e-11;")
    assert "read 2 files, with 1 constant; found no fault" in physverify("scan").output


def test_a_finding_is_exit_1_and_a_missing_path_exit_2(project, physverify):
    project.write("model.py", f"\n{SLIP}")
    done = physverify("scan")
    assert done.exit_code == 1
    assert "[constant-digit]\n  model.py:2\n" in done.output
    done = physverify("scan", "model.py", "missing")
    assert done.exit_code == 2
    assert "no such file or folder" in done.output


def test_the_reports_have_the_rule_and_the_line(project, physverify):
    project.write("src/model.py", f"\n{SLIP}")
    physverify("scan", "--json", "r.json", "--sarif", "r.sarif", "--junit", "r.xml")
    summary, check = json.loads(project.read("r.json"))["checks"]
    assert (summary["evidence"]["files"], check["reason"]) == (1, "constant-digit")
    (result,) = json.loads(project.read("r.sarif"))["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert result["ruleId"].endswith("constant-digit")
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("src/model.py", 2)
    (failure,) = ElementTree.fromstring(project.read("r.xml")).iter("failure")
    assert "67 is typed as 76" in failure.get("message")


def test_sarif_meets_its_schema(project, physverify):
    schema = json.loads(shared("reference/schemas/sarif-2.1.0.schema.json").read_text("utf-8"))
    project.write("a model.py", SLIP)
    project.write("broken.py", "def")
    physverify("scan", "--sarif", "r.sarif")
    validator = jsonschema.validators.validator_for(schema)(schema)
    assert list(validator.iter_errors(json.loads(project.read("r.sarif")))) == []


def test_a_file_that_does_not_parse_is_named_and_skipped(project, physverify):
    project.write("old.py", f"{SLIP}\nprint 'G'")
    done = physverify("scan")
    assert done.exit_code == 0
    assert "old.py: skipped, as it does not parse" in done.output
    assert physverify("scan", "--fail-on", "low").exit_code == 1
    project.write("new.py", SLIP)
    assert "FAIL [scan] new.py" in physverify("scan").output


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("big.py", lambda: b"#" * (source_code.MAX_PYTHON_BYTES + 1), "over 1 MiB"),
        ("big.c", lambda: b" " * (source_code.MAX_BYTES + 1), "over 16 MiB"),
        ("wide.f90", lambda: SLIP.encode("utf-16"), "save it as UTF-8"),
        ("latin.py", lambda: b"\n\n# \xe9", "cannot be read"),
        ("deep.py", lambda: b"x = " + b"-" * 20_000 + b"1", "nested too deeply"),
        ("test_broken.py", lambda: b"def", "does not parse"),
    ],
)
def test_a_file_that_cannot_be_read_is_skipped_with_the_reason(tmp_path, name, content, words):
    found = scanned(tmp_path, content(), name)
    assert (found.places, found.counts["files"]) == ([("not-scanned", 1)], 0)
    assert words in found.message


def test_extreme_arithmetic_is_read_without_harm(tmp_path):
    source = f"""
        A = [[0, 0], [9**9**9**9, 1/0]]; b = [1e999, (-1)**0.5]; c = [0, {"9" * 400}]
        R = RK([[], [.5], [0, .5], [0, 1e-320, 0]], b=[1/6, 1/3, 1/3, 1/6 + 1e-320])
        a = a + 1; n = m; m = n
        x = linspace(0, 1e999, n); dx = 1e-320
        dudx = (1e308*u[i+1] - 1e999*u[i] + u[1e999]) / (1e-320*dx)
        dudy = (u[i+1] - u[i-1]) / (0*dy) + (u[i+1] - u[i]) / dy**1e300
        stencil = [1e99, -1e-320, 1e-320]
        p = {" * ".join(f"(a{i} + b{i})" for i in range(60))} / dx
        {SLIP}
    """
    assert scanned(tmp_path, source).places[-1] == ("constant-digit", 9)


def test_no_scanned_code_is_run(project):
    act = "open('ran', 'w').write('1')"
    for name in ("model.py", "conftest.py", "verify_it.py", "test_it.py", "numpy.py"):
        project.write(name, f"{act}\nA = [[0, 0], [{act}, 0]]\nb = [1/2, eval({act!r})]\n{SLIP}")
    done = project.physverify(["scan"])
    assert done.reasons == ["scanned", *["constant-digit"] * 5]
    assert sorted(path.suffix for path in project.folder.iterdir()) == [".py"] * 5


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        (f"{SLIP}  # physverify: ignore\n{SLIP}", [2]),
        (f"# physverify: ignore[constant-digit]\n{SLIP}\n{SLIP}", [3]),
        (f"{SLIP}  # noqa  physverify: ignore[stencil-scale, constant-digit]", []),
        (f"{SLIP}  # physverify: ignore[stencil-scale]", [1]),
        (f"{SLIP}; note = '# physverify: ignore'", [1]),
        (f"{SLIP}\n\n# physverify: ignore-file", []),
        (f"{SLIP}\n\n# physverify: ignore-file[stencil-scale]", [1]),
        ("stencil = [  # physverify: ignore\n    1, -8, 0, 8,\n    1]", []),
        ("d = (  # physverify: ignore\n    (u[2:] - 2*u[1:-1] - u[:-2]) / dx**2)", []),
    ],
)
def test_a_comment_ignores_only_what_it_names(tmp_path, source, lines):
    found = scanned(tmp_path, source)
    assert [line for _, line in found.places] == lines
    everything = scanned(tmp_path, source.replace("physverify", "other")).results
    assert found.counts["ignored"] == len(everything) - len(lines)
    assert everything


@pytest.mark.parametrize(("name", "mark"), [("a.c", "//"), ("a.f90", "!"), ("a.jl", "#")])
def test_other_languages_ignore_with_their_own_comments(tmp_path, name, mark):
    found = scanned(tmp_path, f"{SLIP} {mark} physverify: ignore\n{SLIP}", name)
    assert found.places == [("constant-digit", 2)]


def test_only_constants_are_read_in_a_file_of_tests(tmp_path):
    source = f"stencil = [1, -8, 0, 8, 1]\n{SLIP}"
    assert len(scanned(tmp_path, source).places) == 2
    assert scanned(tmp_path, source, "test_model.py").places == [("constant-digit", 2)]


SOLVERS = """
    def integrate(f, y0, t_end, n_steps):
        y, h = y0, t_end / n_steps
        for i in range(n_steps):
            y = y + h * f(i * h, y)
        return y

    def step(f, t, y, h):
        return y + h * f(t, y)

    def heat(n, t_end, initial, source):
        x, dx = np.linspace(0, 1, n, endpoint=False), 1 / n
        u, steps = initial(x), math.ceil(4 * t_end / dx**2)
        dt = t_end / steps
        for i in range(steps):
            u = u + dt * ((np.roll(u, 1) - 2*u + np.roll(u, -1)) / dx**2 + source(x, i * dt))
        return x, u

    def over(rhs, u0, t_span, n_steps):
        u, dt = u0.copy(), (t_span[1] - t_span[0]) / n_steps
        for i in range(n_steps):
            u = step(rhs, t_span[0] + i * dt, u, dt)
        return u

    def decay(y0, t_end, n_steps, k):
        y, dt = y0, t_end / n_steps
        for i in range(n_steps):
            y = y - dt * k * y
        return y

    def anneal(f, x0, T, stepsize):
        for walker in walkers(f, x0, T, stepsize):
            return walker

    def plot_steps(f, t, y, h):
        return y + h * f(t, y)

    import math
    import numpy as np
"""


def test_solvers_are_listed_with_an_init_command_that_works(project, physverify):
    project.write("my model/ode.py", SOLVERS)
    project.write("other.py", SOLVERS)
    done = physverify("scan", "--json", "r.json")
    solvers = json.loads(project.read("r.json"))["checks"][0]["evidence"]["solvers"]
    kinds = [("integrate", 2, "ode"), ("step", 8, "tableau"), ("heat", 11, "pde")]
    kinds += [("over", 19, "ode"), ("decay", 25, "ode")]
    assert [(each["function"], each["line"], each["kind"]) for each in solvers] == kinds * 2
    for solver in solvers:
        assert solver["command"] in done.output
        _, *words = shlex.split(solver["command"])
        assert physverify(*words).exit_code == 0
        assert solver["function"] in project.read(words[1])


FILLED = {
    "  y: FILL_IN": "  y: -2*y",
    "k: FILL_IN": "k: 2",
    "order: 2": "order: 1",
    "order: FILL_IN": "order: 1",
}


@pytest.mark.parametrize("function", ["integrate", "step", "over", "decay"])
def test_a_listed_solver_passes_once_its_equations_are_filled_in(project, physverify, function):
    project.write("ode.py", SOLVERS)
    physverify("init", "verify_it.yaml", "--solver", "ode.py", "--function", function, "--dim", 1)
    spec = project.read("verify_it.yaml")
    for blank, filled in FILLED.items():
        spec = spec.replace(blank, filled)
    project.write("verify_it.yaml", spec.replace("-2*y", "-k*y") if function == "decay" else spec)
    assert project.run().code == 0


def test_a_listed_pde_is_started_with_its_axes_and_its_boundary(project, physverify):
    source = """
        def plate(source, initial, boundary, t_end, n, n_steps):
            x = y = np.linspace(0, 1, n)
            dx, u = x[1], initial(x[:, None], y)
            for t in times(t_end, dx):
                u = advance(u, source(x[:, None], y, t), boundary(x[:, None], y, t))
            return x, y, u
    """
    (solver,) = scanned(project.folder, source).counts["solvers"]
    assert physverify(*shlex.split(solver["command"])[1:]).exit_code == 0
    spec = project.read("verify_plate.yaml")
    assert "domain: {x: [0, 1], y: [0, 1]}" in spec
    assert "boundary: boundary, t_end: t_end, n: n, n_steps: n_steps}" in spec
    assert "parameters: {}" in spec
    steady = source.replace("y, t)", "y)")
    assert scanned(project.folder, steady).counts["solvers"] == []


LOOP = """
    def integrate(f, y0, t_end, n_steps):
        y, h = y0, t_end / n_steps
        for i in range(n_steps):
            t = i * h
            y = y + h * f(t, y)
        return y
"""
STEP = "def step(f, t, y, h):\n    return y + h * f(t, y)"
OWN = LOOP.replace("(f, y0,", "(k, y0,").replace("f(t, y)", "k * y")


@pytest.mark.parametrize(
    ("source", "fitting", "unfitting"),
    [
        (LOOP, "f(t, y)", "f(y, t)"),
        (LOOP, "f(t, y)", "f(y)"),
        (LOOP, "f(t, y)", "f(t, y, 3)"),
        (LOOP, "f(t, y)", "f.slope(t, y)"),
        (LOOP, "f(t, y)", "elsewhere(f, t, y)"),
        (LOOP, "n_steps):\n        y,", "n_steps, tableau):\n        y,"),
        (LOOP, "n_steps):\n        y,", "n_steps, rtol=1e-3):\n        y,"),
        (LOOP, "n_steps):\n        y,", "n_steps, /):\n        y,"),
        (LOOP, "= y0,", "= y0.clone(),"),
        (LOOP, "= y0,", "= torch.as_tensor(y0),"),
        (LOOP, "def ", "@njit\n    def "),
        (LOOP, "y + h * f(t, y)", "max(y, f(t, y))"),
        (OWN, "k * y", "k(y)"),
        (OWN, "k * y", "k.rate * y"),
        (OWN, "k * y", "k['rate'] * y"),
        (STEP, "y + h", "h"),
        (STEP, "f(t, y)", "f(t, y, perturb=True)"),
        (STEP, "y, h)", "y, h, order)"),
    ],
)
def test_what_a_spec_could_not_call_is_not_listed(tmp_path, source, fitting, unfitting):
    assert len(scanned(tmp_path, source).counts["solvers"]) == 1
    assert source.count(fitting) == 1
    found = scanned(tmp_path, source.replace(fitting, unfitting))
    assert (found.places, found.counts["solvers"]) == ([], [])


def test_a_slight_slip_leaves_the_gate_open(project, physverify):
    project.write("model.py", "pi = 3.14159275358979")
    done = physverify("scan")
    assert (done.exit_code, "[constant-digit]" in done.output) == (0, True)
    assert physverify("scan", "--fail-on", "low").exit_code == 1


def test_several_processes_give_the_report_of_one(project):
    project.write("a_solver.py", SOLVERS)
    for index in range(70):
        project.write(f"model{index}.py", SLIP if index % 9 else "def")
    code = """if True:
        import glob
        from physverify.tools.scan.scanner import scan
        one, two = (scan(sorted(glob.glob("*.py")), jobs).results for jobs in (1, 2))
        print(len(one), one == two)
    """
    # Apart from pytest, whose threads a fork would not copy.
    assert project.call(sys.executable, "-c", code).stdout == "71 True\n"


def test_real_packages_are_clean():
    folders = [Path(scipy.__path__[0], name) for name in ("integrate", "constants")]
    files, _ = find_sources([*map(str, folders), numpy.get_include()], tuple(source_code.LANGUAGES))
    (summary,) = scanner.scan(files).results
    assert summary.evidence["runge_kutta_tables"] >= 2
    assert summary.evidence["constants"] >= 10
