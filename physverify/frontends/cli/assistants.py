"""`physverify hook` and `mcp`: for coding assistants."""

import contextlib
import sys

import click

from ...checks import InputError
from .shared_flags import cached_option

_DEFAULT_DEADLINE, _LONGEST_DEADLINE = 120, 86_400  # seconds


class _Hook(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Ignore bad usage if there is nothing to check, or exit 2 would block every Stop."""
        try:
            return super().parse_args(ctx, args)
        except click.UsageError:
            from ..hook import events

            with contextlib.suppress(InputError):
                if events.read(sys.stdin.buffer) is None:
                    sys.exit(0)
            raise


@click.command(cls=_Hook)
@click.option(
    "--deadline",
    type=click.FloatRange(0, _LONGEST_DEADLINE, min_open=True),
    default=_DEFAULT_DEADLINE,
    show_default=True,
    metavar="SECONDS",
    help="Time limit for all the checks together.",
)
@cached_option("on")
def hook(deadline: float, cached: bool | None) -> None:
    """Claude Code's PostToolUse or Stop hook: run the project's specs after an edit.

    It reads the event from standard input. If the gate is open or there are no specs, it prints
    nothing. Otherwise it exits with 2, and tells the assistant why on standard error.
    """
    from ..hook.response import answer

    code, words = answer(sys.stdin.buffer, deadline, cached)
    sys.stderr.buffer.write(words.encode())
    sys.exit(code)


@click.command()
def mcp() -> None:
    """Serve the checks to a coding assistant, by MCP on standard input and output.

    Specs are code, and run with your permissions. Never expose this over a network.
    """
    from ..mcp.stdio import serve

    serve()
