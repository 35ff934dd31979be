"""The steps of the GitHub Action, run as a script by the job's own Python.

Inputs arrive in the environment and leave as arguments, so no shell ever reads one. The job's
environment is only read: physverify goes into a virtual environment of its own.
"""

from __future__ import annotations

import json
import os
import shlex
import shutil
import site
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_SOURCE = Path(__file__).resolve().parent.parent
_NOT_SOURCE = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "tests")
_REPORTS = {
    "json": "report.json",
    "junit": "junit.xml",
    "markdown": "summary.md",
    "html": "report.html",
}
_FETCH_SECONDS = 600
_NO_BASE = (
    "The base is not in the checkout, and could not be fetched. So the new code alone was checked, "
    "and a deleted or weakened check goes unnoticed. Give actions/checkout `fetch-depth: 0`."
)


class SetupError(Exception):
    pass


def main() -> int:
    work = Path(tempfile.mkdtemp(prefix="physverify-", dir=os.environ.get("RUNNER_TEMP")))
    try:
        return _gate(work)
    except (SetupError, OSError) as problem:
        message = " ".join(str(problem).split()).replace("%", "%25")
        print(f"::error title=physverify::{message}")
        _append("GITHUB_STEP_SUMMARY", "\n## physverify could not start; see the log\n")
        _append("GITHUB_OUTPUT", "severity=HIGH\n")
        return 2


def _gate(work: Path) -> int:
    if sys.version_info[:2] < (3, 11):  # noqa: UP036  (this is the job's Python, of any age)
        raise SetupError("the job's Python is older than 3.11; set the python-version input")
    specs, install, functional, extra = map(
        _words, ("specs", "install", "functional", "extra-args")
    )
    os.chdir(_input("working-directory") or ".")
    tool = _install_physverify(work)
    project = _project_python(work, install)

    reports = work / "reports"
    reports.mkdir()
    command = [tool, "-I", "-m", "physverify", "run", "--python", project]
    command += [f"--{name}={reports / file}" for name, file in _REPORTS.items()]
    command += [f"--functional={path}" for path in functional]
    command += [f"--fail-on={_input('fail-on')}"] if _input("fail-on") else []
    command += _review_flags(reports / _REPORTS["markdown"])
    last = ["--no-cached", "--", *specs]  # a cache could have come with the checkout
    exit_code = subprocess.run([*command, *extra, *last], check=False).returncode

    outputs = {name: reports / file for name, file in _REPORTS.items()}
    if not all(path.is_file() and path.stat().st_size for path in outputs.values()):
        raise SetupError("physverify wrote no reports; extra-args may not list or redirect them")
    report = json.loads(outputs["json"].read_bytes())
    values = {
        **outputs,
        "reports": reports,
        "severity": report["severity"],
        "score": report["score"],
    }
    _append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in values.items()))
    _append("GITHUB_STEP_SUMMARY", outputs["markdown"].read_text("utf-8"))
    return exit_code


def _review_flags(summary: Path) -> list[str]:
    """On a pull request, the comparison with its base. Without the base, a notice instead."""
    ref, request = _input("against"), _pull_request()
    if ref.lower() in ("none", "false") or not (ref or request):
        return []
    labels = [str(label.get("name")).lower() for label in request.get("labels") or ()]
    flags = ["--allow-weakening"] * (_input("weakening-label").lower() in labels)
    flags += ["--only-new"] * (_input("only-new").lower() == "true")
    if base := _fetched(ref or _base_of(request)):
        return [f"--against={base}", *flags]
    print(f"::warning title=physverify could not compare with the base::{_NO_BASE}", flush=True)
    summary.write_text(f"\n> [!WARNING]\n> **No comparison with the base.** {_NO_BASE}\n", "utf-8")
    return []


def _pull_request() -> dict[str, Any]:
    path = os.environ.get("GITHUB_EVENT_PATH")
    if os.environ.get("GITHUB_EVENT_NAME") != "pull_request" or not path:
        return {}
    return json.loads(Path(path).read_bytes()).get("pull_request") or {"base": {}}


def _base_of(request: dict[str, Any]) -> str:
    """The checkout is a merge into the base as it is now, which the event's commit may not be."""
    header = (_git("cat-file", "commit", "HEAD") or "").partition("\n\n")[0].splitlines()
    parents = [line.split()[1] for line in header if line.startswith("parent ")]
    if len(parents) == 2 and parents[1] == request.get("head", {}).get("sha"):
        return parents[0]
    base = request.get("base", {})
    return str(base.get("sha") or base.get("ref") or "")


def _fetched(ref: str) -> str | None:
    """A name for the ref, with enough history for its merge base; None if that cannot be had."""
    if not ref or ref.startswith("-") or not (head := _git("rev-parse", "HEAD")):
        return None
    is_shallow = _git("rev-parse", "--is-shallow-repository") == "true"
    depths = [["--depth=2"], ["--deepen=100"], ["--unshallow"]] if is_shallow else [[]]
    name = ref
    while not _git("merge-base", name, "HEAD"):
        if not depths:
            return None
        wanted = [ref.removeprefix("origin/"), *[head] * is_shallow]
        fetched = _git("fetch", "--quiet", "--no-tags", *depths.pop(0), "origin", *wanted)
        if fetched is None or not (name := _git("rev-parse", "FETCH_HEAD") or ""):
            return None
    return name


def _git(*arguments: str) -> str | None:
    try:
        done = subprocess.run(
            ["git", *arguments],
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0"},
            capture_output=True,
            timeout=_FETCH_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout.decode(errors="replace").strip()


def _install_physverify(work: Path) -> str:
    """From a copy, as pip leaves build output in the folder that it installs from."""
    shutil.copytree(_SOURCE, work / "source", ignore=_NOT_SOURCE)
    python = _new_environment(work / "tool")
    # The tool runs without PYTHONPATH, so pip must not count on the packages found there.
    _pip_install(python, [str(work / "source")], {**os.environ, "PYTHONPATH": ""})
    return python


def _project_python(work: Path, install: list[str]) -> str:
    """The job's interpreter; or, if anything must be added, a layer that sees its packages."""
    if not install and find_spec("numpy") is not None:
        return sys.executable
    python = _new_environment(work / "project")
    folders = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    lines = (
        f"import site; site.addsitedir({path!a})\n" for path in folders + site.getsitepackages()
    )
    packages = next((work / "project").glob("[Ll]ib/**/site-packages"))
    (packages / "job.pth").write_text("".join(lines), "ascii")
    _pip_install(python, [*install, "numpy>=1.24"])
    return python


def _new_environment(folder: Path) -> str:
    """Without a pip of its own, which takes seconds to install, where the job's pip can serve."""
    without_pip = ["--without-pip"] if _job_pip_serves() else []
    _call([sys.executable, "-I", "-m", "venv", *without_pip, str(folder)], "create an environment")
    return str(folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))


def _pip_install(python: str, arguments: list[str], env: dict[str, str] | None = None) -> None:
    pip = (
        [sys.executable, "-m", "pip", "--python", python]
        if _job_pip_serves()
        else [python, "-m", "pip"]
    )
    options = ["--quiet", "--disable-pip-version-check"]
    _call([*pip, "install", *options, *arguments], f"install {shlex.join(arguments)}", env)


def _job_pip_serves() -> bool:
    """pip can install into another environment from version 22.3 on."""
    from importlib import metadata

    try:
        return int(metadata.version("pip").split(".")[0]) >= 23
    except metadata.PackageNotFoundError:
        return False


def _call(command: list[str], purpose: str, env: dict[str, str] | None = None) -> None:
    if subprocess.run(command, env=env, check=False).returncode:
        raise SetupError(f"could not {purpose}; the cause is in the log above")


def _input(name: str) -> str:
    return os.environ.get(f"PHYSVERIFY_{name.upper().replace('-', '_')}", "").strip()


def _words(name: str) -> list[str]:
    try:
        return shlex.split(_input(name))
    except ValueError as problem:
        raise SetupError(f"the {name} input cannot be split into words: {problem}") from None


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8") as stream:
            stream.write(text)


if __name__ == "__main__":
    sys.exit(main())
