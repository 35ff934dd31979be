"""The protocol, in both of its eras: with the `initialize` handshake, and with none."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from ... import __version__
from ...core.phrases import did_you_mean, listed, shown

if TYPE_CHECKING:
    from .lanes import Call, Lane

PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD = -32700, -32600, -32601
INVALID_PARAMS, INTERNAL_ERROR, UNSUPPORTED_VERSION = -32602, -32603, -32022

# Revisions are dates, so they compare as text.
STATELESS = "2026-07-28"
HANDSHAKE = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
SUPPORTED = [STATELESS, *HANDSHAKE]
_WITH_BATCHES, _FIRST_STRUCTURED = "2025-03-26", "2025-06-18"
_VERSION, _CAPABILITIES, _SERVER_INFO = (
    f"io.modelcontextprotocol/{key}"
    for key in ("protocolVersion", "clientCapabilities", "serverInfo")
)

MAX_CALLS = 1000  # that have no answer yet
_IDENTITY = {"name": "physverify", "version": __version__}
_CACHING = {"ttlMs": 3_600_000, "cacheScope": "public"}  # the tools are the same for everyone
_ABOUT = {
    "capabilities": {"tools": {}},
    "instructions": (
        "physverify tests whether simulation code solves the equations that it claims to, and "
        "names the faulty term. Call run_checks after changing a solver. Write each spec from the "
        "physics, never from the solver's code. When a check fails, mend the solver; loosen a spec "
        "only if its physics is wrong, and then tell the user. INCONCLUSIVE is not a pass."
    ),
}

Id = str | int
Json = dict[str, Any]
Send = Callable[[Any], None]


class Refusal(Exception):
    def __init__(self, code: int, message: str, **data: Any) -> None:
        self.error = {"code": code, "message": message, **({"data": data} if data else {})}

    def reply(self, request_id: Id | None) -> Json:
        """Make the error reply. An unreadable id is left out, as the schemas forbid null."""
        known = {} if request_id is None else {"id": request_id}
        return {"jsonrpc": "2.0", **known, "error": self.error}


class Request(NamedTuple):
    id: Id
    params: Json
    version: str
    send: Send  # once: the reply, or None if there is to be none

    def succeed(self, result: Json) -> None:
        if self.version == STATELESS:
            result = {"resultType": "complete", **result, "_meta": {_SERVER_INFO: _IDENTITY}}
        self.send({"jsonrpc": "2.0", "id": self.id, "result": result})


class Server:
    def __init__(self, send: Send) -> None:
        self.send = send
        self.folder = os.getcwd()  # by name, as it may be replaced by a new checkout
        self.agreed: str | None = None  # by the handshake
        self.calls: dict[Id, Call] = {}
        self.lanes: dict[bool, Lane] = {}  # by whether their tools run the project's code

    def receive(self, message: Any) -> None:
        if isinstance(message, list) and message and self.agreed == _WITH_BATCHES:
            gather = _gathering(len(message), self.send)
            for item in message:
                self._take(item, gather)
        else:
            self._take(message, lambda reply: reply and self.send(reply))

    def finish(self) -> None:
        """Answer the open calls after the input ends, as a script that piped them in expects."""
        for lane in self.lanes.values():
            lane.finish()

    def stop(self) -> None:
        for lane in self.lanes.values():
            lane.stop()

    def _take(self, message: Any, send: Send) -> None:
        fields = message if isinstance(message, dict) else {}
        request_id, method, params = fields.get("id"), fields.get("method"), fields.get("params")
        request_id = request_id if _is_id(request_id) else None
        is_notification = isinstance(method, str) and "id" not in fields
        if is_notification or (method is None and fields.keys() & {"result", "error"}):
            if method == "notifications/cancelled" and isinstance(params, dict):
                self._cancel(params.get("requestId"))
            send(None)
            return
        try:
            if request_id is None or fields.get("jsonrpc") != "2.0" or not isinstance(method, str):
                wanted = 'jsonrpc "2.0", a method, and an id that is text or a whole number'
                raise Refusal(INVALID_REQUEST, f"a request is one object with {wanted}")
            params = _object("params", params)
            self._serve(method, Request(request_id, params, self._version(method, params), send))
        except Refusal as refusal:
            send(refusal.reply(request_id))
        except Exception as problem:
            words = f"physverify itself failed: {type(problem).__name__}: {problem}"
            send(Refusal(INTERNAL_ERROR, words).reply(request_id))

    def _version(self, method: str, params: Json) -> str:
        meta = _object("_meta", params.get("_meta"))
        if _VERSION not in meta and method != "server/discover":  # old clients send _meta too
            if self.agreed or method in ("initialize", "ping"):
                return self.agreed or HANDSHAKE[0]
            raise Refusal(INVALID_PARAMS, f"params._meta needs {_VERSION}; or initialize first")
        if not isinstance(version := meta.get(_VERSION), str):
            raise Refusal(INVALID_PARAMS, f"params._meta needs {_VERSION}, as text")
        if version not in SUPPORTED:
            words = f"unsupported protocol version; use one of {listed(SUPPORTED)}"
            raise Refusal(UNSUPPORTED_VERSION, words, supported=SUPPORTED, requested=version)
        if not isinstance(meta.get(_CAPABILITIES), dict):
            raise Refusal(INVALID_PARAMS, f"params._meta needs {_CAPABILITIES}, as an object")
        return version

    def _serve(self, method: str, request: Request) -> None:
        methods = {"tools/list": self._list_tools, "tools/call": self._call_tool}
        if request.version == STATELESS:
            methods |= {"server/discover": self._discover}
        else:
            methods |= {"initialize": self._initialize, "ping": self._ping}
        if method not in methods:
            words = f"no method {shown(method)} in {request.version}; there are {listed(methods)}"
            raise Refusal(NO_SUCH_METHOD, words)
        methods[method](request)

    def _discover(self, request: Request) -> None:
        request.succeed({"supportedVersions": SUPPORTED, **_ABOUT, **_CACHING})

    def _initialize(self, request: Request) -> None:
        if not isinstance(wanted := request.params.get("protocolVersion"), str):
            raise Refusal(INVALID_PARAMS, "params needs protocolVersion, as text")
        self.agreed = wanted if wanted in HANDSHAKE else HANDSHAKE[0]
        request.succeed({"protocolVersion": self.agreed, "serverInfo": _IDENTITY, **_ABOUT})

    def _ping(self, request: Request) -> None:
        request.succeed({})

    def _list_tools(self, request: Request) -> None:
        from .tools import TOOLS

        if request.params.get("cursor") is not None:
            raise Refusal(INVALID_PARAMS, "the list has one page; ask with no cursor")
        is_structured = request.version >= _FIRST_STRUCTURED
        tools = [tool.listing(name, is_structured) for name, tool in TOOLS.items()]
        request.succeed({"tools": tools, **(_CACHING if request.version == STATELESS else {})})

    def _call_tool(self, request: Request) -> None:
        from .lanes import Call, Lane
        from .tools import TOOLS

        name = request.params.get("name")
        if not isinstance(name, str) or name not in TOOLS:
            words = f"no tool {shown(name)}{did_you_mean(str(name), TOOLS)}"
            raise Refusal(INVALID_PARAMS, f"{words}; the tools are {listed(TOOLS)}")
        arguments = _object("arguments", request.params.get("arguments"))
        if request.id in self.calls:
            raise Refusal(INVALID_REQUEST, "a call with this id is still running; use another")
        if len(self.calls) >= MAX_CALLS:
            raise Refusal(INTERNAL_ERROR, f"{MAX_CALLS} calls are waiting; try again after them")
        token = (request.params.get("_meta") or {}).get("progressToken")

        def on_progress(progress: Json) -> None:
            if _is_id(token):
                params = {"progressToken": token, **progress}
                self.send({"jsonrpc": "2.0", "method": "notifications/progress", "params": params})

        def on_end(answer: Json | str | None) -> None:
            """Send the call's reply, or none if it was cancelled and has no answer."""
            del self.calls[request.id]
            if answer is None:
                request.send(None)
            else:
                request.succeed(_tool_result(answer, request.version))

        runs_code = TOOLS[name].runs_code
        if runs_code not in self.lanes:
            # A new interpreter sees what was installed since the last call.
            self.lanes[runs_code] = Lane(keeps_delegate=not runs_code)
        call = self.calls[request.id] = Call([self.folder, name, arguments], on_progress, on_end)
        self.lanes[runs_code].submit(call)

    def _cancel(self, request_id: Any) -> None:
        if _is_id(request_id) and (call := self.calls.get(request_id)):
            for lane in self.lanes.values():
                lane.withdraw(call, None)


def _tool_result(answer: Json | str, version: str) -> Json:
    """Wrap a tool's answer. Plain words are an error of the tool's; a failed check is not."""
    is_error = isinstance(answer, str)
    words = answer if is_error else json.dumps(answer, ensure_ascii=False, separators=(",", ":"))
    result = {"content": [{"type": "text", "text": words}], "isError": is_error}
    if not is_error and version >= _FIRST_STRUCTURED:
        result["structuredContent"] = answer
    return result


def _gathering(count: int, send: Send) -> Send:
    """Make a sender that holds a batch's replies back, and sends all `count` together."""
    replies: list[Json | None] = []
    lock = threading.Lock()

    def gather(reply: Json | None) -> None:
        with lock:
            replies.append(reply)
            if len(replies) == count and any(replies):
                send([each for each in replies if each])

    return gather


def _is_id(value: Any) -> bool:
    return type(value) in (str, int)


def _object(name: str, value: Any) -> Json:
    if not isinstance(value, dict | None):
        raise Refusal(INVALID_PARAMS, f"{name} must be an object, not {shown(value)}")
    return value or {}
