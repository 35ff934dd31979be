"""`physverify run`: the gate."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import click

from ...checks import ERROR
from ...core.job_options import DEFAULT_BUILD_TIMEOUT, DEFAULT_SEARCH_TIMEOUT
from ...core.report import Report
from ...reports import text
from .output import Output, progress_line, report_options
from .shared_flags import (
    cached_option,
    cards_option,
    fail_on_option,
    running_options,
    select_option,
)

_POLICY = ("specs", "fail_on", "strict", "timeout", "jobs", "python", "functional", "cards")
_MANNER = ("search_timeout", "build_timeout", "cached", "shard", "dask")
_REVIEW = ("against", "only_new", "bisect_timeout")


@click.command()
@click.argument("specs", nargs=-1, metavar="[SPEC]...")
@select_option
@click.option("--list", "list_only", is_flag=True, help="Show the checks' ids, and run none.")
@fail_on_option
@click.option("--strict/--no-strict", default=None, help="A skipped check closes the gate.")
@running_options
@click.option(
    "--search-timeout",
    metavar="SECONDS",
    help=f"Time to find a failure's cause; 0 for none.  [default: {DEFAULT_SEARCH_TIMEOUT:g}]",
)
@click.option(
    "--build-timeout",
    metavar="SECONDS",
    help=f"Time limit for each build.  [default: {DEFAULT_BUILD_TIMEOUT:g}]",
)
@click.option(
    "--functional",
    multiple=True,
    metavar="FILE",
    help="JUnit XML from your own tests; a failure there closes the gate too.",
)
@cached_option("off")
@click.option("--shard", metavar="K/N", help="Run the Kth of N shares of the specs; see merge.")
@click.option("--dask", metavar="ADDRESS", help="Run the specs on this Dask scheduler's workers.")
@click.option("--against", metavar="REF", help="Compare with the merge base of REF and HEAD.")
@click.option("--no-against", is_flag=True, help="Compare with nothing, whatever is configured.")
@click.option(
    "--only-new/--no-only-new", default=None, help="Let what already failed on the base through."
)
@click.option(
    "--allow-weakening", is_flag=True, help="Let deleted and weakened checks through, listed."
)
@click.option(
    "--bisect-timeout",
    metavar="SECONDS",
    help="Time to find the lines that broke checks; 0 for none.  [default: 120, and ten builds]",
)
@cards_option
@report_options
def run(select: tuple[str, ...], list_only: bool, allow_weakening: bool, **options: Any) -> None:
    """Run the checks in each SPEC: a file, a folder or a glob.

    With none, run the specs under [tool.physverify] in pyproject.toml, or else every
    verify_*.py and verify_*.yaml in the project.

    Exit status: 0, the gate is open; 1, it is closed; 2, something could not be checked.
    """
    output = Output(options, options["functional"])
    if list_only and output.files:
        raise click.UsageError("--list runs nothing, so it writes no report")
    flags = {key: options[key] for key in (*_POLICY, *_MANNER, *_REVIEW)}
    if list_only:
        output.conclude("settings", lambda: _list(flags, select, output))
    output.conclude("settings", lambda: _run(flags, select, allow_weakening, options["no_against"]))


def _run(
    flags: Mapping[str, Any], select: Sequence[str], allow_weakening: bool, is_alone: bool
) -> Report:
    from ...runner import runner, settings

    with progress_line() as on_progress:
        if not (loaded := settings.load(flags)).against or is_alone:
            report = runner.run(loaded, select, on_progress)
        else:
            from ...tools.review.against import review

            report = review(flags, select, on_progress, allow_weakening=allow_weakening)
    report.select = select
    return report


def _list(flags: Mapping[str, Any], select: Sequence[str], output: Output) -> Report:
    """Exits once the checks are listed, unless there is trouble to report."""
    from ...runner import runner, settings

    runs, trouble = runner.run_specs(settings.load(flags), select, None, list_only=True)
    listed = [planned.id for spec_run in runs for planned in spec_run.plan]
    output.show("".join(f"{text.one_line(check_id)}\n" for check_id in listed))
    if listed and not any(result.status == ERROR for result in trouble.results):
        sys.exit(0)
    return trouble
