"""Python imports this by its name, as it starts. The modules beside it stand alone."""

import json
import os
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

_OLDEST = (3, 10)  # a spec may start any Python


def _start() -> None:
    task = json.loads(os.environ.get("PHYSVERIFY_STARTUP", "null"))
    module = task and sys.version_info[:2] >= _OLDEST and import_module(task[0])
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != here]
    hidden = PathFinder.find_spec(__name__)
    if hidden is not None and hidden.loader is not None:
        hidden.loader.exec_module(module_from_spec(hidden))
    if module:
        module.install(task[1])


if __name__ == "sitecustomize":
    _start()
