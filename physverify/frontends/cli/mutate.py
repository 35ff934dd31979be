"""`physverify mutate`: how much the specs notice."""

from typing import Any

import click

from ...core.report import Report
from .output import Output, progress_line, report_options
from .shared_flags import cards_option, fail_on_option, running_options, select_option

_POLICY = ("specs", "fail_on", "timeout", "jobs", "python", "cards", "min_score")


@click.command()
@click.argument("specs", nargs=-1, metavar="[SPEC]...")
@click.option(
    "--target",
    "targets",
    multiple=True,
    metavar="FILE",
    help="A file or a folder to break; or FILE:FIRST-LAST, or FILE:FUNCTION.  "
    "[default: the code that the specs run]",
)
@click.option("--min-score", metavar="SHARE", help="Close the gate below this, such as 0.8 or 80%.")
@click.option(
    "--limit", type=click.IntRange(1), metavar="N", help="Try a seeded sample of N mutants."
)
@select_option
@fail_on_option
@running_options
@cards_option
@report_options
def mutate(
    targets: tuple[str, ...], select: tuple[str, ...], limit: int | None, **options: Any
) -> None:
    """Break a solver on purpose, in copies, and show what each SPEC lets through.

    It may be in Python, or in C, C++ or Fortran if the spec has a build. The score is the share
    of mutants that fail a check, of those that compile and do not crash.

    Exit status: 0, the score is high enough; 1, it is not; 2, it could not be measured.
    """

    def scored() -> Report:
        from ...runner import settings
        from ...tools.mutate.campaign import campaign

        with progress_line() as on_progress:
            loaded = settings.load({key: options[key] for key in _POLICY})
            return campaign(loaded, select, targets, limit, on_progress)

    Output(options).conclude("mutate", scored)
