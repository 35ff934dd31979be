"""Call a function of ours under the project's interpreter, from a worker that runs under ours."""

import contextlib
import dataclasses
import json
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from importlib import import_module
from types import ModuleType
from typing import Any

from ..checks import BadField, InputError, Result, Stopped
from ..core import clock, job_options, supervisor
from ..core.encoding import decode_result, encode_result
from ..core.interpreters import command_for
from ..core.raised import from_exception
from .bytecode import never_use_cached_bytecode, take_turn_for
from .commands import ended
from .functions import NamedCode, call_with_code
from .programs import exit_code

_START_UP = 0.3  # seconds that the other interpreter may have taken
_ARRAY, _RESULT, _REFERENCE, _MODULE = "$array", "$result", "$reference", "$module"


def call_under(python: str, folder: str, work: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """Do `call_with_code` in a new process of that interpreter, with this job's options."""
    for argument in arguments:
        for each in argument.values() if isinstance(argument, dict) else [argument]:
            if isinstance(each, NamedCode):
                with contextlib.suppress(OSError), open(each.file(folder), "rb") as stream:
                    take_turn_for(stream.read())
    options = [clock.left(), job_options.search_timeout, job_options.project_folders]
    with tempfile.TemporaryDirectory(prefix="physverify-") as scratch:
        request, reply = os.path.join(scratch, "request"), os.path.join(scratch, "reply")
        _write(request, [folder, sys.modules[work.__module__], work.__name__, arguments])
        code = exit_code(command_for(python, __name__, [request, reply, *options])) or 0
        if code or not os.path.exists(reply):
            raise Stopped(ended(f"the call under {python}", code))
        outcome, body = _read(reply)
    if outcome == "refused":
        raise BadField(*body)
    if outcome == "raised":
        raise Stopped(body)
    return body


def start(request: str, reply: str, seconds: float, search: float, folders: list[str]) -> None:
    """Answer the request. This is what the project's interpreter runs."""
    clock.start(seconds - _START_UP)
    job_options.search_timeout, job_options.project_folders[:] = search, folders
    again = [request, os.devnull, seconds, search, folders]
    restart = supervisor.Restart("", sys.executable, __name__, again, os.getcwd())
    supervisor.current.restart = restart
    never_use_cached_bytecode()
    try:
        folder, module, name, arguments = _read(request)
        answer = ["returned", call_with_code(folder, getattr(module, name), arguments)]
    except InputError as problem:
        answer = ["refused", [str(problem), *getattr(problem, "path", ())]]
    except BaseException as problem:
        answer = ["raised", from_exception(problem)]
    sys.stdout.flush()
    _write(reply, answer)


def _write(file: str, value: Any) -> None:
    def encoded(item: Any) -> Any:
        if isinstance(item, Result):
            return {_RESULT: encode_result(item)}
        if isinstance(item, NamedCode):
            return {_REFERENCE: dataclasses.astuple(item)}
        if isinstance(item, ModuleType):
            return {_MODULE: item.__name__}
        return {_ARRAY: item.tolist(), "dtype": item.dtype.name}

    with open(file, "w", encoding="ascii") as stream:
        stream.write(json.dumps(value, default=encoded))


def _read(file: str) -> Any:
    def decoded(item: dict[str, Any]) -> Any:
        if _RESULT in item:
            return decode_result(item[_RESULT])
        if _REFERENCE in item:
            return NamedCode(*item[_REFERENCE])
        if _MODULE in item:
            return import_module(item[_MODULE])
        if _ARRAY in item:
            return import_module("numpy").array(item[_ARRAY], item["dtype"])[()]
        return item

    with open(file, encoding="ascii") as stream:
        return json.load(stream, object_hook=decoded)
