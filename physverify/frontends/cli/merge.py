"""`physverify merge`: one verdict from shards."""

import os
from typing import Any

import click

from ...core.report import Report
from .output import Output, report_options


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="JSON...")
@report_options
def merge(files: tuple[str, ...], **options: Any) -> None:
    """Give one verdict on the JSON reports of `run --shard K/N`.

    A shard that is missing, repeated or of another run closes the gate.

    Exit status: 0, the gate is open; 1, it is closed; 2, something could not be checked.
    """

    def joined() -> Report:
        from ...reports.merge import merged
        from ...runner.paths import shortened
        from ...runner.settings import repository_root

        report, root = merged(files), repository_root()
        report.folder = shortened(os.curdir, root, root)
        return report

    Output(options, files).conclude("merge", joined)
