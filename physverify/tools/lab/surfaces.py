"""What a patch does to the exported names and signatures of the files that it changes."""

import os
import re
from collections.abc import Sequence

from ...checks import Result
from ...core.phrases import counted, listed
from ...core.reasons import result_for
from ...kinds.experiments.terms import Abstain
from . import python_exports, script_exports
from .exports import Export

_SOURCES = (".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")
_TESTS = re.compile(r"(^|/)(tests?/|test_|verify_|conftest\.)|[._](test|spec)\.\w+$")
_PRIVATE = re.compile(r"(^|/)_(?!_init__)[^/]*\.py$")


def compared(files: Sequence[str], old_root: str, new_root: str) -> Result:
    sources = [file for file in files if file.endswith(_SOURCES) and not _TESTS.search(file)]
    # A private module shows only through its package.
    public = dict.fromkeys(_PRIVATE.sub(r"\1__init__.py", file) for file in sources)
    broken, added, count = [], [], 0
    for file in public:
        try:
            old, new = (_exports(root, file) for root in (old_root, new_root))
        except Abstain as why:
            return result_for(why.reason, f"the exports of {file} are unknown: {why}", why.advice)
        if file.endswith(".py") and old.keys() - new.keys():  # it may have moved, and be imported
            new = python_exports.read(new_root, file, old.keys() - new.keys()) | new
        count += len(old)
        added += [f"{file}:{name}" for name in new if name not in old]
        for name, was in old.items():
            if name not in new:
                broken.append(f"{file} no longer has `{was.text}`")
            elif not was.is_served_by(new[name]):
                broken.append(f"in {file}, `{was.text}` is now `{new[name].text}`")
    lines = broken or [f"{counted(count, 'export')} of {counted(len(public), 'file')} kept"]
    if added:
        lines.append(f"new: {listed(added)}")
    if others := [file for file in files if file not in sources]:
        lines.append(f"not compared, as tests or of another kind: {listed(others)}")
    reason = "surface-changed" if broken else "surface-kept"
    return result_for(reason, "\n".join(lines), evidence={"broken": broken, "new": added})


def _exports(root: str, file: str) -> dict[str, Export]:
    if not os.path.isfile(path := os.path.join(root, file)):
        return {}
    return python_exports.read(root, file) if file.endswith(".py") else script_exports.read(path)
