"""Read the event that Claude Code sends to a hook."""

import json
import os
import re
from typing import BinaryIO, NamedTuple

from ...checks import InputError
from ...core.phrases import shown

MAX_EVENT_BYTES = 2**28  # it holds the edited file, before and after
_EDITS = re.compile("edit|write|patch", re.IGNORECASE)


class WrongEvent(InputError):
    """An event for which exit 2 would block the assistant's work, and not report on it."""


class Event(NamedTuple):
    cwd: str
    file: str | None  # that was edited; none when the assistant stops


def read(stream: BinaryIO) -> Event | None:
    """Read the hook's event from a stream. Return None if it leaves nothing to check."""
    try:
        data = b"" if stream.isatty() else stream.read(MAX_EVENT_BYTES + 1)
        if len(data) > MAX_EVENT_BYTES:
            raise ValueError(f"it is over {MAX_EVENT_BYTES // 2**20} MiB")
        event = json.loads(data)
        if not isinstance(event, dict):
            raise ValueError("it is not an object")
    except (ValueError, RecursionError) as problem:
        need = f"standard input must be a hook's event, as JSON ({problem})"
        raise InputError(f"{need}; by hand, use physverify run") from None
    if event.get("stop_hook_active"):
        return None  # it was sent back once already, and a second time could go on for ever
    cwd = os.path.realpath(_path(event, "cwd") or os.curdir)
    name = event.get("hook_event_name", "PostToolUse")
    if name in ("Stop", "SubagentStop"):
        return Event(cwd, None)
    if name != "PostToolUse":
        raise WrongEvent(f"the hook serves PostToolUse and Stop, not {shown(name)}; move it there")
    if not _EDITS.search(str(event.get("tool_name", "Edit"))):
        return None
    given = event.get("tool_input")
    file = _path(given, "file_path") or _path(given, "notebook_path")
    return Event(cwd, os.path.join(cwd, file)) if file else None


def _path(fields: object, key: str) -> str:
    value = fields.get(key) if isinstance(fields, dict) else None
    if not isinstance(value, str | None) or "\0" in (value or ""):
        raise InputError(f"{key} in the hook's event must be a path, not {shown(value)}")
    return value or ""
