"""Take turns with other processes that would run the same specs, and so write the same files."""

from __future__ import annotations

import contextlib
import math
import os
import time
from collections.abc import Iterator

_TICK = 0.02  # seconds


@contextlib.contextmanager
def turn_at(path: str, patience: float = math.inf) -> Iterator[None]:
    """Lock a file or folder that exists. Go on without after `patience` s, or with no locks."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(ImportError, OSError):
            import fcntl

            descriptor = os.open(path, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            deadline = time.monotonic() + patience
            while time.monotonic() < deadline:
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    # Closing would not release it while a forked process has the descriptor.
                    stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
                    break
                time.sleep(_TICK)
        yield
