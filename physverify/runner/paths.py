"""Paths as reports show them."""

import os

from ..core.locations import Location
from ..core.report import Report
from .settings import repository_root


def with_short_paths(report: Report) -> Report:
    """Make a report's paths relative to the current folder, in place, and return it."""
    root = repository_root()
    for result in report.results:
        if result.location is not None:
            file, line = result.location
            result.location = Location(shortened(file, root, os.curdir), line)
        if result.solver is not None:
            result.solver = result.solver._replace(file=shortened(result.solver.file, root, "."))
    report.folder = shortened(os.curdir, root, root)
    return report


def shortened(path: str, root: str, start: str) -> str:
    """Make a path relative to `start` if it lies under `root`, and otherwise absolute."""
    folder, name = os.path.split(os.path.abspath(path))
    path = os.path.join(os.path.realpath(folder), name)
    inside = os.path.join(path, "").startswith(os.path.join(root, ""))
    return (os.path.relpath(path, start) if inside else path).replace(os.sep, "/")
