"""`physverify scan`: a first result with no spec."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import click

from ..report import Report
from .output import Output, report_options
from .policy import fail_on_option

_MOST_JOBS = 4  # each holds a syntax tree


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@fail_on_option
@report_options
def scan(paths: tuple[str, ...], **options: Any) -> None:
    """Read the code in each PATH for faults, and run none of it.

    Finds wrong Runge-Kutta tables, stencils and grid spacings in Python, and mistyped constants
    there and in C, C++, Fortran and Julia. Lists the functions that look like solvers.

    Exit status: 0, nothing was found; 1, something was; 2, a PATH does not exist.
    """
    Output(options, paths).conclude("scan", lambda: _scan(paths or (".",), options))


def _scan(paths: Sequence[str], options: Mapping[str, Any]) -> Report:
    from ..running.policy import under_policy
    from ..running.runner import usable_cores
    from ..scan import scanning, sources
    from ..scan.files import find_sources

    def check() -> Report:
        files, trouble = find_sources(paths, tuple(sources.LANGUAGES))
        report = scanning.scan(files, min(usable_cores(), _MOST_JOBS))
        report.results += trouble
        report.specs = tuple(paths)
        return report

    return under_policy(options, check)
