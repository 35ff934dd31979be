"""Run acceptance.py under wine, with Python and GCC for Windows.

    python tests/platforms/wine.py FOLDER [PYTEST ARGUMENT]...

It needs wine, micromamba, git and unshare. FOLDER keeps what is installed, 2 GB, for the next run.
"""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import threading
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PYTHON = "3.12"  # the first in which os.path.exists does without os.stat
# wine 8 lacks functions that numpy 2 calls, and pip goes by the host for what Windows needs too.
PACKAGES = ["numpy<2", "scipy", "scikit-fem", "pytest", "colorama"]
OFFLINE = "--offline"


def call(*words: object, output: int | None = None) -> None:
    subprocess.run(list(map(str, words)), check=True, stdin=DEVNULL, stdout=output, stderr=output)


def on_windows(path: Path) -> str:
    return f"Z:{path}".replace("/", "\\")


def download(folder: Path) -> None:
    python, create = folder / "python", ["micromamba", "create", "--yes", "--quiet"]
    create += ["--platform", "win-64", "--override-channels", "--channel", "conda-forge"]
    if not (folder / "tools/Library").exists():
        call(*create, "--prefix", folder / "tools", "m2w64-toolchain")
    if not (python / "Lib/site-packages/pytest").exists():
        call(*create, "--prefix", python, f"python={PYTHON}")
        shutil.rmtree(python / "lib", ignore_errors=True)  # which wine takes for Lib
        (python / "DLLs/_wmi.pyd").unlink()  # wine 8 lacks a call of it
        ours = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile"]
        pip += ["--no-warn-conflicts", "--only-binary", ":all:", "--platform", "win_amd64"]
        pip += ["--python-version", PYTHON, "--target", python / "Lib/site-packages"]
        call(*pip, *ours["dependencies"], *PACKAGES)


@contextlib.contextmanager
def wine_running(folder: Path) -> Iterator[None]:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.update(WINEPREFIX=str(folder / "prefix"), WINEDEBUG="-all")
    os.environ["WINEDLLOVERRIDES"] = "mscoree,mshtml,winedbg.exe="
    if not (folder / "prefix").exists():
        call("wineboot", "--init")
        call("wine", "winecfg", "-v", "win10")
        overrides = r"HKCU\Software\Wine\AppDefaults\python.exe\DllOverrides"
        call("wine", "reg", "add", overrides, "/v", "ucrtbase", "/d", "native,builtin", "/f")
        call("wineserver", "--wait")
    call("wineserver", "--persistent")
    try:
        # The first program starts wine's services, which would hold our output open.
        call("wine", "cmd", "/c", "exit", output=DEVNULL)
        yield
    finally:
        call("wineserver", "--kill")


def install(folder: Path) -> Path:
    """Make a virtual environment with this checkout, activate it, and give its Python."""
    venv, tools = folder / "venv", folder / "tools/Library/mingw-w64/bin"
    searched = [venv / "Scripts", tools, folder / "python/Library/bin"]
    os.environ["WINEPATH"] = ";".join(map(on_windows, searched))
    if not venv.exists():
        options = ["--without-pip", "--system-site-packages", on_windows(venv)]
        call("wine", folder / "python/python.exe", "-m", "venv", *options, output=PIPE)
        shutil.copy(tools / "mingw32-make.exe", tools / "make.exe")
        shutil.copy(tools / "gcc.exe", tools / "cc.exe")
        source, program = on_windows(HERE / "git_relay.c"), on_windows(tools / "git.exe")
        call("wine", tools / "gcc.exe", "-std=gnu99", "-o", program, source)
    lacking = "import _winapi; vars(_winapi).pop('CopyFile2', None)  # which wine 8 lacks\n"
    (folder / "python/Lib/site-packages/wine.pth").write_text(lacking)
    # A copy, so that edits of the checkout cannot reach a run that is under way.
    shutil.rmtree(package := venv / "Lib/site-packages/physverify", ignore_errors=True)
    shutil.copytree(ROOT / "physverify", package)
    for name in ("cards", "equations", "examples"):
        shutil.copytree(ROOT / name, package / "bundled" / name)
    return venv / "Scripts/python.exe"


def relay_git(relay: Path, drives: Path) -> None:
    """Answer each call of git_relay.c, for as long as we run."""

    def on_host(word: str) -> str:
        if not (found := re.fullmatch(r"(--\w+=)?([A-Za-z]:)([\\/].*)", word)):
            return word
        drive = str((drives / found[2].lower()).resolve()).rstrip("/")
        return (found[1] or "") + drive + found[3].replace("\\", "/")

    while True:
        time.sleep(0.005)
        for request in relay.glob("*.request"):
            folder, index, *words = map(on_host, request.read_text().split("\0"))
            request.unlink()
            done = subprocess.run(
                ["git", *words],
                cwd=folder,
                env=os.environ | ({"GIT_INDEX_FILE": index} if index else {}),
                input=request.with_suffix(".in").read_bytes(),
                capture_output=True,
            )
            drive = b"Z:" if "rev-parse" in words and done.stdout.startswith(b"/") else b""
            request.with_suffix(".out").write_bytes(drive + done.stdout)
            request.with_suffix(".err").write_bytes(done.stderr)
            (draft := request.with_suffix(".draft")).write_bytes(bytes([done.returncode]))
            draft.rename(request.with_suffix(".code"))


def run(folder: Path, arguments: list[str]) -> int:
    shutil.rmtree(relay := folder / "relay", ignore_errors=True)
    relay.mkdir()
    os.environ["RELAY_FOLDER"] = on_windows(relay)
    drives = folder / "prefix/dosdevices"
    threading.Thread(target=relay_git, args=(relay, drives), daemon=True).start()
    with wine_running(folder):
        # The projects are on Z: and the temporary folder on C:, apart as on GitHub's runners.
        options = ["--basetemp", on_windows(folder / "projects"), "-p", "no:cacheprovider"]
        options += ["-o", "addopts=", on_windows(HERE / "acceptance.py"), *arguments]
        pytest = ["wine", str(install(folder)), "-P", "-m", "pytest", *options]
        # Python under wine refuses a file or a terminal of the host as its output.
        with subprocess.Popen(pytest, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT) as process:
            while data := process.stdout.read1():
                os.write(1, data)
        return process.returncode


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] in ("-h", "--help"):
        sys.exit(__doc__)
    if sys.argv[1] == OFFLINE:
        sys.exit(run(Path(sys.argv[2]).resolve(), sys.argv[3:]))
    download(Path(sys.argv[1]).resolve())
    # wine gets a network of its own, with nothing on it.
    unshare = ["unshare", "--net", *(["--map-current-user"] if os.getuid() else [])]
    os.execvp("unshare", [*unshare, sys.executable, __file__, OFFLINE, *sys.argv[1:]])
