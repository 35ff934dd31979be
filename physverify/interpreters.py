"""Start one of our modules in a new interpreter: our own, or the project's."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

# An old Python must be able to parse this, to say that it is too old.
_BOOTSTRAP = """
import sys
if sys.version_info < (3, 11):
    sys.exit("physverify needs Python 3.11 or newer, and this is " + sys.version.split()[0])
sys.path[:] = [entry for entry in sys.path if entry]
import importlib, json
beacon, path, module, arguments = json.loads(sys.argv[1])
sys.path[:] = [beacon] + (path or sys.path)
importlib.import_module(module).start(*arguments)
"""
_OUR_PATH = [entry for entry in sys.path if entry]  # as it is before a spec adds its folder


def command_for(python: str | None, module: str, arguments: list[Any]) -> list[str]:
    """The command that calls `module.start(*arguments)`. With no `python`, it runs under ours."""
    beacon = os.path.join(os.path.dirname(__file__), "running", "beacon")
    task = [beacon, None if python else _OUR_PATH, module, arguments]
    return [python or sys.executable, "-c", _BOOTSTRAP, json.dumps(task)]
