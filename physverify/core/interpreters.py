"""Our own interpreter and the project's: start one of our modules in either."""

import contextlib
import gc
import json
import os
import sys
from importlib import import_module
from typing import Any

# An old Python must be able to parse this, to say that it is too old.
_BOOTSTRAP = """
import sys
if sys.version_info < (3, 11):
    sys.exit("physverify needs Python 3.11 or newer, and this is " + sys.version.split()[0])
sys.path[:] = [entry for entry in sys.path if entry]
import importlib, json
beacon, is_ours, ours, module, arguments = json.loads(sys.argv[1])
sys.path[:] = [beacon] + (ours["path"] if is_ours else sys.path)
importlib.import_module("physverify.core.interpreters").OURS.update(ours)
importlib.import_module(module).start(*arguments)
"""
# The interpreter that has our dependencies, and its path before any spec added to it.
OURS: dict[str, Any] = {"python": sys.executable, "path": [entry for entry in sys.path if entry]}


def may_fork() -> bool:
    """Say whether to fork. The system libraries of macOS do not survive that, nor does JAX."""
    return sys.platform == "linux" and hasattr(os, "fork") and "jax" not in sys.modules


def command_for(python: str | None, module: str, arguments: list[Any]) -> list[str]:
    """The command that calls `module.start(*arguments)`. With no `python`, it runs under ours."""
    beacon = os.path.join(os.path.dirname(__file__), "beacon")
    task = [beacon, python is None, OURS, module, arguments]
    return [python or OURS["python"], "-c", _BOOTSTRAP, json.dumps(task)]


def import_quickly(module: str) -> None:
    """If it is there. Imports leave no garbage, and after a fork each page searched is copied."""
    gc.disable()
    try:
        with contextlib.suppress(ImportError):
            import_module(module)
    finally:
        gc.freeze()
        gc.enable()


def import_ours(module: str) -> Any:
    """A dependency in pure Python, which the project's interpreter borrows if it has none."""
    path = sys.path[:]
    sys.path += OURS["path"]
    try:
        return import_module(module)
    finally:
        sys.path[:] = path
