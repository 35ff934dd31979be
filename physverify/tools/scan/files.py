"""Find the source files that a scan reads."""

import os
from collections.abc import Sequence

from ...checks import Result
from ...core.report import could_not_check
from ...runner.discovery import walk


def find_sources(paths: Sequence[str], suffixes: tuple[str, ...]) -> tuple[list[str], list[Result]]:
    """List each file with one of those suffixes once, and a result for each unusable path."""
    found: dict[str, str] = {}
    trouble = []
    for path in paths:
        files = [path]
        if os.path.isdir(path):
            files = [os.path.join(top, name) for top, names in walk(path) for name in sorted(names)]
        elif not os.path.isfile(path):
            trouble.append(could_not_check(path, "there is no such file or folder; check the path"))
        elif not path.lower().endswith(suffixes):
            message = f"skipped, as only these are read: {' '.join(suffixes)}"
            trouble.append(could_not_check(path, message, reason="not-scanned"))
        for file in files:
            if file.lower().endswith(suffixes) and os.path.isfile(file):
                found.setdefault(os.path.realpath(file), os.path.normpath(file))
    return list(found.values()), trouble
