"""The wheel, a git URL, the pre-commit hooks and the Action, each with the real tools."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import venv
from importlib.metadata import distribution
from pathlib import Path

import h5py
import pytest
import yaml
from helpers.projects import ROOT, Project, block

from physverify import action

pytestmark = pytest.mark.slow

TOOLS = Path(sys.executable).parent
SPEC = "verify_damped_oscillator.py"
PING = '{"jsonrpc": "2.0", "id": 1, "method": "ping"}'


def succeeds(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The working tree, committed to a repository of its own."""
    copy = Project(tmp_path_factory.mktemp("source") / "physverify")
    made = (".*_cache", "__pycache__", "*.egg-info", "build")
    ignored = shutil.ignore_patterns(".git", ".venv", ".tools", *made)
    shutil.copytree(ROOT, copy.folder, ignore=ignored, dirs_exist_ok=True)
    commit_all(copy)
    return copy


@pytest.fixture(scope="module")
def offline(source, tmp_path_factory):
    """The environment in which pip finds all that we depend on, with no network."""
    wheels = tmp_path_factory.mktemp("wheels")
    metadata = tomllib.loads(source.read("pyproject.toml"))
    needed = metadata["build-system"]["requires"] + metadata["project"]["dependencies"]
    needed += ["iniconfig", "h5py"]
    succeeds(source.call(sys.executable, "-m", "pip", "wheel", "-w", wheels, *needed))
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels), "PIP_NO_COMPILE": "0"}


def commit_all(project):
    for command in (["init"], ["add", "--all"], ["commit", "--message", "work"]):
        succeeds(project.git(*command))


def add_hdf5(project):
    with h5py.File(project.folder / "out.h5", "w") as file:
        file["m"] = [1.0, 2.0]
    project.write("verify_h.yaml", "checks: [{kind: data, name: h, file: out.h5, finite: m}]")


def pip(project, python, *arguments, **env):
    return succeeds(
        project.call(sys.executable, "-m", "pip", "--python", python, *arguments, **env)
    )


def test_the_wheel_has_every_package():
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"][
        "packages"
    ]
    folders = (file.parent.relative_to(ROOT) for file in ROOT.glob("physverify/**/*.py"))
    assert {".".join(folder.parts) for folder in folders} <= set(packages)


def test_a_copy_installed_from_a_git_url_runs_the_example(project, tmp_path, source, offline):
    """pip builds the wheel on the way, so that is tested too."""
    venv.create(tmp_path / "env", symlinks=True)
    target = f"git+{source.folder.as_uri()}"
    pip(project, tmp_path / "env/bin/python", "install", target, **offline)
    command = tmp_path / "env/bin/physverify"
    assert list((tmp_path / "env").glob("lib/*/site-packages/physverify/py.typed"))
    assert "were caught" in succeeds(project.call(command, "demo"))
    value = ["earth-surface-gravity", "--output", "surface_gravity=981 cm/s^2"]
    assert "1 passed" in succeeds(project.call(command, "verify", *value))
    project.add_example()
    assert "4 passed" in succeeds(project.call(command, "run", "--junit", "out.xml"))
    project.break_damping()
    assert project.call(command, "run").returncode == 1
    assert project.call(command, "hook", typed='{"hook_event_name": "Stop"}').returncode == 2
    assert '"result"' in succeeds(project.call(command, "mcp", typed=PING))
    assert list(
        (tmp_path / "env").glob("lib/*/site-packages/physverify/frontends/pytest/outcomes.py")
    )


@pytest.mark.parametrize("hook", ["physverify", "physverify-system"])
def test_pre_commit_lets_correct_code_in_and_stops_a_fault(
    project, tmp_path, source, offline, hook
):
    revision = source.git("rev-parse", "HEAD").stdout.strip()
    hooks = [{"id": hook}, *[{"id": "physverify-scan"}] * (hook == "physverify")]
    if hook == "physverify":
        hooks[0]["additional_dependencies"] = ["h5py"]
    add_hdf5(project)
    repository = {"repo": str(source.folder), "rev": revision, "hooks": hooks}
    project.write(".pre-commit-config.yaml", json.dumps({"repos": [repository]}))
    project.add_example()
    project.write("kernel.c", "double sign = -1;")
    project.spec("Result(PASS if '-1' in open('kernel.c').read() else FAIL)", name="verify_c.py")
    path = f"{TOOLS}{os.pathsep}{os.environ['PATH']}"
    env = {**offline, "PRE_COMMIT_HOME": str(tmp_path / "home"), "PATH": path}
    succeeds(project.git("init"))
    succeeds(project.call(TOOLS / "pre-commit", "install", **env))

    def commit():
        project.git("add", "--all")
        done = project.git("commit", "--message", "change", **env)
        project.git("reset", "--hard")
        return done

    assert "Passed" in commit().stderr
    project.break_damping()
    assert f"{SPEC}:{project.line_of(SPEC, 'return ode_checks(')}" in commit().stderr
    if hook == "physverify-system":
        project.write("kernel.c", "double sign = 1;")
        assert "1 failed" in commit().stderr
        (project.folder / "kernel.c").unlink()
        assert "FileNotFoundError" in commit().stderr
    else:
        project.write("constants.f90", "real(8), parameter :: pi = 3.14259265358979d0")
        assert "constants.f90:1" in commit().stderr
    assert project.git("rev-list", "--count", "HEAD").stdout == "1\n"


def test_the_action_and_the_workflow_pass_their_linters(source):
    workflow = ".github/workflows/gate.yml"
    for schema, file in [("actions", "action.yml"), ("workflows", workflow)]:
        succeeds(
            source.call(TOOLS / "check-jsonschema", "--builtin-schema", f"github-{schema}", file)
        )
    succeeds(
        source.call(TOOLS / "zizmor", "--offline", "--strict-collection", "action.yml", workflow)
    )
    steps = yaml.safe_load(source.read("action.yml"))["runs"]["steps"]
    assert not any("${{" in step.get("run", "") for step in steps)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_workflow_uses_the_action_s_inputs(source):
    succeeds(source.call("actionlint"))
    assert not succeeds(source.call("actionlint", "-", typed=block("yaml", "docs/faster.md", 1)))


@pytest.fixture
def act(project, tmp_path, source, offline):
    """Runs a job that uses the Action, in a network namespace with no way out."""
    if not (shutil.which("act") and shutil.which("unshare")):
        pytest.skip("needs act and unshare; .ci/run installs act")
    if subprocess.run(["unshare", "-n", "true"], capture_output=True).returncode:
        pytest.skip("act connects to the internet, and `unshare -n` is not permitted here")
    stubs = Project(tmp_path / "stubs")

    def stub(name, inputs, script, outputs=None):
        env = {"IN_" + key.upper().replace("-", "_"): f"${{{{ inputs.{key} }}}}" for key in inputs}
        steps = [{"shell": "bash", "env": env, "run": script}]
        described = {
            "inputs": {key: {"description": key} for key in inputs},
            "outputs": outputs or {},
            "runs": {"using": "composite", "steps": steps},
        }
        stubs.write(f"{name}/action.yml", json.dumps(described))
        return f"--local-repository=actions/{name}@v7={stubs.folder / name}"

    base_python = Path(sys.base_prefix, "bin", "python3")
    repositories = [
        f"--local-repository=example/physverify@v1={source.folder}",
        stub("upload-artifact", ["name", "path"], f'cp -r "$IN_PATH" "{tmp_path}/$IN_NAME"'),
        stub(
            "setup-python", ["python-version"], "true", {"python-path": {"value": str(base_python)}}
        ),
    ]

    def run(job_python, pull_request=None, **inputs):
        inputs = {key.replace("_", "-"): value for key, value in inputs.items()}
        outputs = {"OUTPUTS": "${{ toJSON(steps.gate.outputs) }}"}
        steps = [
            {"uses": "actions/checkout@v7"},
            {"id": "gate", "uses": "example/physverify@v1", "with": inputs},
            {"if": "always()", "env": outputs, "run": f'echo "$OUTPUTS" > {tmp_path}/outputs.json'},
        ]
        job = {"runs-on": "ubuntu-latest", "steps": steps}
        event = "pull_request" if pull_request else "push"
        project.write(".github/workflows/t.yml", json.dumps({"on": event, "jobs": {"gate": job}}))
        payload = project.write("../event.json", json.dumps({"pull_request": pull_request}))
        if not pull_request:
            commit_all(project)
        path = os.pathsep.join([str(job_python.parent), "/usr/bin", "/bin"])
        env = {**offline, "PATH": path, "HOME": tmp_path / "home", "ACT_DISABLE_VERSION_CHECK": "1"}
        done = project.call(
            *("unshare", "-n", "env", "-i", *(f"{key}={value}" for key, value in env.items())),
            *(shutil.which("act"), event, "-P", "ubuntu-latest=-self-hosted", "--json"),
            *("--eventpath", payload),
            *("--action-offline-mode", "--no-cache-server", "--container-daemon-socket", "-"),
            *("--artifact-server-addr", "127.0.0.1", "--cache-server-addr", "127.0.0.1"),
            *repositories,
        )
        events = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        return done, events, json.loads((tmp_path / "outputs.json").read_text())

    return run


def job_environment(folder, *packages):
    """Makes or extends it with copies of our own packages, whose bytecode is already compiled."""
    venv.create(folder, symlinks=True)
    (target,) = folder.glob("lib/*/site-packages")
    for package in map(distribution, packages):
        for name in {file.parts[0] for file in package.files} - {".."}:
            shutil.copytree(package.locate_file(name), target / name)
    return folder / "bin/python"


def test_the_action_in_the_job_s_own_environment(project, tmp_path, act):
    """It has no pip, so the Action must install one."""
    python = job_environment(tmp_path / "job", "numpy", "iniconfig")
    before = pip(project, python, "freeze")
    project.add_example("sim")
    own = f"Result(PASS if sys.executable == {str(python)!r} else FAIL)"
    project.spec(own, name="sim/verify_own.py", above="import iniconfig, sys")
    project.write("sim/weights.py", "import iniconfig\ndef make(): return {'w': [0.25, 0.75]}")
    project.write(
        "sim/verify_w.yaml", "checks: [{kind: data, name: w, call: 'weights:make', normalised: w}]"
    )
    project.write("sim/own.xml", "<testsuite><testcase/></testsuite>")

    project.break_damping("sim")
    noisy = "print('\\n::error::injected\\n##[error]injected') or Result(INCONCLUSIVE)"
    project.spec(noisy, name="sim/verify_noisy.py")
    hostile = f"-k verify -k '$(touch {tmp_path}/hacked)'"
    inputs = {"working_directory": "sim", "functional": "own.xml", "html_report": "red"}
    done, events, outputs = act(python, extra_args=hostile, **inputs)
    assert (done.returncode, outputs["severity"], outputs["score"]) == (1, "HIGH", "0.0")
    report = json.loads((tmp_path / "red/report.json").read_text())
    assert (report["functional"]["passed"], report["summary"]["ok"]) == (1, 2)
    line = str(project.line_of(f"sim/{SPEC}", "return ode_checks("))
    errors = [event["kvPairs"] for event in events if event.get("command") == "error"]
    assert [(error["file"], error["line"]) for error in errors] == [(f"sim/{SPEC}", line)]
    assert any("severity HIGH" in event.get("content", "") for event in events)
    uploaded = sorted(os.listdir(tmp_path / "red"))
    assert uploaded == ["junit.xml", "report.html", "report.json", "summary.md"]
    assert outputs["html"].endswith("report.html")
    assert not (tmp_path / "hacked").exists()
    assert pip(project, python, "freeze") == before


def test_the_action_in_a_job_without_numpy(project, tmp_path, act):
    python = job_environment(tmp_path / "job", "pip")
    before = pip(project, python, "freeze")
    project.add_example()
    project.spec("Result(INCONCLUSIVE)", above="import iniconfig")
    add_hdf5(project)
    printed = {"kind": "data", "name": "printed", "command": "sh -c 'which f2py && echo m = 1'"}
    project.write("verify_p.yaml", json.dumps({"checks": [printed | {"finite": "m"}]}))
    specs = f"verify_it.py verify_h.yaml verify_p.yaml {SPEC}"
    done, _, outputs = act(python, install="iniconfig h5py", specs=specs, fail_on="high")
    succeeds(done)
    assert (outputs["severity"], outputs["score"]) == ("LOW", "1.0")
    assert json.loads((tmp_path / "physverify-report/report.json").read_text())["fail_on"] == "HIGH"
    assert pip(project, python, "freeze") == before


KERNEL = """#include <stdio.h>
#include <stdlib.h>
int main(int count, char **words) {
    double u = 1, n = atof(words[1]);
    for (int step = 0; step < n; step++) u -= 0.5 * u / n;
    printf("u = %.15g\\n", u);
}
"""
DECAY = {"kind": "refinement", "name": "decay", "command": "./decay {n}", "quantity": "u"}
DECAY |= {"build": "cc -o decay decay.c", "ns": [20, 40, 80, 160], "order": 1}


@pytest.fixture
def pull_request(project, tmp_path):
    """Its event. The project is what actions/checkout gives: its merge, with no history."""
    origin = Project(tmp_path / "origin")
    origin.git("init", "--initial-branch", "main")
    origin.add_example()
    origin.write("decay.c", KERNEL)
    origin.write("verify_decay.yaml", json.dumps({"checks": [DECAY]}))
    origin.write(".gitignore", "/decay")
    origin.commit()
    origin.git("checkout", "-b", "work")
    origin.edit("decay.c", "0.5", "0.5005")
    origin.break_damping()
    origin.commit()
    origin.edit(SPEC, "order=2", "order=1.9")
    origin.commit()
    origin.git("checkout", "-b", "merge", "main")
    origin.git("merge", "--no-ff", "--no-edit", "work")
    succeeds(project.git("clone", "--depth=1", origin.folder.as_uri(), "."))
    base, head = origin.git("rev-parse", "main", "work").stdout.split()
    return {"number": 1, "base": {"sha": base, "ref": "main"}, "head": {"sha": head, "ref": "work"}}


def test_the_action_on_a_pull_request_annotates_the_solver_s_line(project, act, pull_request):
    """With a python-version too, as the job has no Python."""
    inputs = {"python_version": "3.11", "html_report": ""}
    done, events, outputs = act(Path("/nowhere/python"), pull_request, **inputs)
    assert (done.returncode, outputs["severity"]) == (1, "HIGH")
    errors = [event["kvPairs"] for event in events if event.get("command") == "error"]
    solver = ("damped_oscillator.py", str(project.line_of("damped_oscillator.py", "0.44")))
    assert [(error["file"], error["line"]) for error in errors[:2]] == [solver, ("decay.c", "5")]
    assert {error["file"] for error in errors[2:]} == {SPEC}
    assert any("5 newly failing, 3 weakened" in event.get("content", "") for event in events)


@pytest.fixture
def job(project, pull_request, monkeypatch):
    """Set what the Action's script is given, with an event of some name."""

    def started(name="pull_request", payload=pull_request, **inputs):
        event = project.write("../event.json", json.dumps({name: payload}))
        monkeypatch.chdir(project.folder)
        given = {"WEAKENING_LABEL": "allow-weakening"} | {k.upper(): x for k, x in inputs.items()}
        variables = {f"PHYSVERIFY_{key}": value for key, value in given.items()}
        variables |= {"GITHUB_EVENT_PATH": event, "GITHUB_EVENT_NAME": name, "GITHUB_JOB": "gate"}
        variables |= {"GITHUB_WORKSPACE": project.folder, "GIT_CONFIG_GLOBAL": os.devnull}
        for key, value in variables.items():
            monkeypatch.setenv(key, str(value))

    return started


@pytest.mark.parametrize(
    "case", ["merge", "head", "branch", "label", "queue", "allowed in a queue"]
)
def test_the_action_finds_the_base(project, pull_request, job, case):
    base = pull_request["base"]["sha"]
    if case == "head":
        project.git("fetch", "--depth=1", "origin", "work")
        project.git("checkout", "FETCH_HEAD")
    elif case == "allowed in a queue":
        project.git("commit", "--allow-empty", "--message", "A new flux [allow-weakening]")
        project.git("push", "origin", "HEAD:refs/heads/queue")
    pull_request["labels"] = [{"name": "Allow-Weakening" if case == "label" else "bug"}]
    if case == "branch":
        job("push", against="origin/main")
    else:
        job(*(("merge_group", {"base_sha": base}) if "queue" in case else ()))
    is_allowed = case in ("label", "allowed in a queue")
    assert action._review_flags() == [f"--against={base}", *["--allow-weakening"] * is_allowed]
    assert project.git("merge-base", base, "HEAD").stdout.strip() == base


def test_a_comparison_that_is_due_and_cannot_be_made_closes_the_gate(project, job, capsys):
    project.git("remote", "remove", "origin")
    job()
    assert action.main() == 2
    assert "git says: fatal: 'origin' does not appear" in capsys.readouterr().out


def test_against_none_overrides_the_configuration(project, job):
    job("push")
    assert action._review_flags() == []
    job(against="none")
    project.write("pyproject.toml", '[tool.physverify]\nagainst = "nowhere"')
    assert project.run().code == 2 and project.run(*action._review_flags()).code == 1


@pytest.mark.skipif(
    os.name != "posix" or os.getuid() != 0, reason="needs root, to give a folder away"
)
def test_a_checkout_of_another_user_is_compared(project, pull_request, job, tmp_path):
    job()
    succeeds(project.call("chown", "-R", "4321", "."))
    with pytest.raises(action.SetupError, match="dubious ownership"):
        action._review_flags()
    action._trust_the_workspace(tmp_path)
    run = project.run(*action._review_flags(), GIT_CONFIG_GLOBAL=os.environ["GIT_CONFIG_GLOBAL"])
    assert run.code == 1 and "3 weakened" in run.out


@pytest.mark.parametrize(
    ("name", "total", "artifact"),
    [("physverify-report", "1", ""), ("physverify-report", "3", "-gate-2"), ("own", "3", "")],
)
def test_each_job_of_a_matrix_has_its_own_artifact(job, name, total, artifact):
    job(html_report=name, job_index="2", job_total=total)
    assert action._artifact() == name + artifact


def test_a_python_that_the_action_sets_up_finds_its_library(project):
    python = project.write("cache/bin/python", '#!/bin/sh\necho "$LD_LIBRARY_PATH"')
    python.chmod(0o755)
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][1]["run"]
    given = {"PHYSVERIFY_PYTHON": str(python), "RUNNER_OS": "Linux", "LD_LIBRARY_PATH": "/own"}
    assert (
        project.call("bash", "-c", script, **given).stdout == f"{project.folder}/cache/lib:/own\n"
    )


def test_a_backslash_is_part_of_a_path_on_windows(job, monkeypatch):
    job(specs=r'sim\verify_a.py "my runs\b" #c')
    with monkeypatch.context() as patch:
        patch.setattr(os, "name", "nt")
        words = action._words("specs")
    assert words == [r"sim\verify_a.py", r"my runs\b", "#c"]
