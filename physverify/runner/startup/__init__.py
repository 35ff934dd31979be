"""Watch or redirect a worker, and each Python that it starts. It imports nothing else of ours."""

from __future__ import annotations

import json
import os
from importlib import import_module
from typing import Any


def install(module: str, task: dict[str, Any]) -> None:
    """Call `install(task)` of that module, here and in every Python that starts from here."""
    import_module(f".{module}", __name__).install(task, is_worker=True)
    folders = [os.path.join(os.path.dirname(__file__), "site"), os.environ.pop("PYTHONPATH", "")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
    os.environ["PHYSVERIFY_STARTUP"] = json.dumps([module, task])
