"""A fresh interpreter that works for a long-lived caller, and that can be stopped at any time.

The runner forks, changes folder and sets signal handlers, and its workers inherit what it has
imported. A server or a pytest session can afford none of that, so it leaves them to a delegate.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

from ..core.interpreters import command_for

Tell = Callable[[Any], None]

_MARK = b"physverify:"  # starts each of our lines, as an interpreter's start-up may print too
_PULSE = 0.5  # seconds
_GRACE = 3.0  # seconds, for the runner to end its workers


class Ended(Exception):
    """The delegate was stopped, or died, before it answered."""


class Delegate:
    """A process that calls `answer(request, tell)` in one of our modules. All travels as JSON."""

    def __init__(self, module: str) -> None:
        self.process = subprocess.Popen(
            command_for(None, __name__, [module]),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # so that it lives to end its workers if we are killed
        )
        self.lock = threading.Lock()

    @property
    def is_alive(self) -> bool:
        with self.lock:
            return self.process.poll() is None

    def ask(self, request: Any, on_news: Tell = lambda news: None) -> Any:
        assert self.process.stdin is not None and self.process.stdout is not None
        try:
            with contextlib.suppress(BrokenPipeError):
                self.process.stdin.write(json.dumps(request).encode() + b"\n")
                self.process.stdin.flush()
            while (line := self.process.stdout.readline()).endswith(b"\n"):
                if not (message := line.partition(_MARK)[2]):
                    continue
                is_answer, body = json.loads(message)
                if is_answer:
                    return body
                on_news(body)
        except BaseException:
            self.close()
            raise
        self.close()
        raise Ended(f"the process that ran the checks ended with code {self.process.returncode}")

    def stop(self) -> None:
        """Ask the delegate to end, from any thread. The runner ends its workers first."""
        with self.lock, contextlib.suppress(ProcessLookupError, PermissionError):
            if self.process.returncode is not None:
                return
            if sys.platform == "win32":
                self.process.terminate()
            else:
                os.killpg(self.process.pid, signal.SIGTERM)

    def wait(self) -> None:
        """Wait for a stopped delegate to end, and kill it if it takes too long."""
        with self.lock:
            try:
                self.process.wait(_GRACE)
            except subprocess.TimeoutExpired:
                self.process.kill()

    def close(self) -> None:
        self.stop()
        self.wait()
        with self.lock, contextlib.suppress(BrokenPipeError), self.process:
            pass  # leaving closes its pipes


def _paced(tell: Tell) -> Tell:
    """Limit news to two pieces a second. Once the caller has gone, the next one ends the run."""
    last = 0.0

    def tell_sometimes(news: Any) -> None:
        nonlocal last
        if time.monotonic() - last >= _PULSE:
            last = time.monotonic()
            tell(news)

    return tell_sometimes


def start(module: str) -> None:
    """Answer requests from standard input with that module. This is the delegate's main loop."""
    replies = os.dup(1)
    os.dup2(2, 1)
    inherited = [replies]

    def let_go() -> None:
        """Close the pipe for replies in a forked worker, which must not use or hold it."""
        while inherited:
            os.close(inherited.pop())

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=let_go)

    def send(is_answer: bool, body: Any) -> None:
        line = _MARK + json.dumps([is_answer, body], allow_nan=False).encode() + b"\n"
        try:
            with open(replies, "wb", closefd=False) as stream:
                stream.write(line)
        except BrokenPipeError:
            sys.exit()  # the caller has gone; on the way out, the runner ends its workers

    answer = import_module(module).answer
    for line in sys.stdin.buffer:
        send(True, answer(json.loads(line), _paced(lambda news: send(False, news))))
