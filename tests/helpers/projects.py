"""A temporary project that runs the real command, and what most tests need beside it."""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path
from typing import NamedTuple

import pytest

import physverify
from helpers import forked
from physverify.core.reasons import STATUS_OF

# Tests run side by side, and idle threads of linear algebra wait by spinning.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

ROOT = Path(__file__).resolve().parents[2]
PHYSVERIFY = [sys.executable, "-P", "-m", "physverify"]
STATUSES = "from physverify.checks import FAIL, INCONCLUSIVE, PASS\n"
TYPED = "typed by the user\n"
GIT_IDENTITY = ["-c", "user.name=test", "-c", "user.email=test@example.com"]


def environment(**extra):
    """Without what a CI service or a git hook around the tests would add."""
    outside = (
        "CLAUDE_",
        "GITHUB_",
        "GIT_",
        "RUNNER_",
        "NO_COLOR",
        "PYTHONUNBUFFERED",
        "PYTHONDONTWRITE",
    )
    return {**{k: v for k, v in os.environ.items() if not k.startswith(outside)}, **extra}


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"needs the outside test file ../shared/{name}")
    return path


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def block(language, page, index=0):
    """A fenced block of a page of the manual."""
    text = (ROOT / page).read_text("utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)[index]


def principle(**blocks):
    prose = {"principles": [], "conventions": [], "expectedLimits": [], "references": []}
    names = {"kind": "principle", "id": "own", "version": "1.0.0", "name": "Own", "formulaTeX": ""}
    return {**names, **prose, **blocks}


def hypothesis(**checks):
    names = {"kind": "hypothesis", "id": "idea", "version": "0.1.0", "name": "Idea"}
    prose = {"proposal": "", "proposedFormulaTeX": "", "origin": "llm", "references": []}
    return {**names, **prose, "checks": checks}


class Run(NamedTuple):
    code: int
    out: str
    err: str
    report: dict | None

    @property
    def checks(self):
        return self.report["checks"]

    @property
    def reasons(self):
        return [check["reason"] for check in self.checks]

    @property
    def findings(self):
        return [check for check in self.checks if check["family"] == "review"]

    @property
    def culprits(self):
        causes = (cause for check in self.checks for cause in check["diagnosis"])
        return {(cause["file"], cause["line"]) for cause in causes if cause["kind"] == "line"}

    @property
    def statuses(self):
        return [check["status"] for check in self.checks]


class Project:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def spec(self, *checks, name="verify_it.py", above=""):
        """A spec of expressions; each is a `Check(...)`, or a result to be wrapped in one."""
        items = [
            check if check.startswith("Check(") else f"Check('limit', 'c{index}', lambda: {check})"
            for index, check in enumerate(checks)
        ]
        body = "".join(f"        {item},\n" for item in items)
        source = f"{textwrap.dedent(above)}\ndef checks():\n    return [\n{body}    ]\n"
        # Importing every public name would double the time of a run.
        used = ", ".join(["Check", *(word for word in physverify.__all__ if word in source)])
        return self.write(name, f"from physverify import {used}\n{STATUSES}{source}")

    def add_example(self, folder="."):
        (self.folder / folder).mkdir(exist_ok=True)
        for source in (ROOT / "examples").glob("*.py"):
            shutil.copy(source, self.folder / folder)

    def add_equations(self, folder="."):
        """The example's solver, with its YAML spec alone."""
        for name in ("damped_oscillator.py", "verify_damped_oscillator.yaml"):
            self.write(f"{folder}/{name}", (ROOT / "examples" / name).read_text("utf-8"))

    def add_hanging_spec(self, name="verify_hang.py"):
        """Gives a function that waits for the check to start, and returns its process's id."""
        above = """
            import os, time
            def hang():
                with open("pid.new", "w") as file:
                    file.write(str(os.getpid()))
                os.rename("pid.new", "pid")
                time.sleep(600)
        """
        self.spec("hang()", name=name, above=above)
        return lambda: eventually((self.folder / "pid").exists) and int(self.read("pid"))

    def break_damping(self, folder="."):
        name = f"{folder}/damped_oscillator.py"
        self.write(name, self.read(name).replace("DAMPING = 0.4\n", "DAMPING = 0.44\n"))

    def line_of(self, name, text):
        return next(n for n, line in enumerate(self.read(name).split("\n"), 1) if text in line)

    def call(self, *command, cwd=".", typed=TYPED, **env):
        return subprocess.run(
            [str(word) for word in command],
            cwd=self.folder / cwd,
            env=environment(**env),
            input=typed,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )

    def git(self, *arguments, **env):
        return self.call("git", *GIT_IDENTITY, *arguments, **env)

    def commit(self):
        self.git("add", "--all")
        assert self.git("commit", "--message", "work").returncode == 0

    def edit(self, name, *changes):
        """Each change is an old text, then its new one."""
        text = self.read(name)
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        (self.folder / name).write_text(text, encoding="utf-8")

    def snapshot(self):
        """Every file, git's own among them, with its time."""
        files = (path for path in self.folder.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}

    def review(self, *arguments, **keywords):
        return self.run("--against", "HEAD", *arguments, **keywords)

    def run(self, *arguments, **keywords):
        return self.physverify(["run"], *arguments, **keywords)

    def physverify(self, command, *arguments, json_report=True, **keywords):
        file = self.folder.parent / "report.json"
        file.unlink(missing_ok=True)
        flags = ["--json", file] if json_report else []
        words = [str(word) for word in (*command, *flags, *arguments)]
        if keywords.keys() - {"cwd"} or sys.platform != "linux":  # a variable may act at start-up
            done = self.call(*PHYSVERIFY, *words, **keywords)
        else:
            folder = self.folder / keywords.get("cwd", ".")
            done = forked.run(words, folder, environment(), TYPED)
        assert "Traceback (most recent call last)" not in done.stderr
        report = json.loads(file.read_text("utf-8")) if file.exists() else None
        for check in report["checks"] if report else ():
            is_ours = check["reason"] != "reported-by-spec"
            assert not is_ours or STATUS_OF[check["reason"]] == check["status"]
        return Run(done.returncode, done.stdout, done.stderr, report)
