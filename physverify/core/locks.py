"""Take turns with other processes of ours that would write the same files."""

import contextlib
import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

_TICK = 0.02  # seconds


@contextlib.contextmanager
def turn_at(
    path: str,
    *,
    shared: bool = False,
    patience: float = math.inf,
    on_wait: Callable[[], None] = lambda: None,
) -> Iterator[None]:
    """Lock a file or folder. Go on without after `patience` seconds, or if it cannot be locked."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(ImportError, OSError):
            import fcntl

            descriptor = os.open(path, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            mode = (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB
            deadline = time.monotonic() + patience
            while time.monotonic() < deadline:
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(descriptor, mode)
                    # Closing would not release it while a forked process has the descriptor.
                    stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
                    break
                on_wait()
                time.sleep(_TICK)
        yield


def turn_at_output(file: str, *, writing: bool) -> AbstractContextManager[None]:
    """Lock an output file, as specs run at once and one may read or replace another's."""
    if os.name != "posix":
        return contextlib.nullcontext()
    import tempfile
    import zlib

    name = f"physverify-{os.getuid()}-{zlib.crc32(os.fsencode(file)):08x}.lock"
    lock = os.path.join(tempfile.gettempdir(), name)
    sys.audit("physverify.produces", lock)  # so that the cache takes it for no input
    if writing:
        os.close(os.open(lock, os.O_RDWR | os.O_NOFOLLOW | os.O_CREAT, 0o600))
    return turn_at(lock, shared=not writing)
