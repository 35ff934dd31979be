"""Take turns with other processes of ours that would write the same files."""

import contextlib
import math
import os
import sys
import time
from collections.abc import Callable, Iterator

_TICK = 0.02  # seconds
_BEYOND_THE_END = 2**30  # Windows lets nobody else read a byte that is locked

# Locks that a program holds with us, so that one which outlives a kill still keeps others out.
inherited: set[int] = set()


@contextlib.contextmanager
def turn_at(
    path: str,
    *,
    shared: bool = False,
    patience: float = math.inf,
    on_wait: Callable[[], None] = lambda: None,
) -> Iterator[int | None]:
    """Lock a file or folder, and yield the lock's descriptor.

    Go on with None after `patience` seconds, or with -1 if it cannot be locked.
    """
    held: int | None = -1
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(ImportError, OSError):
            if sys.platform == "win32" and os.path.isdir(path):  # which cannot be opened there
                path = _lock_file(os.path.join(os.path.realpath(path), "the folder"), make=True)
            descriptor = os.open(path, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            deadline = time.monotonic() + patience
            while True:
                with contextlib.suppress(BlockingIOError):
                    # Closing would not release it while a forked process has the descriptor.
                    stack.callback(_lock(descriptor, shared))
                    held = descriptor
                    break
                if time.monotonic() >= deadline:
                    held = None
                    break
                on_wait()
                time.sleep(_TICK)
        yield held


def _lock(descriptor: int, shared: bool) -> Callable[[], None]:
    """Lock a file at once or raise BlockingIOError, and return what releases it."""
    if sys.platform == "win32":  # where readers take turns too
        import msvcrt

        os.lseek(descriptor, _BEYOND_THE_END, os.SEEK_SET)
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError:
            raise BlockingIOError from None
        return lambda: msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
    import fcntl

    fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    return lambda: fcntl.flock(descriptor, fcntl.LOCK_UN)


def _lock_file(name: str, *, make: bool) -> str:
    """Give the file whose lock stands for a name, which need not be any file's."""
    import tempfile
    import zlib

    user = os.getuid() if hasattr(os, "getuid") else 0  # Windows has a temporary folder for each
    checksum = zlib.crc32(os.fsencode(os.path.normcase(name)))
    lock = os.path.join(tempfile.gettempdir(), f"physverify-{user}-{checksum:08x}.lock")
    sys.audit("physverify.produces", lock)  # so that the cache takes it for no input
    if make:
        os.close(os.open(lock, os.O_RDWR | getattr(os, "O_NOFOLLOW", 0) | os.O_CREAT, 0o600))
    return lock


@contextlib.contextmanager
def turn_at_output(
    file: str, *, writing: bool, patience: float = math.inf, is_inherited: bool = False
) -> Iterator[None]:
    """Lock the name of an output file or folder. Raise TimeoutError after `patience` seconds."""
    with turn_at(_lock_file(file, make=writing), shared=not writing, patience=patience) as held:
        if held is None:
            raise TimeoutError(file)
        if is_inherited and held >= 0 and os.name == "posix":  # Windows hands on no lock
            inherited.add(held)
        try:
            yield
        finally:
            inherited.discard(held)
