"""`physverify scan`: a first result with no spec."""

from typing import Any

import click

from ...core.report import Report
from ..in_process import under_policy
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
    there and in C, C++, Fortran and Julia. Lists the solvers that a spec could call as they are.

    Exit status: 0, nothing was found, or only a slip under a millionth; 1, something was; 2, a
    PATH does not exist.
    """
    named = paths or (".",)

    def check() -> Report:
        from ...inputs import source_code
        from ...runner.lanes import usable_cores
        from ...tools.scan import scanner
        from ...tools.scan.files import find_sources

        files, trouble = find_sources(named, tuple(source_code.LANGUAGES))
        report = scanner.scan(files, min(usable_cores(), _MOST_JOBS))
        report.results += trouble
        report.specs = named
        return report

    Output(options, paths).conclude("scan", lambda: under_policy(options, check))
