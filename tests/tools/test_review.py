"""`run --against`: the comparison, the culprit, and that the base runs its own code."""

import os
import random
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
import review as benchmark
from helpers.projects import PHYSVERIFY, Project, environment, eventually, is_running, shared

from physverify.tools.review.culprit import smallest
from physverify.tools.review.edits import Edits

pytestmark = pytest.mark.slow

SOLVER, SPEC = "damped_oscillator.py", "verify_damped_oscillator.yaml"
VALUE = "Result(PASS if {} == 1 else FAIL)"


@pytest.fixture
def oscillator(repository):
    repository.add_equations()
    repository.commit()
    return repository


def test_the_faulty_line_is_named_in_every_report_and_nothing_is_touched(oscillator, tmp_path):
    oscillator.git("checkout", "-b", "work")
    oscillator.edit(SOLVER, "STIFFNESS", "K", '"""A damped', '"""The damped')
    oscillator.commit()
    oscillator.git("checkout", "main")
    oscillator.edit(SPEC, "order: 2", "order: 3")  # after the branch left, so not in the base
    oscillator.commit()
    oscillator.git("checkout", "work")
    oscillator.edit(SOLVER, "derivatives", "slope")
    oscillator.git("add", SOLVER)
    oscillator.edit(SOLVER, "source(t + dt / 2)", "source(t + dt)")
    os.utime(oscillator.folder / SPEC, (1, 1))  # which git diff would note in the index
    before, line = oscillator.snapshot(), oscillator.line_of(SOLVER, "source(t + dt)")
    files = [f"--{name}={tmp_path / name}" for name in ("junit", "markdown", "html", "sarif")]
    run = oscillator.run("--against", "main", *files, GITHUB_ACTIONS="true", TMPDIR=str(tmp_path))
    assert (run.code, run.culprits) == (1, {(SOLVER, line)})
    assert oscillator.snapshot() == before
    assert not any(map(os.path.isdir, tmp_path.glob("physverify-*")))
    assert [cause["kind"] for cause in run.checks[0]["diagnosis"]] == ["stage", "line"]
    assert "- states.append(y + dt * (slope(midpoint) + source(t + dt / 2)))" in run.out
    assert f"::error file={SOLVER},line={line}," in run.out
    case = ElementTree.parse(tmp_path / "junit").find(".//failure/..")
    assert (case.get("file"), case.get("line")) == (SOLVER, str(line))
    assert (tmp_path / "markdown").read_text().split("\n")[3].startswith("**Against main")
    assert f"broken by the change to {SOLVER}:{line}" in (tmp_path / "html").read_text("utf-8")
    assert f'"startLine": {line}' in (tmp_path / "sarif").read_text()


def test_each_check_is_compared_and_only_new_lets_known_failures_through(repository):
    above = """
        from model import *
        def study(order, constant):
            hs = [0.4, 0.2, 0.1]
            return check_order(hs, [constant * h**order for h in hs], 2)
    """
    checks = [*map(VALUE.format, "abcd"), "study(p, 0.01)", "study(2, k)"]
    repository.spec(*checks, above=above)
    repository.write("model.py", "a = 1\nb = 0\nc = 0\nd = 1\np = 2\nk = 0.01\n")
    repository.commit()
    repository.write("model.py", "a = 1\nb = 1\nc = 0\nd = 1\np = 2.5\nk = 0.03\n")
    assert (repository.review().code, repository.review("--only-new").code) == (1, 0)
    repository.spec(*checks, "Result(FAIL, 'new')", above=above)
    assert repository.review("--only-new").code == 1
    repository.edit("model.py", "a = 1", "a = 2")
    run = repository.review("--only-new")
    kinds = ["newly-failing", "fixed", "already-failing", "unchanged", "changed", "changed", "new"]
    assert [check["change"] for check in run.checks] == kinds
    assert [check["excused"] for check in run.checks[:3]] == [False, False, True]
    assert [check["change_note"] for check in run.checks[4:6]] == [
        "the observed order was 2.00, and is 2.50",
        "the error constant is 3 times larger",
    ]
    assert run.out.startswith("Against HEAD (")
    assert run.culprits == {("model.py", 1)}


def test_a_known_failure_that_now_crashes_is_new(repository):
    repository.spec("Result(PASS)", "Result(FAIL, str(1 / n))", above="from model import n")
    repository.write("model.py", "n = 1\n")
    repository.commit()
    repository.write("model.py", "n = 0\n")
    assert repository.review("--only-new").code == 1
    repository.commit()
    assert repository.review("--only-new").code == 0


@pytest.mark.parametrize(
    ("changes", "faulty"),
    [
        (["4.0", "4.1", "0.4\n", "0.5\n", "step in", "step  in"], ["4.1"]),
        (["4.0", "4.1", "t_end / n_steps", "t_end / n_steps / 2"], ["4.1", "n_steps / 2"]),
        (["derivatives", "slope", "y + dt * (", "y - dt * ("], ["y - dt"]),
        (["    x, v = state\n", ""], ["return np.array([v"]),
        (["    dt = t_end", "    t_end *= 2\n    unused = 0\n    dt = t_end"], ["*= 2"]),
    ],
)
def test_the_culprit_among_changes_that_touch_or_need_each_other(oscillator, changes, faulty):
    oscillator.edit(SOLVER, *changes)
    lines = {(SOLVER, oscillator.line_of(SOLVER, text)) for text in faulty}
    assert oscillator.review().culprits == lines


def test_a_line_that_was_moved_is_named_where_it_is_now(repository):
    repository.spec(VALUE.format("a"), above="from model import a")
    repository.write("model.py", "b = 0\nb = 1\nc = 0\nd = 0\na = b * 1\ne = 0\n")
    repository.commit()
    repository.write("model.py", "k = 0\na = k * 1\nk = 1\nc = 0\nd = 0\ne = 0\n")
    assert repository.review().culprits == {("model.py", 2)}


@pytest.mark.parametrize("slip", ["2 * x + 3", "4 * x - 3"])
def test_a_slip_in_code_that_was_split_off_is_named_there(repository, slip):
    repository.spec(VALUE.format("value(2)"), above="from model import value")
    repository.write("model.py", "def value(x):\n    result = 2 * x - 3\n    return result\n")
    repository.commit()
    repository.write("model.py", "from law import law\n\ndef value(x):\n    return law(x)\n")
    repository.write("law.py", f"import math\n\ndef law(x):\n    return {slip}\n")
    assert repository.review().culprits == {("law.py", 4)}


def test_a_renamed_value_that_the_slip_no_longer_uses_is_not_blamed(repository):
    repository.spec(VALUE.format("a"), above="from model import a")
    repository.write("model.py", "first = 0\nsecond = 1\na = second\n")
    repository.commit()
    repository.write("model.py", "first = 0\nother = 1\na = first\n")
    assert repository.review().culprits == {("model.py", 3)}


def test_places_that_only_work_together_are_listed_and_none_is_blamed(repository):
    repository.spec(VALUE.format("value()"), above="from model import value")
    repository.write("model.py", "def half(x):\n  return x / 2\n\ndef value():\n  return half(2)\n")
    repository.commit()
    repository.edit("model.py", "half(x)", "half()", "x / 2", "3 / 2", "half(2)", "half()")
    run = repository.review()
    assert run.culprits <= {("model.py", 1), ("model.py", 2)}
    assert "makes it pass" in run.out


def test_the_culprit_in_a_moved_file_from_a_subfolder(repository):
    repository.add_equations("sim")
    repository.commit()
    repository.git("mv", f"sim/{SOLVER}", "sim/spring.py")
    repository.edit(f"sim/{SPEC}", "damped_oscillator:", "spring:", "name: damped", "name: an")
    repository.edit("sim/spring.py", "= 0.4", "= 0.5")
    run = repository.review(cwd="sim")
    assert run.culprits == {("spring.py", repository.line_of("sim/spring.py", "= 0.5"))}
    assert run.findings == []


def test_the_culprit_in_a_c_program_that_the_spec_builds(repository):
    lines = ["#include <stdio.h>", "int main(void) {", "double g = 9.81;", 'printf("g = %g", g);}']
    source = "\r\n".join(lines)
    (repository.folder / "g.c").write_bytes(source.encode())
    repository.write(".gitignore", "/g")
    command = "sh -c 'cc -o g g.c && ./g'"
    entry = f'{{kind: data, name: g, command: "{command}", bounded: {{g: [9, 10]}}}}'
    repository.write("verify_g.yaml", f"checks: [{entry}]")
    repository.commit()
    changed = source.replace("9.81", "98.1").replace("void", "").replace("%g", "%f")
    (repository.folder / "g.c").write_bytes(changed.encode())
    run = repository.review()
    assert (run.culprits, run.report["base"]["trusted"]) == ({("g.c", 3)}, True)


def test_no_line_is_blamed_for_chance_and_the_search_keeps_its_time(repository, tmp_path):
    above = f"""
        import model, os
        def calls():
            with open({str(tmp_path / "calls")!r}, "a+") as file:
                file.write(".")
                return file.tell()
    """
    repository.spec(VALUE.format("(model.a == 1 or calls() not in (1, 2))"), above=above)
    repository.write("model.py", "a = 1\n\nb = 1\n")
    repository.commit()
    repository.write("model.py", "a = 2\n\nb = 2\n")
    run = repository.review()
    assert (run.code, run.culprits) == (1, set())
    assert "passes in one run, and fails in another" in run.out
    (tmp_path / "calls").unlink()
    assert "--bisect-timeout gives it more" in repository.review("--bisect-timeout", "1e-9").out


@pytest.mark.parametrize("seed", range(20))
def test_the_smallest_set_is_found_in_few_trials(seed):
    rng, trials = random.Random(seed), []
    needed = set(rng.sample(range(200), rng.randint(1, 3)))
    found = smallest(range(200), lambda part: trials.append(part) or needed <= set(part))
    assert set(found) == needed
    assert len(trials) <= (16 if len(needed) == 1 else 300)


@pytest.mark.parametrize("seed", range(30))
def test_undoing_every_hunk_line_or_word_gives_the_old_file(tmp_path, seed):
    rng = random.Random(seed)
    words = [b"x", b"y", b" + ", b"2.5", b"(", b"\n", b"\n", b"\r\n", b"\xff"]
    old = rng.choices(words, k=rng.randint(0, 60))
    new = [part for word in old for part in rng.choice([[word]] * 6 + [[], rng.sample(words, 2)])]
    for side, parts in (("old", old), ("new", [*new, b"z"])):
        (tmp_path / side).mkdir()
        (tmp_path / side / "f").write_bytes(b"".join(parts))
    written = [b"".join(old)]  # a copy starts as the base
    copy = SimpleNamespace(
        write=lambda name, content, like: written.append(content),
        fill=lambda names, side: written.append(((side or tmp_path / "new") / "f").read_bytes()),
    )
    sides = {"originals": tmp_path / "old", "root": tmp_path / "new"}
    edits = Edits(SimpleNamespace(**sides, changed={"f"}, copy=copy))
    lines = [part for hunk in edits.as_written for part in edits.by_lines(hunk)]
    for parts in (
        edits.as_written,
        lines,
        [part for line in lines for part in edits.by_words(line)],
    ):
        edits.undo([])
        assert written[-1] == b"".join([*new, b"z"])
        edits.undo(parts)
        assert written[-1] == b"".join(old)


def test_outside_bugs_among_harmless_hunks():
    cases = list(benchmark.cases(shared("conformance/zoo"), 1))[::20]
    assert [benchmark.outcome(case)[0] for case in cases] == ["named"] * len(cases)


FINDER = """
import sys, importlib.util
class Finder:
    def find_spec(name, path=None, target=None):
        if name == "waves":
            return importlib.util.spec_from_file_location(name, {!r})
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("install", ["path file", "finder", "stale copy", "PYTHONPATH"])
def test_the_base_runs_its_own_code_however_the_project_is_installed(repository, tmp_path, install):
    """In the worker, in a call under the project's interpreter, and in a program."""
    repository.write("src/waves/__init__.py", "from .core import speed, table")
    core = "def speed():\n    return 1\ndef table():\n    return {'c': [speed()]}\n"
    repository.write("src/waves/core.py", core)
    repository.spec(VALUE.format("waves.speed()"), above="import waves", name="tests/verify_it.py")
    repository.write("tests/show.py", "import waves\nprint('c =', waves.speed())")
    sources = ["call: 'waves:table'", "command: python show.py"]
    entries = (f"  - {{kind: data, name: c, {x}, bounded: {{c: [1, 1]}}}}\n" for x in sources)
    repository.write("tests/verify_it.yaml", "checks:\n" + "".join(entries))
    repository.write(".gitignore", "__pycache__")
    repository.commit()
    repository.edit("src/waves/core.py", "return 1", "return 2")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repository.folder / "env"])
    (packages,) = repository.folder.glob("env/lib/*/site-packages")
    source, lines = repository.folder / "src", [sysconfig.get_path("purelib")]
    if install == "path file":
        lines.append(str(source))
    elif install == "finder":
        (packages / "finder.py").write_text(FINDER.format(str(source / "waves/__init__.py")))
        lines.append("import finder")
    elif install == "stale copy":
        subprocess.run(["cp", "-r", source / "waves", packages])
        (packages / "waves/core.py").write_text(core)
    (packages / "project.pth").write_text("\n".join(lines))
    variables = {"PYTHONPATH": str(source)} if install == "PYTHONPATH" else {}
    run = repository.review("--python", "env", "--only-new", **variables)
    assert [check["change"] for check in run.checks] == ["newly-failing"] * 3
    assert (run.culprits, run.report["base"]["trusted"]) == ({("src/waves/core.py", 2)}, True)


@pytest.mark.parametrize("leak", ["ignored file", "absolute path", "built program"])
def test_a_base_that_saw_the_new_code_is_not_trusted(repository, tmp_path, leak):
    value = {
        "ignored file": "int(open('out.txt').read())",
        "absolute path": f"len(open({str(repository.folder / 'a.c')!r}).read())",
        "built program": f"int(subprocess.check_output([{str(tmp_path / 'a')!r}]))",
    }[leak]
    repository.spec("Result(PASS)", VALUE.format(value), above="import subprocess")
    repository.write(".gitignore", "out.txt")
    repository.write("a.c", "1")
    repository.commit()
    repository.write("a.c", "22")
    repository.write("out.txt", "2")
    repository.write("../a", "#!/bin/sh\necho 2").chmod(0o755)
    run = repository.review("--only-new")
    assert (run.code, run.report["base"]["trusted"]) == (1, False)
    assert [each["reason"] for each in run.findings] == ["base-untrusted"]
    assert "cannot be trusted" in run.report["highlights"][0]


@pytest.mark.parametrize("path", ["link/out.txt", "{root}/out.txt"])
def test_a_copy_cannot_replace_real_output(repository, tmp_path, path):
    (repository.folder / "link").symlink_to(tmp_path)
    path = path.format(root=repository.folder)
    above = f"from model import a\nwith open({path!r}, 'w') as file: file.write(str(a))"
    repository.spec("Result(PASS)", above=above)
    repository.write("model.py", "a = 1.0")
    repository.commit()
    repository.write("model.py", "a = 2.0")
    is_copied = path.startswith("link")  # the copy has its own of what a link leads to
    assert repository.review().report["base"]["trusted"] == is_copied
    assert ("may not write outside itself" in repository.physverify(["mutate"]).out) != is_copied
    assert repository.read(path) == "2.0"


def test_a_submodule_is_at_its_old_commit_and_links_lead_into_the_copy(repository, tmp_path):
    library = Project(tmp_path / "library")
    library.git("init")
    library.write("model.py", "a = 1\n")
    library.commit()
    repository.git("-c", "protocol.file.allow=always", "submodule", "add", library.folder, "lib")
    (repository.folder / "model.py").symlink_to(repository.folder / "lib/model.py")
    repository.spec(VALUE.format("a"), above="from model import a")
    repository.commit()
    repository.write("lib/model.py", "a = 2\n")
    repository.git("commit", "--all", "--message", "work", cwd="lib")
    assert repository.review().culprits == {("lib/model.py", 1)}


def test_a_base_that_cannot_be_had_is_exit_2(project, tmp_path):
    project.spec("Result(PASS)")
    run = project.review(GIT_CEILING_DIRECTORIES=str(tmp_path))
    assert (run.code, "only in a git repository" in run.out) == (2, True)
    project.git("init")
    first = project.review()
    assert (first.code, first.report["base"]["commit"]) == (0, None)
    project.commit()
    for ref in ("nowhere", "--output=x"):
        run = project.run(f"--against={ref}")
        assert (run.code, "git knows no such commit" in run.out) == (2, True)
    project.git("branch", "old")
    project.git("checkout", "--orphan", "other")
    project.write("other", "")
    project.commit()
    assert "shares no commit" in project.run("--against", "old").out


def test_in_a_hook_during_a_commit(oscillator):
    command = f"{Path(sys.executable).parent}/physverify run --against HEAD"
    hook = {"id": "it", "name": "it", "entry": command, "language": "system"}
    hook |= {"pass_filenames": False, "always_run": True}
    oscillator.write(
        ".pre-commit-config.yaml", str({"repos": [{"repo": "local", "hooks": [hook]}]})
    )
    oscillator.commit()
    home = {"PRE_COMMIT_HOME": str(oscillator.folder.parent / "home")}
    oscillator.call(sys.executable, "-m", "pre_commit", "install", **home)
    oscillator.edit(SPEC, "order: 2", "order: 1")
    oscillator.break_damping()
    assert f"{SOLVER}:6 makes it pass" in oscillator.git("commit", "-m", "x", SOLVER, **home).stderr
    assert "order was 2" in oscillator.git("commit", "-m", "x", SPEC, **home).stderr
    assert oscillator.git("status", "--short").stdout == f" M {SOLVER}\n M {SPEC}\n"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("command", [["run", "--against", "HEAD"], ["mutate"]])
def test_a_kill_half_way_changes_nothing(repository, tmp_path, number, command):
    """While the copy holds code that is in neither the base nor the working tree."""
    marker = tmp_path / "pid"
    above = f"""
        import model, os, time
        def value():
            if (model.a, model.b) not in ((1.0, 1.0), (2.0, 2.0)):
                with open({str(marker)!r} + str(os.getpid()), "w") as file:
                    time.sleep(3)
            return model.a
    """
    repository.spec(VALUE.format("value()"), above=above)
    repository.write("model.py", "a = 1.0\n\nb = 1.0\n")
    repository.commit()
    if command[0] == "run":
        repository.write("model.py", "a = 2.0\n\nb = 2.0\n")
    before, env = repository.snapshot(), environment(TMPDIR=str(tmp_path))
    with subprocess.Popen([*PHYSVERIFY, *command], cwd=repository.folder, env=env) as process:
        assert eventually(lambda: list(tmp_path.glob("pid*")))
        process.send_signal(number)
    assert repository.snapshot() == before
    if number == signal.SIGTERM:
        assert not any(map(os.path.isdir, tmp_path.glob("physverify-*")))
        assert not any(is_running(path.name[3:]) for path in tmp_path.glob("pid*"))
