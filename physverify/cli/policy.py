"""The flags that several commands share with `[tool.physverify]`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from ..report import Report
    from ..running.settings import Settings

fail_on_option = click.option(
    "--fail-on",
    metavar="low|medium|high",
    help="The severity that closes the gate.  [default: medium]",
)
cards_option = click.option(
    "--cards", multiple=True, metavar="DIR", help="A folder of your own cards, which win over ours."
)


def load_settings(options: Mapping[str, Any]) -> Settings:
    """For a command that looks cards up in this process."""
    from ..cards import project_folders
    from ..running import settings

    loaded = settings.load({key: options.get(key) for key in ("cards", "fail_on")})
    project_folders[:] = loaded.cards
    return loaded


def under_policy(options: Mapping[str, Any], check: Callable[[], Report]) -> Report:
    """The report of a checker that runs in this process, gated as `run` would gate it."""
    from ..running.paths import with_short_paths

    settings = load_settings(options)
    report = check()
    report.fail_on = settings.fail_on
    return with_short_paths(report)
