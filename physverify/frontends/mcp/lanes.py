"""Run tool calls one after another, each in another process, while the server goes on reading."""

import threading
from collections.abc import Callable
from typing import Any

from ...runner.delegate import Delegate

# Seconds for each call once the client has closed our input, which also asks us to exit.
_PATIENCE = 5.0
_HALFWAY_AFTER = 100  # words of progress


class Call:
    """One call of a tool. It ends once, and nothing is heard of it after that."""

    def __init__(
        self, request: Any, on_progress: Callable[[Any], None], on_end: Callable[[Any], None]
    ) -> None:
        self.request, self.on_progress, self.on_end = request, on_progress, on_end
        self.lock, self.ended, self.told = threading.Lock(), threading.Event(), 0

    def tell(self, progress: dict[str, Any]) -> None:
        """Report progress. Its number must always rise, so it creeps towards the next whole one."""
        with self.lock:
            if not self.ended.is_set():
                self.told += 1
                creep = self.told / (self.told + _HALFWAY_AFTER)
                self.on_progress({**progress, "progress": progress["progress"] + creep})

    def end(self, answer: Any) -> None:
        with self.lock:
            if not self.ended.is_set():
                self.on_end(answer)
                self.ended.set()


class Lane:
    """A queue that runs one call at a time, as two runs of a project could write one file."""

    def __init__(self, *, keeps_delegate: bool) -> None:
        self.keeps_delegate = keeps_delegate
        self.changed = threading.Condition()  # guards what follows
        self.waiting: list[Call] = []
        self.current: Call | None = None
        self.delegate: Delegate | None = None  # none once it has been told to stop
        threading.Thread(target=self._work, daemon=True).start()

    def submit(self, call: Call) -> None:
        with self.changed:
            self.waiting.append(call)
            self.changed.notify()

    def withdraw(self, call: Call, answer: Any) -> None:
        """End the call now, if it is in this lane."""
        with self.changed:
            is_current, is_waiting = call is self.current, call in self.waiting
            if is_waiting:
                self.waiting.remove(call)
        if is_current or is_waiting:
            call.end(answer)
        with self.changed:
            if call is self.current:
                self._stop_delegate()

    def finish(self) -> None:
        """Answer what was submitted, as far as that is quick."""
        for call in self._calls():
            if not call.ended.wait(_PATIENCE):
                self.withdraw(call, "The server's input closed before this ended; keep it open.")

    def stop(self) -> None:
        """Drop all calls without a reply, as the client may have stopped reading."""
        with self.changed:
            self.waiting.clear()
            delegate = self.delegate
            self._stop_delegate()
        if delegate:
            delegate.wait()

    def _calls(self) -> list[Call]:
        with self.changed:
            return [self.current, *self.waiting] if self.current else self.waiting[:]

    def _stop_delegate(self) -> None:
        if self.delegate:
            self.delegate.stop()
        self.delegate = None

    def _work(self) -> None:
        while True:
            self._answer_next()

    def _answer_next(self) -> None:
        delegate = None
        try:
            with self.changed:
                self.changed.wait_for(lambda: self.waiting)
                call = self.current = self.waiting.pop(0)
                if not (self.delegate and self.delegate.is_alive):
                    self.delegate = Delegate(f"{__package__}.answers")
                delegate = self.delegate
            answer = delegate.ask(call.request, self._tell)
        except Exception as problem:
            answer = f"Nothing was checked: {problem}."
        call.end(answer)  # while it is current, so that `finish` waits for the reply
        with self.changed:
            self.current = None
            if not self.keeps_delegate:
                self._stop_delegate()
            is_dismissed = delegate is not self.delegate
        if delegate and is_dismissed:
            delegate.close()

    def _tell(self, progress: dict[str, Any]) -> None:
        """Report progress to the waiting calls too, as a client may time a silent call out."""
        current, *waiting = self._calls()
        current.tell(progress)
        for call in waiting:
            call.tell({"progress": 0, "message": "waiting for an earlier call"})
