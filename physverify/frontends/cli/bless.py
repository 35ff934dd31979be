"""`physverify bless`: store baselines."""

from typing import Any

import click

from ...core.report import Report
from .output import Output, progress_line, report_options
from .shared_flags import cards_option, running_options, select_option

_POLICY = ("specs", "timeout", "jobs", "python", "cards")


@click.command()
@click.argument("specs", nargs=-1, metavar="[SPEC]...")
@select_option
@running_options
@cards_option
@report_options
def bless(select: tuple[str, ...], **options: Any) -> None:
    """Store what each entry gives today as its baseline, and say what changed.

    An entry that fails another claim is refused.

    Exit status: 0, all are stored; 1, some were refused; 2, something could not be run or written.
    """

    def blessed() -> Report:
        from ...runner import settings
        from ...tools import bless as tool

        with progress_line() as on_progress:
            loaded = settings.load({key: options[key] for key in _POLICY})
            return tool.bless(loaded, select, on_progress)

    Output(options).conclude("bless", blessed)
