"""`physverify run`: the gate."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import click

from ..checks import ERROR
from ..clock import DEFAULT_TIMEOUT
from ..report import Report
from ..reports import text
from .output import Output, progress_line, report_options
from .policy import cards_option, fail_on_option

_POLICY = ("specs", "fail_on", "strict", "timeout", "jobs", "python", "functional", "cards")


@click.command()
@click.argument("specs", nargs=-1, metavar="[SPEC]...")
@click.option(
    "-k", "select", multiple=True, metavar="TEXT", help="Only checks with TEXT in their id."
)
@click.option("--list", "list_only", is_flag=True, help="Show the checks' ids, and run none.")
@fail_on_option
@click.option("--strict/--no-strict", default=None, help="A skipped check closes the gate.")
@click.option(
    "--timeout",
    "--budget",
    "timeout",
    metavar="SECONDS",
    help=f"Time limit for each check.  [default: {DEFAULT_TIMEOUT:g}]",
)
@click.option("--jobs", "-j", metavar="N", help="Specs to run at once.  [default: one a core]")
@click.option("--python", metavar="PATH", help="Run the specs under this interpreter.")
@click.option(
    "--functional",
    multiple=True,
    metavar="FILE",
    help="JUnit XML from your own tests; a failure there closes the gate too.",
)
@cards_option
@report_options
def run(select: tuple[str, ...], list_only: bool, **options: Any) -> None:
    """Run the checks in each SPEC: a file, a folder or a glob.

    With none, run the specs under [tool.physverify] in pyproject.toml, or else every
    verify_*.py and verify_*.yaml in the project.

    Exit status: 0, the gate is open; 1, it is closed; 2, something could not be checked.
    """
    output = Output(options, options["functional"])
    if list_only and output.files:
        raise click.UsageError("--list runs nothing, so it writes no report")
    flags = {key: options[key] for key in _POLICY}
    output.conclude(
        "settings", lambda: _list(flags, select, output) if list_only else _run(flags, select)
    )


def _run(flags: Mapping[str, Any], select: Sequence[str]) -> Report:
    from ..running import runner, settings

    with progress_line() as on_progress:
        return runner.run(settings.load(flags), select, on_progress)


def _list(flags: Mapping[str, Any], select: Sequence[str], output: Output) -> Report:
    """Exits once the checks are listed, unless there is trouble to report."""
    from ..running import runner, settings

    listed, trouble = runner.list_checks(settings.load(flags), select)
    output.show("".join(f"{text.one_line(check_id)}\n" for check_id in listed))
    if listed and not any(result.status == ERROR for result in trouble.results):
        sys.exit(0)
    return trouble
