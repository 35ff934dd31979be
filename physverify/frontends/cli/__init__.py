"""The `physverify` command. Modules here import little at the top: it runs on every commit."""

from importlib import import_module

import click

from ... import __version__
from ...checks import InputError

# command -> its module, in the order of --help
_COMMANDS = {
    **{name: name for name in ("run", "demo", "scan", "init", "bless", "mutate", "lab", "merge")},
    **{name: name for name in ("source", "equations")},
    "verify": "verify",
    "crosscheck": "verify",
    "cards": "cards",
    "hook": "assistants",
    "mcp": "assistants",
}


class _Commands(click.Group):
    """Only the command that is called is imported."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # An unknown name gets them all, for click to suggest the nearest.
        for name in [cmd_name] if cmd_name in _COMMANDS else _COMMANDS:
            self.add_command(getattr(import_module(f".{_COMMANDS[name]}", __name__), name))
        return self.commands.get(cmd_name)

    def invoke(self, ctx: click.Context) -> object:
        """Run the command. One that makes no report refuses bad input in a plain message."""
        try:
            return super().invoke(ctx)
        except InputError as problem:
            from ...reports.text import clean

            click.echo(f"physverify: {clean(str(problem))}", err=True)
            ctx.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="physverify %(version)s")
def main() -> None:
    """Check that a simulation solves the equations it claims to, at the order it claims.

    Exit status: 0, the gate is open; 1, it is closed; 2, something could not be checked.
    """
