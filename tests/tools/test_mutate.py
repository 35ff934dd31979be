"""`physverify mutate`."""

import ast
import os
import pty
import random
import subprocess
import sys

import pytest
from helpers.projects import PHYSVERIFY, ROOT, environment

from physverify.tools.mutate.python_source import PythonSource
from physverify.tools.mutate.slips import slips_in

EULER = """
    import math

    def integrate(source, y0, t_end, n_steps):
        dt, y = t_end / n_steps, y0
        for step in range(n_steps):
            y = y + dt * (source(step * dt) - 3 * y)
        return y

    def unused(x):
        y = 2 * x
        return math.sin(y)
"""


def mutate(project, *arguments, **keywords):
    return project.physverify(["mutate"], *arguments, **keywords)


def mutants(line, above=""):
    source = PythonSource(f"{above}{line}".encode())
    found = [slip for slip, _ in slips_in(source, source.computations)]
    return {slip.applied(source.text).decode().removeprefix(above): slip.kind for slip in found}


@pytest.mark.parametrize(
    ("line", "mutant", "kind"),
    [
        ("a = b + c", "a = b - c", "sign"),
        ("a = -k * x", "a = k * x", "sign"),
        ("a += b", "a -= b", "sign"),
        ("a = (b) / (c)", "a = (b) * (c)", "division"),
        ("a = h / 2", "a = h / 4", "factor"),
        ("a = b - (c + d)", "a = b - (2 * c + d)", "factor"),
        ("a = b - (c + d)", "a = -(c + d)", "dropped-term"),
        ("a = b - c + d", "a = b + d", "dropped-term"),
        ("é = 9.81  # é", "é = 9.9081  # é", "constant"),
        ("a = r**3", "a = r**4", "power"),
        ("a = u[i + 1]", "a = u[i]", "index"),
        ("a = u[:, 1:-1]", "a = u[:, 1:-2]", "index"),
        ("for i in range(n // 2): pass", "for i in range((n // 2) - 1): pass", "loop-bound"),
        ("while t < end: pass", "while t <= end: pass", "loop-bound"),
        (" k = f(t + h / 2, y)", " k = f(t + h, y)", "stage-time"),
        (" k = f(t + h / 2, y)", " k = f(t, y)", "stage-time"),
    ],
)
def test_the_slips_of_the_field(line, mutant, kind):
    assert mutants(line, "def step(h):\n" * line.startswith(" ")).get(mutant) == kind


@pytest.mark.parametrize(
    "line",
    [
        "print(2.5 * x)",
        "assert x - 1 < 0.5",
        "raise ValueError(n + 1)",
        "name = 'a' + b",
        "name = f'{x * 2}'",
        "a = table['x'].sum(axis=-1)",
        "if __name__ == '__main__': x = 2.0",
        "x = 2.0  # physverify: ignore[mutate]",
    ],
)
def test_what_is_no_physics_is_left_alone(line):
    assert mutants(line) == {}


@pytest.mark.parametrize("seed", range(4))
def test_every_mutant_of_real_code_is_other_valid_code(seed):
    rng = random.Random(seed)
    file = rng.choice(sorted(ROOT.glob("physverify/numerics/[cdfr]*.py")))
    source = PythonSource(file.read_bytes())
    slips, original = slips_in(source, source.computations), ast.dump(ast.parse(source.text))
    for slip, _ in rng.sample(slips, min(len(slips), 25)):
        assert ast.dump(ast.parse(slip.applied(source.text))) != original


def test_a_study_catches_what_a_loose_check_lets_through(project):
    project.write("euler.py", EULER)
    loose = "Result(PASS if 0 < euler.integrate(lambda t: 0, 1, 1, 50) < 1 else FAIL)"
    project.spec(loose, above="import euler")
    before = project.snapshot()
    weak = mutate(project, "--min-score", "90%")
    assert project.snapshot() == before
    assert (weak.code, weak.reasons[0], weak.reasons[-1]) == (1, "never-reached", "score-too-low")
    assert weak.checks[0]["message"] == "no spec reaches lines 11-12"
    assert "  + y = y + dt * (source(step * dt) - 6 * y)" in weak.out
    advice = {each["evidence"]["new"].strip(): each["advice"] for each in weak.checks[1:-1]}
    assert "kind: ode counts the steps" in advice["for step in range(n_steps - 1):"]
    assert {each["line"] for each in weak.checks[-1]["evidence"]["mutants"]} == {5, 6, 7}

    entry = "kind: ode, name: decay, solver: 'euler:integrate', order: 1, equations: {y: -3*y}"
    project.write(
        "verify_it.yaml", f"checks: [{{{entry}, y0: [1], t_end: 1, ns: [8, 16, 32, 64]}}]"
    )
    strong = mutate(project, "--min-score", "0.9", "--limit", "12")
    assert (strong.code, len(strong.checks[-1]["evidence"]["mutants"])) == (0, 12)


def test_crashes_and_hangs_are_counted_apart_in_a_program_and_under_another_python(project):
    program = "import sys\nsys.path.append('lib')\nimport count\nprint('n =', count.n)\n"
    project.write("main.py", program)
    project.write("lib/count.py", "n = 0\nwhile n != 4:\n    n -= [-2][0]\n")
    entry = "kind: data, name: n, command: python main.py, bounded: {n: [4, 4]}, timeout: 1"
    project.write("verify_it.yaml", f"checks: [{{{entry}}}]")
    run = mutate(project, "--python", sys.executable, "--target", "lib")
    found = {each["new"].strip(): each["outcome"] for each in run.checks[-1]["evidence"]["mutants"]}
    assert (found["n += [-2][0]"], found["n -= [-2][1]"]) == ("crashed", "crashed")
    assert found["n -= [-2][-1]"] == "survived"
    assert run.checks[-1]["evidence"]["score"] == 0


@pytest.mark.parametrize(
    ("check", "arguments", "words"),
    [
        ("Result(FAIL)", [], "must pass before"),
        ("Result(PASS)", [], "run no arithmetic"),
        ("Result(PASS)", ["--target", "euler.py"], "no spec reaches lines 5-12"),
        ("Result(PASS)", ["--target", "eular.py"], "no such file"),
        ("Result(PASS)", ["--target", "a.rs"], "only Python, C"),
        ("Result(PASS)", ["--target", "broken.py"], "broken.py:1"),
        ("Result(PASS)", ["--min-score", "200"], "such as 0.8"),
    ],
)
def test_no_score_is_exit_2(project, check, arguments, words):
    project.write("euler.py", EULER)
    project.write("a.rs", "")
    project.write("broken.py", "def")
    project.spec(check)
    run = mutate(project, *arguments)
    assert (run.code, words in run.out) == (2, True), run.out


def test_a_terminal_shows_a_bar(project):
    project.write("model.py", "import time\ntime.sleep(0.6)\n")
    project.spec("Result(PASS)", above="import model")
    ours, theirs = pty.openpty()
    options = {"cwd": project.folder, "env": environment(TERM="xterm"), "stderr": theirs}
    subprocess.run([*PHYSVERIFY, "mutate"], stdout=subprocess.DEVNULL, **options)
    assert b"[--------------------] 0/1 mutants" in os.read(ours, 10**5)
