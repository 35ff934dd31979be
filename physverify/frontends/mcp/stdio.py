"""One JSON message on each line of standard input and output."""

import contextlib
import json
import os
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any, BinaryIO

from .server import INVALID_REQUEST, PARSE_ERROR, Refusal, Server

MAX_LINE_BYTES = 2**24
_CHUNK = 2**16


def serve() -> None:
    replies, lock = os.dup(1), threading.Lock()
    os.dup2(2, 1)  # nothing that is printed by accident can reach the client

    def send(message: Any) -> None:
        line = json.dumps(message, allow_nan=False, separators=(",", ":")).encode() + b"\n"
        # If the client has gone, its end of our input closes too.
        with lock, contextlib.suppress(OSError), open(replies, "wb", closefd=False) as stream:
            stream.write(line)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda got, frame: sys.exit(128 + got))
    server = Server(send)
    try:
        for line in _lines(sys.stdin.buffer):
            try:
                server.receive(_parsed(line))
            except Refusal as refusal:
                send(refusal.reply(None))
        server.finish()
    finally:
        server.stop()


def _lines(stream: BinaryIO) -> Iterator[bytes | None]:
    """Yield each line that is not blank, or None for one too long to be held whole."""
    while line := stream.readline(MAX_LINE_BYTES + 1):
        if len(line) > MAX_LINE_BYTES and not line.endswith(b"\n"):
            yield None
            while line and not line.endswith(b"\n"):
                line = stream.readline(_CHUNK)
        elif not line.isspace():
            yield line


def _parsed(line: bytes | None) -> Any:
    if line is None:
        message = f"the message is over {MAX_LINE_BYTES // 2**20} MiB; put the data in a file"
        raise Refusal(INVALID_REQUEST, f"{message}, and check that from a spec")
    try:
        return json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError) as problem:
        raise Refusal(PARSE_ERROR, f"each line must be one JSON message: {problem}") from None
