"""What must work on every system. It is slow, and runs only if it is named:

    pytest tests/platforms/acceptance.py

wine.py runs it under wine. On Linux it takes the other systems' paths as far as it can: there is no
fork, no link can be made, and the temporary folder lies behind a link, as on macOS.
"""

import os
import shutil
import subprocess
import sys
import venv

import pytest
import test_examples
from helpers import forked
from helpers.projects import PHYSVERIFY, ROOT, environment, eventually

EXAMPLES = sorted({spec.parent.name for spec in ROOT.glob("examples/*/verify_*.yaml")})
TOOLS = {"c_program": "cc", "dam_break": "cc", "fortran_program": "gfortran"}
TOOLS |= {"heat_blocks": "gfortran"}
LIBRARIES = ["verify_solve_ivp.yaml", "scikit-fem"]  # the others are large to install
VALUE = "Result(PASS if (value := {}) == 1 else FAIL, str(value))"
LIKE_THE_OTHERS = """
import os
del os.fork
def symlink(*arguments, **keywords):
    raise PermissionError(1, "a required privilege is not held")
os.symlink = symlink
"""
# Upwind advection of a sine wave, as a program that writes a file.
WAVE = """
import sys
import numpy as np
n, speed, steps = int(sys.argv[1]), 1.0, 2
x = (np.arange(n) + 0.5) / n
u = np.sin(2 * np.pi * x)
for _ in range(steps * n):
    u = u - speed * 0.25 / steps * (u - np.roll(u, 1))
np.savetxt("u.csv", np.c_[x, u], delimiter=",", header="x,u", comments="")
"""
WAVE_SPEC = """
checks:
  - kind: simulation
    name: wave
    command: python {here}/wave.py {n}
    file: u.csv
    ns: [32, 64, 128, 256]
    t_end: 0.25
    bounded: {u: [-1, 1]}
"""


def in_a_new_interpreter(words, folder, env, typed):
    options = {"cwd": folder, "env": env, "input": typed, "encoding": "utf-8"}
    return subprocess.run([*PHYSVERIFY, *words], capture_output=True, **options)


@pytest.fixture(autouse=True)
def like_the_others(tmp_path, monkeypatch):
    if sys.platform == "linux":
        (tmp_path / "site").mkdir()
        (tmp_path / "site/sitecustomize.py").write_text(LIKE_THE_OTHERS)
        (tmp_path / "private").mkdir()
        (tmp_path / "tmp").symlink_to("private")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
        monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
        monkeypatch.setattr(forked, "run", in_a_new_interpreter)


def add(project, example):
    if not shutil.which(tool := TOOLS.get(example, sys.executable)):
        pytest.skip(f"needs {tool}")
    built = shutil.ignore_patterns("__pycache__", ".*", "dam", "heat", "rod", "pendulum", "*.mod")
    shutil.copytree(ROOT / "examples" / example, project.folder, ignore=built, dirs_exist_ok=True)


def add_wave(project, more=""):
    project.write("wave.py", WAVE)
    project.write("verify_wave.yaml", WAVE_SPEC + more)


def reused(run):
    assert run.code in (0, 1), run.out + run.err
    return {check["spec"] for check in run.checks if check["cached"]}


def test_the_demo(project):
    done = project.call(*PHYSVERIFY, "demo")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "the search for a cause" not in done.stdout


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_passes(project, example):
    add(project, example)
    run = project.run(*LIBRARIES if example == "libraries" else ())
    assert (run.code, run.report["severity"]) == (0, "NONE"), run.out


(FAULTS,) = test_examples.test_an_example_passes_and_its_fault_is_named.pytestmark


@pytest.mark.parametrize(FAULTS.args[0], FAULTS.args[1], ids=[row[0] for row in FAULTS.args[1]])
def test_a_fault_is_named(project, example, tool, file, old, new, diagnosis):
    add(project, example)
    project.edit(file, old, new)
    run = project.run()
    assert (run.code, run.checks[0]["diagnosis"]) == (1, diagnosis), run.out


def test_a_fault_is_named_under_the_project_s_interpreter_and_cached(project):
    project.add_equations()
    project.break_damping()
    first, second = (project.run("--cached", "--python", sys.executable) for _ in range(2))
    assert first.checks[0]["diagnosis"], first.out
    assert second.checks[0]["diagnosis"] == first.checks[0]["diagnosis"]
    assert reused(second), second.out


@pytest.mark.parametrize(
    ("mishap", "words"), [("time.sleep(600)", "ran out of its 1 s"), ("os._exit(3)", "crashed")]
)
def test_a_search_that_goes_wrong_changes_no_verdict(project, mishap, words):
    above = f"""
        import os, time
        def integrate(source, y0, t_end, n):
            t_end == 1 or {mishap}
            return y0 * (1 - t_end / n) ** n
    """
    study = "reference_study(integrate, lambda t, y: -y, [1.0], 1, (10, 20, 40, 80), 2)"
    project.spec(study, above=above)
    run = project.run("--search-timeout", "1")
    assert run.reasons == ["order-too-low"]
    assert f"the search for a cause {words}" in run.checks[0]["message"]


def test_the_cache_sees_every_way_to_ask_for_a_file(project):
    questions = {
        **{name: f"os.path.{name}('extra')" for name in ("exists", "lexists", "isfile")},
        "isdir": "os.path.isdir('folder')",
        "keyword": "os.path.exists(path='extra')",
        "pathlib": "pathlib.Path('extra').exists()",
        "glob": "len(glob.glob('extra'))",
        "copy": "size_of_a_copy()",
    }
    above = """
        import glob, os, pathlib, shutil, tempfile
        def size_of_a_copy():
            with tempfile.TemporaryDirectory() as folder:
                return os.path.getsize(shutil.copy2("deck", folder))
    """
    for name, question in questions.items():
        project.spec(VALUE.format(f"1 + {question}"), above=above, name=f"verify_{name}.py")
    project.write("deck", "")
    assert project.run("--cached").code == 0
    assert len(reused(project.run("--cached"))) == len(questions)
    for name in ("extra", "folder/file", "deck"):
        project.write(name, "x")
    assert project.run("--cached").statuses == ["FAIL"] * len(questions)


def test_the_cache_loses_no_note_of_processes_that_run_at_once(project):
    names = [f"{process}-{index:03}" for process in range(3) for index in range(200)]
    project.write(
        "ask.py", "import os, sys\n[os.path.exists(f'{sys.argv[1]}-{k:03}') for k in range(200)]"
    )
    above = """
        import subprocess, sys
        def ask():
            started = [subprocess.Popen([sys.executable, "ask.py", str(k)]) for k in range(3)]
            return Result(FAIL if any(each.wait() for each in started) else PASS, "")
    """
    project.spec("Check('a', 'b', ask, inputs=['ask.py'])", above=above)
    assert project.run("--cached").code == 0
    kept = "".join(file.read_text() for file in project.folder.glob(".physverify_cache/*"))
    assert [name for name in names if name not in kept] == []


def test_a_spec_with_a_program_is_cached_until_an_input_changes(project):
    add_wave(project, "    inputs: wave.py\n")
    assert not reused(project.run("--cached"))
    assert reused(run := project.run("--cached")), run.out
    project.edit("wave.py", "np.sin(", "2 * np.sin(")
    assert project.run("--cached").code == 1


def test_a_built_program_is_cached_until_its_source_changes(project):
    add(project, "dam_break")
    project.edit("verify_dam.yaml", "    deck:", "    inputs: [Makefile, dam.c]\n    deck:")
    project.run("--cached")
    assert reused(run := project.run("--cached")), run.out
    project.edit("dam.c", "q.h * q.h / 2", "q.h * q.h / 2.2")
    assert project.run("--cached").code == 1


@pytest.mark.parametrize("name", ["pendulum", "pendulum.out"])
def test_a_program_that_is_older_than_its_source_is_refused(project, name):
    add(project, "c_program")
    assert project.call("cc", "-o", name, "pendulum.c", "-lm").returncode == 0
    project.edit("verify_pendulum.yaml", "build:", "# build:", "./pendulum", f"./{name}")
    (program,) = {*project.folder.glob("pendulum*")} - {project.folder / "pendulum.c"}
    os.utime(program, (1e9 + 0.5, 1e9 + 0.5))
    assert project.run().reasons == ["stale-program"]


def test_python_in_a_command_is_that_of_the_active_environment(project):
    venv.create(folder := project.folder / ".venv")
    scripts = folder / ("Scripts" if os.name == "nt" else "bin")
    project.write("where.py", "import sys\nprint('inside =', int(sys.prefix.endswith('.venv')))")
    entry = "{{kind: data, name: {0}, command: {0} where.py, bounded: {{inside: [1, 1]}}}}"
    project.write("verify.yaml", f"checks: [{entry.format('python')}, {entry.format('python3')}]")
    run = project.run("verify.yaml", PATH=f"{scripts}{os.pathsep}{os.environ['PATH']}")
    assert run.statuses == ["PASS", "PASS"], run.out


def test_a_program_is_found_from_another_folder_by_the_system_s_own_paths(project):
    add(project, "c_program")
    (project.folder / "bin").mkdir()
    program = os.path.join("bin", "pendulum.exe")
    project.edit("verify_pendulum.yaml", "-o pendulum", f"-o {program}", "./pendulum", program)
    run = project.run("..", cwd="bin")
    assert run.code == 0, run.out


def test_specs_in_one_folder_take_turns_and_the_user_s_file_comes_back(project):
    script = """
        import os, sys, time
        os.mkdir("busy")
        time.sleep(1.5)
        open("out.txt", "w").write(f"n = {sys.argv[1]}")
        os.rmdir("busy")
    """
    project.write("write.py", script)
    project.write("out.txt", "mine")
    for n in (1, 2):
        keys = f"command: python write.py {n}, file: out.txt, bounded: {{n: [{n}, {n}]}}"
        project.write(f"verify_{n}.yaml", f"checks: [{{kind: data, name: it, {keys}}}]")
    run = project.run("--jobs", "2")
    assert (run.statuses, project.read("out.txt")) == (["PASS", "PASS"], "mine"), run.out


HOLDER = """
import subprocess, sys, time
if len(sys.argv) == 1:
    subprocess.run([sys.executable, __file__, "child"])
with open("out.txt", "w") as stream:
    print("half", file=stream, flush=True)
    time.sleep(120)
"""


def add_holder(project, timeout):
    project.write("hold.py", HOLDER)
    project.write("out.txt", "mine")
    keys = f"command: python hold.py, file: out.txt, timeout: {timeout}, bounded: {{n: [1, 1]}}"
    project.write("verify_it.yaml", f"checks: [{{kind: data, name: it, {keys}}}]")


def test_the_user_s_file_comes_back_though_a_hung_program_s_child_has_its_name_open(project):
    add_holder(project, 8)
    run = project.run()
    assert (run.reasons, project.read("out.txt")) == (["timeout"], "mine"), run.err
    assert project.read(".out.txt.failed-physverify") == "half\n"


def test_the_user_s_file_comes_back_after_a_kill(project):
    add_holder(project, 8)
    with subprocess.Popen([*PHYSVERIFY, "run"], cwd=project.folder, env=environment()) as killed:
        assert eventually((project.folder / ".out.txt.before-physverify").exists)
        killed.kill()
    project.write("hold.py", "open('out.txt', 'w').write('n = 1')")
    run = project.run()
    assert (run.code, project.read("out.txt")) == (0, "mine"), run.out + run.err


def test_a_crash_is_an_error_and_the_next_check_runs(project):
    project.spec("faulthandler._read_null()", VALUE.format(1), above="import faulthandler")
    assert project.run().reasons == ["crash", "reported-by-spec"]


def test_bless_stores_a_baseline_that_tells_a_finer_step_from_other_physics(project):
    add_wave(project, "    baseline: baselines/wave.npz\n")
    assert project.run().code != 0
    assert (blessed := project.physverify(["bless"])).code == 0, blessed.out
    assert "unchanged" in project.run().reasons
    project.edit("wave.py", "1.0, 2", "1.0, 1")
    assert "same-limit" in project.run().reasons
    assert project.physverify(["bless"]).code == 0
    assert "unchanged" in project.run().reasons
    project.edit("wave.py", "1.0, 1", "1.1, 1")
    run = project.run()
    assert (run.code, "limit-changed" in run.reasons) == (1, True), run.out


def test_against_finds_the_line_of_a_python_solver(repository):
    repository.add_equations("physics")
    repository.commit()
    assert repository.review().code == 0
    repository.break_damping("physics")
    run, file = repository.review(), "physics/damped_oscillator.py"
    line = repository.line_of(file, "DAMPING = ")
    assert (run.code, run.culprits) == (1, {(file, line)}), run.out


def test_against_refuses_a_weaker_claim(repository):
    add_wave(repository)
    repository.commit()
    repository.edit("verify_wave.yaml", "[-1, 1]", "[-2, 2]")
    run = repository.review()
    assert (run.code, [each["status"] for each in run.findings]) == (1, ["FAIL"]), run.out


def test_against_compares_a_simulation_s_answer(repository):
    add_wave(repository)
    repository.commit()
    repository.edit("wave.py", "1.0, 2", "1.1, 2")
    run = repository.review()
    assert (run.code, "limit-changed" in run.reasons) == (1, True), run.out
    assert run.culprits == {("wave.py", repository.line_of("wave.py", "1.1, 2"))}


def test_against_builds_the_base_once(repository):
    add(repository, "c_program")
    repository.write(".gitignore", "pendulum\npendulum.exe")
    repository.commit()
    repository.edit("pendulum.c", "- DAMPING", "+ DAMPING")
    for _ in range(2):
        run, line = repository.review(), repository.line_of("pendulum.c", "+ DAMPING")
        assert (run.code, run.culprits) == (1, {("pendulum.c", line)}), run.out
        assert len(list(repository.folder.glob(".physverify_cache/base-*-build.tar"))) == 1


def test_mutate_copies_a_project_with_its_environment_and_leaves_both_whole(repository):
    venv.create(repository.folder / ".venv")
    repository.write(".venv/note.txt", "1")
    repository.write(".gitignore", ".venv")
    repository.write("law.py", "def half(x):\n    return x / 2\n")
    value = VALUE.format("law.half(2) * int(open('.venv/note.txt').read())")
    repository.spec(value, above="import law")
    repository.commit()
    before = repository.snapshot()
    run = repository.physverify(["mutate"], "--target", "law.py")
    assert run.code == 0, run.out + run.err
    assert repository.snapshot() == before
