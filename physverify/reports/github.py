"""GitHub Actions workflow commands: annotations, and a shield for the rest of the log."""

import os

from ..checks import Result
from ..core.report import Report
from . import text
from .causes import causes_of

# GitHub shows ten of each level from one step, and 4,096 characters of each.
_MAX_PER_LEVEL = 10
_MAX_MESSAGE = 2500


def annotations(report: Report) -> str:
    errors = [_command("error", {}, blocker) for blocker in text.other_blockers(report)]
    errors += [_annotation("error", report, x.first, x.folded) for x in causes_of(report)]
    others = (each for each in report.results if not (each.ok or report.blocks(each)))
    warnings = [_annotation("warning", report, each, []) for each in others]
    return "".join(_within_limit("error", errors) + _within_limit("warning", warnings))


def shielded(log: str) -> str:
    """Wrap a log so that GitHub obeys no command in it. The closing token cannot be guessed."""
    token = os.urandom(16).hex()
    return f"::stop-commands::{token}\n{log}::{token}::\n" if log else ""


def _annotation(level: str, report: Report, result: Result, folded: list[str]) -> str:
    properties = {"title": text.shorten(f"{result.status} {text.title(result)}", 200)}
    if result.location is not None:
        file, line = text.in_repository(report, result.location)
        properties = {"file": text.clean(file), "line": str(line), **properties}
    return _command(
        level, properties, "\n".join([text.headline(result), *folded, *text.details(result)])
    )


def _within_limit(level: str, commands: list[str]) -> list[str]:
    if len(commands) <= _MAX_PER_LEVEL:
        return commands
    shown = commands[: _MAX_PER_LEVEL - 1]
    return [*shown, _command(level, {}, f"{len(commands) - len(shown)} more are in the log.")]


def _command(level: str, properties: dict[str, str], message: str) -> str:
    pairs = ",".join(
        f"{key}={_escape(value).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in (properties or {"title": "physverify"}).items()
    )
    return f"::{level} {pairs}::{_escape(text.shorten(message, _MAX_MESSAGE))}\n"


def _escape(value: str) -> str:
    return value.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
