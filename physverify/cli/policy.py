"""The flags that several commands share with `[tool.physverify]`."""

import click

fail_on_option = click.option(
    "--fail-on",
    metavar="low|medium|high",
    help="The severity that closes the gate.  [default: medium]",
)
cards_option = click.option(
    "--cards", multiple=True, metavar="DIR", help="A folder of your own cards, which win over ours."
)
