"""The running check's deadline, so that a study can tell whether one more level fits."""

import time
from contextvars import ContextVar

DEFAULT_TIMEOUT = 60.0  # seconds per check

_deadline: ContextVar[float] = ContextVar("deadline")


def start(seconds: float) -> None:
    _deadline.set(time.monotonic() + seconds)


def deadline(otherwise: float = DEFAULT_TIMEOUT) -> float:
    """On the `time.monotonic` clock. Outside the runner, `otherwise` seconds from now."""
    return _deadline.get(time.monotonic() + otherwise)


def left() -> float:
    return deadline() - time.monotonic()


def within(share: float) -> float:
    """The deadline for something that may take this share of the time left."""
    return time.monotonic() + share * left()
