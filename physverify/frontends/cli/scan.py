"""`physverify scan`: a first result with no spec."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import click

from ...core.report import Report
from .output import Output, report_options
from .shared_flags import fail_on_option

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
    from ...inputs import source_code
    from ...runner.runner import usable_cores
    from ...tools.scan import scanner
    from ...tools.scan.files import find_sources
    from ..in_process import under_policy

    def check() -> Report:
        files, trouble = find_sources(paths, tuple(source_code.LANGUAGES))
        report = scanner.scan(files, min(usable_cores(), _MOST_JOBS))
        report.results += trouble
        report.specs = tuple(paths)
        return report

    return under_policy(options, check)
