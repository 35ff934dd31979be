"""The running check's deadline, so that a study can tell whether one more level fits."""

import time
from contextvars import ContextVar

DEFAULT_TIMEOUT = 60.0  # seconds per check

_deadline: ContextVar[float] = ContextVar("deadline")


def start(seconds: float) -> None:
    _deadline.set(time.monotonic() + seconds)


def deadline() -> float:
    """On the `time.monotonic` clock. Outside the runner, the default limit from now."""
    return _deadline.get(time.monotonic() + DEFAULT_TIMEOUT)
