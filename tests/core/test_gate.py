"""What `physverify run` selects, and when it opens the gate."""

import os
import pty
import subprocess
import sys

import pytest
from helpers.projects import PHYSVERIFY, block, environment, shared

import physverify
from physverify import Report, Result

GOOD, BAD = "Result(PASS)", "Result(FAIL, 'wrong')"
SKIPPED, UNDECIDED = "requires('absent_module')", "Result(INCONCLUSIVE, 'cannot say')"
SUPPORTED = "check_order([8, 4, 2, 1, 0.5], [16e-7, 4e-7, 1e-7, 8e-8, 8e-8], 2)"
CTEST = (
    '<testsuite><testcase/><testcase status="notrun"><skipped message="{}"/></testcase></testsuite>'
)


def advisory(severity):
    return f"Check('limit', 'advisory', lambda: {BAD}, severity={severity!r})"


def specs_of(run):
    return run.report["source"].split(", ")


def test_the_example_passes_and_ten_percent_more_damping_fails_all_four(project):
    project.add_example()
    assert project.run().statuses == ["PASS", "PASS", "PASS", "EXACT"]
    project.break_damping()
    run = project.run()
    assert (run.code, run.statuses) == (1, ["FAIL"] * 4)
    spec = "verify_damped_oscillator.py"
    line = project.line_of(spec, "return ode_checks(")
    assert all(check["location"] == {"file": spec, "line": line} for check in run.checks)
    assert not list(project.folder.rglob("*.pyc"))


def test_demo(project):
    done = project.call(*PHYSVERIFY, "demo")
    assert done.returncode == 0
    said = " ".join(done.stdout.split())
    assert said.count("PASS:") == 2 and len(done.stdout.splitlines()) < 24
    assert "`-c*v` in the equation for `v` were 1.10 times too large" in said
    assert block("text", "README.md").strip() in said
    assert not list(project.folder.iterdir())


@pytest.mark.parametrize(
    ("checks", "flags", "code", "severity"),
    [
        ([GOOD], [], 0, "NONE"),
        ([GOOD] * 20 + [BAD], [], 1, "HIGH"),
        ([GOOD, SKIPPED, UNDECIDED], [], 0, "LOW"),
        ([GOOD, UNDECIDED], ["--fail-on", "LOW"], 1, "LOW"),
        ([GOOD, SKIPPED], ["--strict"], 1, "LOW"),
        ([SKIPPED, UNDECIDED], ["--fail-on", "high"], 1, "HIGH"),
        ([SUPPORTED], [], 0, "LOW"),
        ([advisory("low")], [], 0, "LOW"),
        ([advisory("medium")], [], 1, "MEDIUM"),
        ([advisory("medium")], ["--fail-on", "high"], 0, "MEDIUM"),
        (["Check('a', 'b', lambda: 1 / 0, severity='low')"], [], 1, "HIGH"),
        ([GOOD], ["-k", "no such check"], 1, "HIGH"),
        ([GOOD], ["verify_it.py", "absent/*.py"], 2, "HIGH"),
        ([GOOD], ["--timeout", "nan"], 2, "HIGH"),
        ([GOOD], ["--jobs", "0"], 2, "HIGH"),
    ],
)
def test_exit_code_and_severity(project, checks, flags, code, severity):
    project.spec(*checks)
    run = project.run(*flags)
    assert (run.code, run.report["severity"], run.report["passed"]) == (code, severity, code == 0)


def test_a_project_with_no_spec_is_red(project):
    run = project.run("--junit", "out.xml")
    assert (run.code, run.report["severity"]) == (1, "HIGH")
    assert "no spec was found" in run.out and "<failure" in project.read("out.xml")


def test_a_whole_spec_may_skip(project):
    project.spec(GOOD, above=SKIPPED, name="verify_a.py")
    project.spec(GOOD, name="verify_b.py")
    run = project.run()
    assert (run.code, run.statuses) == (0, ["SKIP", "PASS"])


def test_select_and_list(project):
    named = [f"Check('mms', {label!r}, lambda: open('ran', 'w') and {GOOD})" for label in "AAB"]
    project.spec(*named, BAD)
    listed = project.run("--list", json_report=False)
    ids = ["mms::A", "mms::A (2)", "mms::B", "limit::c3"]
    assert (listed.code, listed.out) == (0, "".join(f"verify_it.py::{id}\n" for id in ids))
    assert not (project.folder / "ran").exists()
    assert project.run("-k", "MMS::a").statuses == ["PASS", "PASS"]
    assert project.run("-k", "::B", "-k", "c3").statuses == ["PASS", "FAIL"]
    project.write("verify_broken.py", "def checks(")
    assert project.run("--list", json_report=False).code == 2


def test_the_rerun_line_reruns_that_check(project):
    project.spec(GOOD, f"Check('a', 'it\\'s $HOME', lambda: {BAD})", name="a b/verify_it.py")
    line = next(line for line in project.run().out.split("\n") if "Rerun:" in line)
    command = line.replace("Rerun: physverify", " ".join(PHYSVERIFY))
    assert "1 failed, 0 passed" in project.call("sh", "-c", command).stdout


@pytest.mark.parametrize(
    "patterns", [[], ["**/verify_*.py"], ["."], ["./**"], ["**/**/*.py", "verify_top.py"]]
)
def test_discovery(project, patterns):
    for folder in (".hidden", "build", "node_modules", "env/lib", "conda/lib", "out"):
        project.spec(BAD, name=f"{folder}/verify_it.py")
    for marker in ("env/pyvenv.cfg", "conda/conda-meta/history", "out/CMakeCache.txt"):
        project.write(marker, "")
    project.write("verify_email.py", "# checks an address\nraise SystemExit('imported')")
    project.write("verify_deploy.yml", "- hosts: all")
    project.spec(GOOD, name="verify_top.py")
    project.write("deep/er/verify_reused.py", "from helper import (\n    checks,\n)")
    project.spec(GOOD, name="deep/er/helper.py")
    (project.folder / "deep" / "loop").symlink_to(project.folder)
    run = project.run(*patterns)
    assert run.code == 0
    assert set(specs_of(run)) - {"deep/er/helper.py"} == {
        "verify_top.py",
        "deep/er/verify_reused.py",
    }


def test_a_yaml_spec_that_does_not_load_is_refused_rather_than_ignored(project):
    project.spec(GOOD)
    project.write("verify_more.yaml", "checks:\n  - kind: date\n")
    run = project.run()
    assert run.code == 2 and "verify_more.yaml:2" in run.out and "did you mean data?" in run.out


def test_configuration_applies_from_a_subfolder_and_flags_override_it(project):
    project.spec(GOOD, UNDECIDED, name="physics/verify_a.py")
    project.spec(BAD, name="other/verify_b.py")
    project.write("pyproject.toml", '[tool.physverify]\nspecs = ["physics/*.py"]\nfail-on = "low"')
    project.write("other/pyproject.toml", '[project]\nname = "other"')
    run = project.run(cwd="other")
    assert (run.code, run.statuses) == (1, ["PASS", "INCONCLUSIVE"])
    assert project.run("--fail-on", "medium").code == 0
    assert project.run("other").statuses == ["FAIL"]


@pytest.mark.parametrize(
    "text",
    [
        'fail_on = "Low"',
        'Fail-On = " LOW "',
        'strict = true\nbudget = "30"\njobs = 2.0\nspecs = "."',
    ],
)
def test_configuration_as_people_type_it(project, text):
    project.spec(GOOD, SKIPPED)
    content = f"\ufeff[tool.physverify]\n{text}\n".replace("\n", "\r\n")
    (project.folder / "pyproject.toml").write_bytes(content.encode())
    assert project.run().code == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('failon = "low"', "did you mean fail-on?"),
        ('fail-on = "never"', "low, medium or high"),
        ("timeout = -1", "positive number"),
        ("timeout = true", "positive number"),
        ("specs = [1]", "a list of them"),
        ("specs = ]", "valid TOML"),
    ],
)
def test_bad_configuration_names_its_line(project, text, words):
    project.spec(GOOD)
    project.write("pyproject.toml", f"[tool.other]\ntimeout = 1\n[tool.physverify]\n{text}\n")
    run = project.run()
    assert run.code == 2 and words in run.out and "pyproject.toml:4" in run.out


def test_functional_results_from_real_pytest(project):
    project.spec(GOOD)
    project.write(
        "test_own.py",
        """
        import os, pytest
        @pytest.mark.parametrize("n", range(4))
        def test_it(n): assert n or not os.environ.get("BREAK")
        def test_later(): pytest.skip()
        """,
    )

    def gate(**env):
        project.call(sys.executable, "-m", "pytest", "-p", "no:anyio", "--junitxml=own.xml", **env)
        run = project.run("--functional", "own.xml", "--junit", "out.xml")
        return run.code, run.report["severity"], run.report["score"]

    assert gate() == (0, "NONE", 1.0)
    assert gate(BREAK="1") == (1, "NONE", 0.75)
    assert "test_own.test_it[0]" in project.read("out.xml")
    project.spec(advisory("medium"))
    assert gate(BREAK="1") == (1, "MEDIUM", 0.375)
    assert gate() == (1, "MEDIUM", 0.5)  # pytest failed the spec too, which is not counted twice
    project.spec(BAD)
    assert gate() == (1, "HIGH", 0.0)


@pytest.mark.parametrize(
    ("xml", "code"),
    [
        ('<testsuite xmlns="urn:x"><testcase name="a"/></testsuite>', 0),
        ("<testsuites><testsuite><testsuite><testcase/></testsuite></testsuite></testsuites>", 0),
        ("<testsuite><testcase><error/></testcase><testcase/></testsuite>", 1),
        ("<testsuite><error/><testcase/></testsuite>", 1),
        ('<testsuite errors="1"><testcase/></testsuite>', 1),
        ('<testsuite><testcase status="notrun"/></testsuite>', 1),
        (CTEST.format("SKIP_RETURN_CODE=77"), 0),
        (CTEST.format("Unable to find executable"), 1),
        ("<testsuites/>", 1),
        ("", 2),
        ("<testsuite><testcase/>", 2),
        ("<coverage/>", 2),
        ('<!DOCTYPE a [<!ENTITY b "c">]><testsuite><testcase/></testsuite>', 2),
        ("<testsuite>" * 200, 2),
        (None, 2),
    ],
)
def test_functional_files(project, xml, code):
    project.spec(GOOD)
    if xml is not None:
        project.write("own.xml", xml)
    run = project.run("--functional", "own.xml")
    assert run.code == code and "PASS" in run.statuses


def on_a_terminal(project, **env):
    ours, theirs = pty.openpty()
    streams = {"stdout": theirs, "stderr": theirs}
    env = environment(TERM="xterm", **env)
    subprocess.run([*PHYSVERIFY, "run"], cwd=project.folder, env=env, check=True, **streams)
    shown = os.read(ours, 2**16).decode()
    os.close(ours)
    os.close(theirs)
    return shown


def test_colour_and_progress_only_on_a_terminal(project):
    project.spec(GOOD)
    assert "\x1b[32mPASS" in on_a_terminal(project)
    assert "\x1b" not in on_a_terminal(project, NO_COLOR="1")
    project.spec(f"Check('a', 'slow one', lambda: time.sleep(1.5) or {GOOD})", above="import time")
    assert "running slow one" in on_a_terminal(project)
    piped = project.run()
    assert "\x1b" not in piped.out and piped.err == ""


def test_the_model():
    results = [
        Result(status) for status in ("PASS", "EXACT", "INCONCLUSIVE", "SKIP", "FAIL", "ERROR")
    ]
    assert [r.verdict for r in results] == ["pass", "pass", "warn", "warn", "fail", "fail"]
    assert [r.severity for r in results] == ["NONE", "NONE", "LOW", "LOW", "HIGH", "HIGH"]
    assert [r.failed for r in results] == [False, False, True, False, True, True]
    assert (Report(results[:4]).severity, Report(results[:4]).passed) == ("LOW", True)
    assert (Report([]).severity, Report([]).passed) == ("HIGH", False)
    assert issubclass(physverify.InputError, ValueError)
    assert all(getattr(physverify, name).__name__ == name for name in physverify.__all__)


def test_importing_the_package_and_the_command_leaves_numpy_alone(project):
    code = "import sys, physverify.frontends.cli; physverify.Check; print('numpy' in sys.modules)"
    assert project.call(sys.executable, "-c", code).stdout == "False\n"
    assert project.call(*PHYSVERIFY, "--version").stdout == f"physverify {physverify.__version__}\n"


def test_outside_zoo(project):
    scorer, zoo = shared("conformance/score_zoo.py"), shared("conformance/zoo")
    done = project.call(sys.executable, scorer, zoo, "--command", " ".join(PHYSVERIFY))
    assert done.returncode == 0, done.stdout


def test_a_failed_spec_among_the_functional_results_hides_no_unnamed_failure(project):
    project.spec(GOOD)
    ours = '<properties><property name="physverify_tested" value="True"/></properties><failure/>'
    for declared, code in ((1, 0), (2, 1)):
        cases = f"<testcase/><testcase>{ours}</testcase>"
        project.write("own.xml", f'<testsuite failures="{declared}">{cases}</testsuite>')
        assert project.run("--functional", "own.xml").code == code
