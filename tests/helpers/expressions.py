"""What the tests of the experiments share."""

import shutil

import pytest

from physverify.kinds.experiments import javascript_grammar as javascript
from physverify.kinds.experiments import python_grammar as python

GRAMMARS = {"python": python, "javascript": javascript}

SMALL = {"a": [-3, 3], "b": [-2, 2], "p": "bool"}

needs_tsc = pytest.mark.skipif(not shutil.which("tsc"), reason="needs tsc; .ci/run installs it")
