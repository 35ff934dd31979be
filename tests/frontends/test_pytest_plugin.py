import json
import shlex
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from helpers.mcp_wire import serving
from helpers.projects import environment, eventually, is_running

pytestmark = pytest.mark.slow

PYTEST = [sys.executable, "-P", "-m", "pytest", "-p", "no:cacheprovider", "-p", "no:anyio"]
MILD = "Check('limit', 'mild', lambda: Result(FAIL, 'a little off'), severity='low')"


def collected(project, *arguments):
    """The process, and each test's outcome and element by name."""
    file = project.folder.parent / "junit.xml"
    scratch = (
        f"--basetemp={file.with_name('scratch')}"  # or xdist would clear up after earlier runs
    )
    done = project.call(*PYTEST, f"--junitxml={file}", scratch, *arguments)
    cases = {case.get("name"): case for case in ElementTree.parse(file).iter("testcase")}
    endings = {
        name: next((part.tag for part in case if part.tag != "properties"), "passed")
        for name, case in cases.items()
    }
    return done, endings, cases


def test_the_command_the_library_pytest_and_mcp_agree_word_for_word(project):
    project.add_example()
    project.add_equations()
    project.break_damping()
    project.spec("Result(PASS, 'fine')", "Result(INCONCLUSIVE, 'too coarse')", MILD, "1 / 0")
    run = project.run()
    wanted = [[check[key] for key in ("status", "message", "advice")] for check in run.checks]
    assert set(run.statuses) == {"PASS", "FAIL", "INCONCLUSIVE", "ERROR"}

    with serving(project) as wire:
        served = wire.call("run_checks")
    assert [
        [each[key] for key in ("status", "message", "advice")] for each in served["checks"]
    ] == wanted
    assert served["summary"] == run.report["summary"]

    script = """
        import json, yaml, physverify, damped_oscillator, verify_damped_oscillator, verify_it
        keys = yaml.safe_load(open("verify_damped_oscillator.yaml"))["checks"][0]
        del keys["kind"], keys["name"], keys["solver"]
        results = [check.run() for check in verify_damped_oscillator.checks()]
        results += physverify.run_ode_checks(damped_oscillator.integrate, **keys).results
        results += [check.run() for check in verify_it.checks()[:-1]]
        print(json.dumps([[each.status, each.message, each.advice] for each in results]))
    """
    library = project.call(sys.executable, project.write("library.py", script))
    assert json.loads(library.stdout) == wanted[:-1]  # to a caller, an exception stays one

    done, endings, cases = collected(project)
    assert done.returncode == run.code == 1
    assert list(endings.values()) == ["failure"] * 5 + ["passed", "skipped", "skipped", "failure"]
    lines = [
        each.get("value")
        for case in cases.values()
        for each in case.iter("property")
        if each.get("name") == "physverify"
    ]
    assert lines == [
        f"{check['status']} [{check['family']}] {check['label']}: {headline}"
        for check in run.checks
        for headline in check["message"].splitlines()[:1]
    ]
    for failure in (each for case in cases.values() for each in case.iter("failure")):
        alone = project.run(
            *shlex.split(failure.text.split("Rerun: physverify run ")[1].split("\n")[0])
        )
        # The last line counts the results. Together, those of one cause would be folded.
        assert set(failure.text.splitlines()[:-1]) <= set(alone.out.splitlines())


def test_under_xdist_a_spec_still_runs_once_and_in_order(project):
    above = """
        def step(index):
            with open("log", "a+") as log:
                log.seek(0)
                before = log.read()
                log.write(str(index))
            return Result(PASS if before == "012345"[:index] else FAIL)
    """
    project.spec(*(f"step({index})" for index in range(6)), "Result(FAIL)", above=above)
    done, endings, _ = collected(project, "-n", "2")
    assert (done.returncode, project.read("log")) == (1, "012345")
    assert [name for name, ending in endings.items() if ending != "passed"] == ["limit: c6"]


def test_a_crash_a_hang_or_a_broken_spec_fails_its_own_test_only(project):
    hang = "Check('limit', 'hang', lambda: time.sleep(99), 0.3)"
    project.spec("os.abort()", hang, "Result(PASS)", above="import os, time")
    project.write("verify_broken.yaml", "checks:\n  - kind: odd\n")
    project.write("verify_email.py", "raise SystemExit('not a spec')")
    project.write("test_own.py", "def test_own(): pass")
    done, endings, _ = collected(project)
    assert endings == {
        "test_own": "passed",
        "spec: load": "failure",
        "limit: c0": "failure",
        "limit: hang": "failure",
        "limit: c2": "passed",
    }
    assert "did you mean ode?" in done.stdout


def test_only_what_is_selected_runs_and_pytest_itself_never_imports_a_spec(project):
    above = "import sys\nassert '_pytest' not in sys.modules"
    project.spec("Result(PASS)", "open('ran', 'w') and Result(FAIL)", above=above)
    project.write("test_own.py", "def test_own(): pass")
    assert collected(project, "verify_it.py::limit: c0")[1] == {"limit: c0": "passed"}
    assert collected(project, "-m", "not physverify")[1] == {"test_own": "passed"}
    assert collected(project, "-p", "no:physverify")[1] == {"test_own": "passed"}
    assert not (project.folder / "ran").exists()


@pytest.mark.parametrize("flags", [[], ["-n", "2"]])
def test_warnings_alone_are_not_green(project, flags):
    project.spec("Result(INCONCLUSIVE, 'too coarse')", "requires('no_such_module')")
    done, endings, _ = collected(project, "-rs", *flags)
    assert (done.returncode, set(endings.values())) == (1, {"skipped"})
    assert "SKIPPED [1] verify_it.py:" in done.stdout
    assert "c0: too coarse" in done.stdout and "Nothing was tested" in done.stdout


def test_the_configuration_gives_specs_checks_and_policy(project):
    project.spec("Result(INCONCLUSIVE)", name="physics/energy.py")
    project.spec("Result(FAIL)", "Result(FAIL)", name="verify_unlisted.py")
    project.write("mass.csv", "mass\n2\n2\n")
    table = '[tool.physverify]\nspecs = ["physics/energy.py"]\nfail-on = "low"\n'
    checks = '[[tool.physverify.data]]\nname = "mass"\nfile = "mass.csv"\nfinite = "all"\n'
    project.write("pyproject.toml", table + checks)
    assert collected(project)[1] == {"limit: c0": "failure", "data: mass": "passed"}
    project.write("pyproject.toml", checks)
    (project.folder / "verify_unlisted.py").unlink()
    assert project.run(".").statuses == ["PASS"]
    project.write("pyproject.toml", table.replace("low", "lo"))
    done, endings, _ = collected(project)
    assert endings == {"spec: load": "failure"}
    assert "must be low, medium or high" in done.stdout


@pytest.mark.parametrize("flags", [[], ["-n", "2"]])
def test_configured_specs_run_outside_testpaths_and_a_missing_one_fails(project, flags):
    project.spec("Check('limit', 'g [m/s^2]', lambda: Result(FAIL))", name="build/verify_it.py")
    project.write("tests/test_own.py", "def test_own(): pass")
    ours = '[tool.physverify]\nspecs = ["build", "moved/verify_*.yaml"]\n'
    project.write("pyproject.toml", ours + '[tool.pytest.ini_options]\ntestpaths = ["tests"]\n')
    done, endings, _ = collected(project, *flags)
    assert endings == {"test_own": "passed", "limit: g (m/s^2)": "failure", "spec: load": "failure"}
    assert "no spec matches this path" in done.stdout
    if not flags:
        assert collected(project, "tests")[1] == {"test_own": "passed"}
        assert "did not load, and is deselected" in collected(project, "-k", "own")[0].stdout


def test_a_project_without_specs_loads_only_the_first_module(project):
    test = """
        import sys
        def test_modules():
            ours = {name for name in sys.modules if name.startswith(("physverify", "numpy"))}
            assert ours == {"physverify", "physverify.pytest_plugin", "physverify.kinds",
                            "physverify.frontends", "physverify.frontends.pytest"}
    """
    project.write("test_own.py", test)
    project.write("pyproject.toml", '[project]\ndependencies = ["physverify"]\n')
    assert collected(project)[1] == {"test_modules": "passed"}


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_however_pytest_ends_its_workers_do(project, ending):
    started = project.add_hanging_spec()
    command = ["env", "--default-signal=INT", *PYTEST]  # a background job inherits it ignored
    with subprocess.Popen(
        command, cwd=project.folder, env=environment(), stdout=subprocess.DEVNULL
    ) as process:
        pid = started()
        process.send_signal(ending)
    assert eventually(lambda: not is_running(pid))
