"""The `physverify` command. Modules here import little at the top: it runs on every commit."""

import click

from .. import __version__
from .assistants import hook, mcp
from .cards import cards
from .demo import demo
from .init import init
from .lab import lab
from .mutate import mutate
from .run import run
from .scan import scan
from .source import source
from .verify import crosscheck, verify


@click.group(
    commands=[run, demo, scan, init, mutate, lab, source, verify, crosscheck, cards, hook, mcp],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="physverify %(version)s")
def main() -> None:
    """Check that a simulation solves the equations it claims to, at the order it claims.

    Exit status: 0, the gate is open; 1, it is closed; 2, something could not be checked.
    """
