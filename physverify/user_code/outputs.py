"""Keep an old output file out of a run's way, and put it back afterwards.

While a run lasts, the old file has a hidden name beside its own; an empty folder of that name says
that there was none. A list in the spec's folder names these files, for a run that follows a kill.
"""

import contextlib
import filecmp
import json
import os
import sys
import time
import zlib
from collections.abc import Callable, Collection, Iterator
from functools import partial

from ..checks import InputError, Stopped
from ..core import supervisor
from ..core.locks import turn_at_output
from ..core.reasons import result_for
from ..core.supervisor import SET_ASIDE
from . import programs

# The marks of a file that a run wrote: as its output, or in a failure or from a copy's code.
_OUTPUT, _SCRAP = "output", "scrap"
_LONGEST_NAME = 200  # bytes; with what we add, a name must stay within 255
_PATIENCE = 2.0  # seconds, for killed programs to let go of their locks
_SECOND, _TICK = 10**9, 100  # nanoseconds; Windows stores no finer time


@contextlib.contextmanager
def freshly_written(file: str, write: Callable[[], object]) -> Iterator[None]:
    """Set the old file aside until `put_back`, and have `write` make a new one.

    A time stamp would not do: a command may append to the old file, or skip its work.
    """
    real, overseer = os.path.realpath(file), supervisor.current
    journal = os.path.join(overseer.folder, SET_ASIDE)
    for path in (file, real, _hidden(real, "before")):
        sys.audit("physverify.produces", path)  # so that the cache takes it for no input
    if os.path.exists(real) and not os.path.isfile(real):
        raise InputError(f"{file} is not a plain file; name the one that is written")
    with turn_at_output(real, writing=True, is_inherited=True):
        is_ours = real in overseer.written
        overseer.will_write(real)
        # A folder that cannot be written only loses the recovery after a kill.
        with contextlib.suppress(OSError), open(journal, "a", encoding="ascii") as stream:
            print(json.dumps(_from(os.path.realpath(overseer.folder), real)), file=stream)
        try:
            _set_aside(real, is_ours)
        except OSError as problem:
            raise InputError(f"cannot set the old {file} aside: {problem.strerror}") from None
        try:
            write()
            if not os.path.isfile(real) or not os.path.getsize(real):
                message = f"the run wrote nothing to {file}; an earlier run's file does not count"
                raise Stopped(result_for("no-output", message))
        except BaseException:
            _mark(real, _SCRAP)
            raise
        _mark(real, _SCRAP if overseer.is_in_copy else _OUTPUT)
        yield


def _set_aside(file: str, is_ours: bool) -> None:
    old = _hidden(file, "before")
    if os.path.lexists(old):
        _discard(file, is_ours)
    elif os.path.exists(file):
        os.replace(file, old)
    else:
        with contextlib.suppress(OSError):  # the command may be what makes the folder
            os.mkdir(old)


def put_back(folder: str, written: Collection[str] = (), failed: Collection[str] = ()) -> set[str]:
    """Restore what was set aside for a folder's specs. Return the files whose new content went.

    This run has `written` some of them, and keeps for inspection what it wrote to the `failed`.
    """
    journal, withdrawn = os.path.join(folder, SET_ASIDE), set()
    try:
        with turn_at_output(os.path.realpath(folder), writing=True, patience=_PATIENCE):
            for file in sorted({*written, *_listed_in(journal)}):
                with turn_at_output(file, writing=True, patience=_PATIENCE):
                    if _once_closed(partial(_restore, file, file in written, file in failed)):
                        withdrawn.add(file)
            with contextlib.suppress(FileNotFoundError):
                os.remove(journal)
    except TimeoutError:
        _say(f"another run is at work in {folder or os.curdir}; old output is put back after it")
        return set(written)
    except OSError as problem:
        _say(f"cannot put an old file back: {problem}")
    return withdrawn


def _once_closed(move: Callable[[], bool]) -> bool:
    """Try again for a while. Windows moves no file that a dying program or a scanner has open."""
    deadline = time.monotonic() + _PATIENCE
    while os.name == "nt" and time.monotonic() < deadline:
        with contextlib.suppress(PermissionError):
            return move()
        time.sleep(_PATIENCE / 50)
    return move()


def _from(folder: str, file: str) -> str:
    with contextlib.suppress(ValueError):  # it is on another drive
        return os.path.relpath(file, folder)
    return file


def _listed_in(journal: str) -> Iterator[str]:
    folder = os.path.realpath(os.path.dirname(journal))
    with contextlib.suppress(FileNotFoundError), open(journal, "rb") as stream:
        for line in stream:
            with contextlib.suppress(ValueError, TypeError):  # it was cut short
                yield os.path.normpath(os.path.join(folder, json.loads(line)))


def _restore(file: str, is_ours: bool, has_failed: bool) -> bool:
    """Leave the right file under this name, and say whether that undoes what the run wrote."""
    old, kept = _hidden(file, "before"), _hidden(file, "failed")
    if not os.path.lexists(old):
        return False
    was_there, is_there, mark = os.path.isfile(old), os.path.isfile(file), _mark_of(file)
    if is_ours and not has_failed and os.path.isfile(kept) and not _is_tracked(kept):
        os.remove(kept)
    if not was_there:
        os.rmdir(old)
        if mark == _SCRAP and not has_failed:
            os.remove(file)
        elif is_ours and not mark:  # so that the next run may replace it
            _mark(file, _OUTPUT)
        return False
    if mark == _OUTPUT and _mark_of(old, file) and not _is_tracked(file):
        os.remove(old)
        return False
    differs = not (is_there and filecmp.cmp(old, file, shallow=False))
    note = ""
    if is_there and differs and (has_failed or (is_ours and not mark)):
        os.replace(file, kept)
        note = f"; the newer one is kept as {os.path.basename(kept)}"
    elif differs:
        _discard(file, is_ours)
    os.replace(old, file)
    if note or not is_ours:
        _say(f"{_from(os.curdir, file)} was set aside for a run, and is back{note}")
    return differs


def _discard(file: str, is_ours: bool) -> None:
    """Clear a name whose old file is aside. After a kill, the user may have put a new one there."""
    if not os.path.isfile(file):
        return
    if is_ours or _mark_of(file):
        os.remove(file)
    else:
        os.replace(file, kept := _hidden(file, str(time.time_ns())))
        _say(f"a run was killed; the {_from(os.curdir, file)} found now is kept as {kept}")


def _hidden(file: str, role: str) -> str:
    folder, name = os.path.split(file)
    if len(spelt := os.fsencode(name)) > _LONGEST_NAME:
        name = f"{name[: _LONGEST_NAME // 4]}{zlib.crc32(spelt):08x}"
    return os.path.join(folder, f".{name}.{role}-physverify")


def _mark(file: str, mark: str) -> None:
    """Mark a file as a run's, in the fraction of a second of its time, which any edit replaces."""
    with contextlib.suppress(OSError):
        status = os.stat(file)
        os.utime(file, ns=(status.st_atime_ns, _marked_time(status, file, mark)))


def _mark_of(file: str, name: str | None = None) -> str | None:
    """Find the mark that a file was given under that name. Without one, it is the user's."""
    with contextlib.suppress(OSError):
        status = os.stat(file)
        for mark in (_OUTPUT, _SCRAP):
            if status.st_mtime_ns == _marked_time(status, name or file, mark):
                return mark
    return None


def _marked_time(status: os.stat_result, name: str, mark: str) -> int:
    """Give the latest time, up to the file's own, whose fraction is this checksum."""
    checksum = zlib.crc32(ascii([mark, name, status.st_size, status.st_ino]).encode())
    return status.st_mtime_ns - (status.st_mtime_ns - checksum * _TICK) % _SECOND


def _is_tracked(file: str) -> bool:
    folder, name = os.path.split(file)
    return programs.asked_of_git(folder, "ls-files", "--error-unmatch", "--", name) is not None


def _say(words: str) -> None:
    """Tell the user at once, as an interrupted run has no report."""
    with contextlib.suppress(OSError):
        print("physverify:", words if words.isprintable() else ascii(words), file=sys.stderr)
