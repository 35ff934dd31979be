"""Imported as `physverify` by the project's interpreter; replaces itself with the real package.

The folder that holds the package cannot go on `sys.path` instead: it has our numpy in it too.
"""

import os
import sys
from importlib.util import module_from_spec, spec_from_file_location

_package = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_spec = spec_from_file_location("physverify", os.path.join(_package, "__init__.py"))
assert _spec is not None and _spec.loader is not None
sys.modules["physverify"] = module_from_spec(_spec)
_spec.loader.exec_module(sys.modules["physverify"])
