"""Call a function of ours under the project's interpreter, from a worker that runs under ours."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from ..checks import BadField, InputError, Result, Stopped
from ..core import clock
from ..core.encoding import decode_result, encode_result
from ..core.interpreters import command_for
from ..core.raised import from_exception

_START_UP = 0.3  # seconds that the other interpreter may have taken
_ARRAY, _RESULT = "$array", "$result"


def in_project(python: str | None, function: Callable[..., Any], *arguments: Any) -> Any:
    """The arguments and the result must be JSON's types, NumPy's floats, or results."""
    if python is None:
        try:
            return function(*arguments)
        except InputError:
            raise
        except Exception as problem:
            raise Stopped(from_exception(problem)) from None
    import tempfile

    from .commands import ended
    from .programs import exit_code

    with tempfile.TemporaryDirectory(prefix="physverify-") as scratch:
        request, reply = os.path.join(scratch, "request"), os.path.join(scratch, "reply")
        _write(request, [function.__module__, function.__name__, arguments, clock.left()])
        code = exit_code(command_for(python, __name__, [request, reply])) or 0
        if code or not os.path.exists(reply):
            raise Stopped(ended(f"the call under {python}", code))
        kind, body = _read(reply)
    if kind == "refused":
        raise BadField(*body)
    if kind == "raised":
        raise Stopped(decode_result(body))
    return body


def start(request: str, reply: str) -> None:
    """In the project's interpreter."""
    from .bytecode import never_use_cached_bytecode

    module, name, arguments, seconds = _read(request)
    clock.start(seconds - _START_UP)
    function = getattr(import_module(module), name)
    never_use_cached_bytecode()
    try:
        answer = ["returned", function(*arguments)]
    except InputError as problem:
        answer = ["refused", [str(problem), *getattr(problem, "path", ())]]
    except BaseException as problem:
        answer = ["raised", encode_result(from_exception(problem))]
    sys.stdout.flush()
    _write(reply, answer)


def _write(file: str, value: Any) -> None:
    def encoded(item: Any) -> Any:
        if isinstance(item, Result):
            return {_RESULT: encode_result(item)}
        return {_ARRAY: item.tolist(), "dtype": item.dtype.name}

    with open(file, "w", encoding="ascii") as stream:
        stream.write(json.dumps(value, default=encoded))


def _read(file: str) -> Any:
    def decoded(item: dict[str, Any]) -> Any:
        if _RESULT in item:
            return decode_result(item[_RESULT])
        if _ARRAY not in item:
            return item
        import numpy as np

        return np.array(item[_ARRAY], item["dtype"])[()]

    with open(file, encoding="ascii") as stream:
        return json.load(stream, object_hook=decoded)
