"""The flags that several commands share with `[tool.physverify]`."""

from collections.abc import Callable

import click

from ...core.clock import DEFAULT_TIMEOUT
from .output import Command

fail_on_option = click.option(
    "--fail-on",
    metavar="low|medium|high",
    help="The severity that closes the gate.  [default: medium]",
)
cards_option = click.option(
    "--cards", multiple=True, metavar="DIR", help="A folder of your own cards, which win over ours."
)
select_option = click.option(
    "-k", "select", multiple=True, metavar="TEXT", help="Only checks with TEXT in their id."
)


def cached_option(default: str) -> Callable[[Command], Command]:
    words = f"Reuse a spec's results if nothing that it used has changed.  [default: {default}]"
    return click.option("--cached/--no-cached", default=None, help=words)


def running_options(command: Command) -> Command:
    timeout = f"Time limit for each check.  [default: {DEFAULT_TIMEOUT:g}]"
    for option in (
        click.option("--python", metavar="PATH", help="Run the specs under this interpreter."),
        click.option(
            "--jobs", "-j", metavar="N", help="Specs to run at once.  [default: one a core]"
        ),
        click.option("--timeout", "--budget", "timeout", metavar="SECONDS", help=timeout),
    ):
        command = option(command)
    return command
