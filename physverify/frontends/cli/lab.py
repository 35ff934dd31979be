"""`physverify lab`: whether a proposed patch holds."""

from typing import Any

import click

from ...core.report import Report
from .output import Output, progress_line, report_options
from .shared_flags import running_options


@click.command()
@click.argument("proposal")
@click.option(
    "--critics",
    metavar="COMMAND",
    help="Ask a model for opinions, by a command that takes a prompt on standard input.",
)
@running_options
@report_options
def lab(proposal: str, **options: Any) -> None:
    """Try the patch in PROPOSAL, a YAML file, in copies of the project.

    With and without the patch, it runs the proposal's commands and the project's specs. It
    compares those and the exported names, and runs the proposal's experiments.

    Exit status: 0, verified; 1, refuted or not verified; 2, refused.
    """

    def judged() -> Report:
        from ...tools.lab.verdict import tried

        flags = {key: options[key] for key in ("timeout", "jobs", "python", "critics")}
        with progress_line() as on_progress:
            return tried(proposal, flags, on_progress)

    Output(options, [proposal]).conclude("proposal", judged)
