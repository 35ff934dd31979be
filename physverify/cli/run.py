"""`physverify run`: the gate."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import click

from ..checks import ERROR, InputError
from ..clock import DEFAULT_TIMEOUT
from ..report import INTERNAL_ERROR, Report, could_not_check
from ..reports import text
from .output import Output, progress_line, report_options

_POLICY = ("specs", "fail_on", "strict", "timeout", "jobs", "python", "functional")
_INTERRUPTED = 130  # as a shell reports Ctrl-C


@click.command()
@click.argument("specs", nargs=-1, metavar="[SPEC]...")
@click.option(
    "-k", "select", multiple=True, metavar="TEXT", help="Only checks with TEXT in their id."
)
@click.option("--list", "list_only", is_flag=True, help="Show the checks' ids, and run none.")
@click.option(
    "--fail-on",
    metavar="low|medium|high",
    help="The severity that closes the gate.  [default: medium]",
)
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
@report_options
def run(select: tuple[str, ...], list_only: bool, **options: Any) -> None:
    """Run the checks in each SPEC: a file, a folder or a glob.

    With none, run the specs under [tool.physverify] in pyproject.toml, or else every
    verify_*.py in the project.

    Exit status: 0, the gate is open; 1, it is closed; 2, something could not be checked.
    """
    from ..running.runner import report_of

    output = Output(options)
    if list_only and output.files:
        raise click.UsageError("--list runs nothing, so it writes no report")
    flags = {key: options[key] for key in _POLICY}
    try:
        report = _list(flags, select, output) if list_only else _run(flags, select)
    except InputError as problem:
        report = report_of([could_not_check("settings", str(problem), problem.location)])
    except KeyboardInterrupt:
        click.echo("physverify: interrupted; no report was written.", err=True)
        sys.exit(_INTERRUPTED)
    except Exception as problem:
        report = _our_fault(problem)
    try:
        output.deliver(report)
    except Exception as problem:
        report = _our_fault(problem)
        output.deliver(report)
    sys.exit(report.exit_code)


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


def _our_fault(problem: Exception) -> Report:
    import traceback

    message = f"physverify itself failed: {type(problem).__name__}: {problem}"
    result = could_not_check("physverify", message, reason=INTERNAL_ERROR)
    result.advice = "This says nothing about your solver. Please report it, with the output below."
    result.output = "".join(traceback.format_exception(problem))
    return Report([result])
