"""A folder to put on PYTHONPATH, to watch or redirect each Python that a spec starts."""

from __future__ import annotations

import json
import os
from importlib import import_module
from typing import Any


def install(module: str, task: dict[str, Any]) -> None:
    """Call `install(task)` of that module, here and in every Python that starts from here."""
    import_module(f".{module}", __name__).install(task, is_worker=True)
    folders = [os.path.dirname(__file__), os.environ.pop("PYTHONPATH", "")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
    os.environ["PHYSVERIFY_STARTUP"] = json.dumps([module, task])
