"""Run tool calls one after another, each in another process, while the server goes on reading."""

from __future__ import annotations

import queue
import threading
from collections.abc import Callable
from typing import Any

from ..running.delegate import Delegate, Ended

# Seconds for each call once the client has closed our input, which also asks us to exit.
_PATIENCE = 5.0


class Call:
    """It ends once, and nothing is heard of it after that."""

    def __init__(
        self, request: Any, on_progress: Callable[[Any], None], on_end: Callable[[Any], None]
    ) -> None:
        self.request, self.on_progress, self.on_end = request, on_progress, on_end
        self.lock, self.has_ended = threading.Lock(), False
        self.delegate: Delegate | None = None  # while it works on this call

    def hand_to(self, delegate: Delegate | None) -> bool:
        """False if it has ended."""
        with self.lock:
            self.delegate = delegate
            return not self.has_ended

    def tell(self, progress: Any) -> None:
        with self.lock:
            if not self.has_ended:
                self.on_progress(progress)

    def end(self, answer: Any) -> None:
        """With no answer, it is cancelled."""
        with self.lock:
            if not self.has_ended:
                self.has_ended = True
                if self.delegate:
                    self.delegate.stop()
                self.on_end(answer)


class Lane:
    """Two runs of one project could write the same files, so a lane has one call at a time."""

    def __init__(self, *, keeps_delegate: bool) -> None:
        self.keeps_delegate = keeps_delegate
        self.delegate: Delegate | None = None
        self.waiting: queue.SimpleQueue[Call | None] = queue.SimpleQueue()
        self.current: Call | None = None
        self.is_stopping = False
        self.thread = threading.Thread(target=self._work, daemon=True)
        self.thread.start()

    def submit(self, call: Call) -> None:
        self.waiting.put(call)

    def finish(self) -> None:
        """Answer what was submitted, as far as that is quick."""
        self.waiting.put(None)
        while self.thread.is_alive():
            call = self.current
            self.thread.join(_PATIENCE)
            if call and call is self.current:
                call.end("The server's input was closed before this call ended; keep it open.")

    def stop(self) -> None:
        self.is_stopping = True
        self.waiting.put(None)
        if call := self.current:
            call.end(None)
        self.thread.join(_PATIENCE)

    def _work(self) -> None:
        while call := self.waiting.get():
            self.current = call
            if self.is_stopping:
                break
            if not call.has_ended:
                self._answer(call)
            self.current = None
        self._dismiss()

    def _answer(self, call: Call) -> None:
        answer = None
        try:
            if self.delegate is None or not self.delegate.is_alive:
                self._dismiss()
                self.delegate = Delegate(f"{__package__}.answers")
            if call.hand_to(self.delegate):
                answer = self.delegate.ask(call.request, call.tell)
        except (Ended, OSError, RecursionError) as problem:
            answer = f"Nothing was checked: {problem}."
        is_undisturbed = call.hand_to(None)
        call.end(answer)
        if not (self.keeps_delegate and is_undisturbed):
            self._dismiss()

    def _dismiss(self) -> None:
        if self.delegate:
            self.delegate.close()
        self.delegate = None
