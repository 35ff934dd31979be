"""Python imports this by its name, as it starts. It loads the package above, and no more."""

import json
import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec

_OLDEST = (3, 10)  # a spec may start any Python
_PACKAGE = "physverify_startup"


def _start() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != here]
    hidden = PathFinder.find_spec(__name__)
    if hidden is not None and hidden.loader is not None:
        hidden.loader.exec_module(module_from_spec(hidden))
    task = json.loads(os.environ.get("PHYSVERIFY_STARTUP", "null"))
    if task and sys.version_info[:2] >= _OLDEST:
        package = ModuleSpec(_PACKAGE, None)
        package.submodule_search_locations = [os.path.dirname(here)]
        sys.modules[_PACKAGE] = module_from_spec(package)
        import_module(f"{_PACKAGE}.{task[0]}").install(task[1])


if __name__ == "sitecustomize":
    _start()
