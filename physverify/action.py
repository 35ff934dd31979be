"""The steps of the GitHub Action, run as a script by the job's own Python.

Inputs arrive in the environment and leave as arguments, so no shell ever reads one. The job's
environment is only read: physverify goes into a virtual environment of its own.
"""

from __future__ import annotations

import contextlib
import html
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
    "the base is not in the checkout, and could not be fetched, so a deleted or weakened check "
    "would go unnoticed. Give actions/checkout `fetch-depth: 0`, or set `against: none`"
)
_ARTIFACT = "physverify-report"
# The packages that physverify itself uses if they are there, by the module that each gives.
_EXTRAS = {"h5py": "h5py", "netCDF4": "netCDF4", "yt": "yt", "z3": "z3-solver"}
_FIND_MODULES = "import importlib.util as u, sys; print(*filter(u.find_spec, sys.argv[1:]))"


class GitFailure(Exception):
    """The message is what git printed."""


class SetupError(Exception):
    pass


def main() -> int:
    work = Path(tempfile.mkdtemp(prefix="physverify-", dir=os.environ.get("RUNNER_TEMP")))
    try:
        return _gate(work)
    except (SetupError, OSError) as problem:
        message = " ".join(str(problem).split()).replace("%", "%25")
        print(f"::error title=physverify::{message}")
        quoted = html.escape(str(problem))
        _append("GITHUB_STEP_SUMMARY", f"\n## physverify could not start\n\n<pre>{quoted}</pre>\n")
        _append("GITHUB_OUTPUT", "severity=HIGH\n")
        return 2


def _gate(work: Path) -> int:
    if sys.version_info[:2] < (3, 11):  # noqa: UP036  (this is the job's Python, of any age)
        raise SetupError("the job's Python is older than 3.11; set the python-version input")
    specs, install, functional, extra = map(
        _words, ("specs", "install", "functional", "extra-args")
    )
    os.chdir(_input("working-directory") or ".")
    _trust_the_workspace(work)
    review = _review_flags()
    project = _project_python(work, install)
    tool = _install_physverify(work, project)
    folders = [os.path.dirname(each) for each in (project, sys.executable)]
    os.environ["PATH"] = os.pathsep.join([*dict.fromkeys(folders), os.environ.get("PATH", "")])

    reports = work / "reports"
    reports.mkdir()
    command = [tool, "-I", "-m", "physverify", "run", "--python", project]
    command += [f"--{name}={reports / file}" for name, file in _REPORTS.items()]
    command += [f"--functional={path}" for path in functional]
    command += [f"--fail-on={_input('fail-on')}"] if _input("fail-on") else []
    command += review
    last = ["--no-cached", "--", *specs]  # a cache could have come with the checkout
    exit_code = subprocess.run([*command, *extra, *last], check=False).returncode

    outputs = {name: reports / file for name, file in _REPORTS.items()}
    if not all(path.is_file() and path.stat().st_size for path in outputs.values()):
        raise SetupError("physverify wrote no reports; extra-args may not list or redirect them")
    report = json.loads(outputs["json"].read_bytes())
    values = {
        **outputs,
        "reports": reports,
        "artifact": _artifact(),
        "severity": report["severity"],
        "score": report["score"],
    }
    _append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in values.items()))
    _append("GITHUB_STEP_SUMMARY", outputs["markdown"].read_text("utf-8"))
    return exit_code


def _artifact() -> str:
    """Name the reports. The jobs of a matrix each need a name of their own."""
    name = " ".join(_input("html-report").split())
    is_shared = name == _ARTIFACT and _input("job-total") not in ("", "1")
    return f"{name}-{os.getenv('GITHUB_JOB')}-{_input('job-index')}" if is_shared else name


def _trust_the_workspace(work: Path) -> None:
    """In a container the checkout belongs to another user, and git would refuse to read it.

    This goes in a global configuration of our own, as git before 2.38 takes it from no flag.
    Specs do not inherit it.
    """
    if not (workspace := os.getenv("GITHUB_WORKSPACE")):
        return
    usual = Path(os.getenv("XDG_CONFIG_HOME") or "~/.config", "git/config"), Path("~/.gitconfig")
    included = [Path(own)] if (own := os.getenv("GIT_CONFIG_GLOBAL")) else usual
    folders = [at for at, inner, files in os.walk(workspace) if ".git" in (*inner, *files)]
    lines = [
        "[include]",
        *(f"path = {json.dumps(each.as_posix(), ensure_ascii=False)}" for each in included),
        "[safe]",
        *(
            f"directory = {json.dumps(Path(each).resolve().as_posix(), ensure_ascii=False)}"
            for each in folders
        ),
    ]
    (file := work / "gitconfig").write_bytes(os.fsencode("\n".join(lines) + "\n"))
    os.environ["GIT_CONFIG_GLOBAL"] = str(file)


def _review_flags() -> list[str]:
    """On a pull request or in a merge queue, ask for the comparison with the base."""
    ref, request, group = _input("against"), _event("pull_request"), _event("merge_group")
    if ref.lower() in ("none", "false"):
        return ["--no-against"]
    if not ref and request is None and group is None:
        return []
    label, request = _input("weakening-label").lower(), request or {}
    try:
        base = _fetched(ref or (str(group.get("base_sha")) if group else _base_of(request)))
        is_allowed = label in (str(x.get("name")).lower() for x in request.get("labels") or ())
        if group:  # which has no labels; each of its pull requests has passed with its own
            is_allowed = f"[{label}]" in _git("log", "--format=%B", f"{base}..HEAD").lower()
    except GitFailure as problem:
        raise SetupError(f"{_NO_BASE}. git says: {problem}") from None
    flags = ["--allow-weakening"] * bool(label and is_allowed)
    return [f"--against={base}", *flags, *["--only-new"] * (_input("only-new").lower() == "true")]


def _event(name: str) -> dict[str, Any] | None:
    """Give the payload of the event that started the job, if it has that name."""
    path = os.environ.get("GITHUB_EVENT_PATH")
    if os.environ.get("GITHUB_EVENT_NAME") != name or not path:
        return None
    return json.loads(Path(path).read_bytes()).get(name) or {}


def _base_of(request: dict[str, Any]) -> str:
    """The checkout is a merge into the base as it is now, which the event's commit may not be."""
    header = _git("cat-file", "commit", "HEAD").partition("\n\n")[0].splitlines()
    parents = [line.split()[1] for line in header if line.startswith("parent ")]
    if len(parents) == 2 and parents[1] == request.get("head", {}).get("sha"):
        return parents[0]
    base = request.get("base", {})
    return str(base.get("sha") or base.get("ref") or "")


def _fetched(ref: str) -> str:
    """Give a name for the ref, once there is enough history for its merge base."""
    if not ref or ref.startswith("-"):
        raise SetupError(f"{ref!r} is no base to compare with; set the against input")
    head, is_shallow = _git("rev-parse", "HEAD"), _git("rev-parse", "--is-shallow-repository")
    wanted, name = [ref.removeprefix("origin/"), *[head] * (is_shallow == "true")], ref
    for depth in [["--depth=2"], ["--deepen=100"], ["--unshallow"]] if wanted[1:] else [[]]:
        with contextlib.suppress(GitFailure):
            _git("merge-base", name, "HEAD")
            return name
        _git("fetch", "--quiet", "--no-tags", *depth, "origin", *wanted)
        name = _git("rev-parse", "FETCH_HEAD")
    _git("merge-base", name, "HEAD")
    return name


def _git(*arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", *arguments],
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0"},
            capture_output=True,
            timeout=_FETCH_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as problem:
        raise GitFailure(str(problem)) from None
    if done.returncode:
        raise GitFailure(done.stderr.decode(errors="replace") or f"{arguments[0]} found nothing")
    return done.stdout.decode(errors="replace").strip()


def _install_physverify(work: Path, project: str) -> str:
    """Install from a copy, as pip leaves build output there, with the extras that the job has."""
    shutil.copytree(_SOURCE, work / "source", ignore=_NOT_SOURCE)
    python = _new_environment(work / "tool")
    found = subprocess.run([project, "-P", "-c", _FIND_MODULES, *_EXTRAS], capture_output=True)
    extras = [package for name, package in _EXTRAS.items() if name.encode() in found.stdout.split()]
    # The tool runs without PYTHONPATH, so pip must not count on the packages found there.
    _pip_install(python, [str(work / "source"), *extras], {**os.environ, "PYTHONPATH": ""})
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
        lexer = shlex.shlex(_input(name), posix=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        lexer.escape = "" if os.name == "nt" else "\\"  # there it parts the folders of a path
        return list(lexer)
    except ValueError as problem:
        raise SetupError(f"the {name} input cannot be split into words: {problem}") from None


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8") as stream:
            stream.write(text)


if __name__ == "__main__":
    sys.exit(main())
