"""End a process with all that it started. MPI's ranks leave their parent's process group."""

import contextlib
import os
import signal
import sys

_EXTENDED_LIMITS, _KILL_ON_CLOSE = 9, 0x2000  # of a job, on Windows
_MAY_BREAK_AWAY = 0x800  # or a program that asks for that could not start
_EXCEPTIONS = {
    0xC0000005: "access violation",
    0xC0000094: "integer division by zero",
    0xC00000FD: "stack overflow",
    0xC0000135: "a DLL was not found",
    0xC0000409: "aborted",
}


def descendants(pid: int) -> list[int]:
    """List the processes below one, where the system has /proc to tell of them."""
    found = [pid]
    for parent in found:
        with contextlib.suppress(OSError):
            for thread in os.listdir(f"/proc/{parent}/task"):
                with open(f"/proc/{parent}/task/{thread}/children") as stream:
                    found += map(int, stream.read().split())
    return found[1:]


def kill_all(pids: list[int]) -> None:
    for pid in pids:
        with contextlib.suppress(OSError):  # it has ended
            os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))


def kill_tree_on_windows(pid: int) -> None:
    """Kill a running child of ours and those below it, of which `descendants` finds none there."""
    if sys.platform == "win32":
        import subprocess

        taskkill = os.path.join(os.getenv("SYSTEMROOT", ""), "System32", "taskkill.exe")
        with contextlib.suppress(OSError):
            subprocess.run([taskkill, "/F", "/T", "/PID", str(pid)], capture_output=True)


def crash_of(exit_code: int) -> str | None:
    """Name the crash that an exit code tells of: a signal, or an exception of Windows."""
    if exit_code < 0:
        return f"{signal.strsignal(-exit_code) or 'unknown signal'} (signal {-exit_code})"
    if exit_code >> 28 == 0xC:
        return f"{_EXCEPTIONS.get(exit_code, 'exception')} ({exit_code:#x})"
    return None


def take_offspring_along() -> None:
    """On Windows, which has no process groups, make all that this process starts end with it."""
    if sys.platform == "win32":
        import ctypes

        kernel, handle = ctypes.WinDLL("kernel32"), ctypes.c_void_p
        kernel.CreateJobObjectW.restype = handle
        job = handle(kernel.CreateJobObjectW(None, None))  # which our end closes
        limits = (ctypes.c_uint32 * (36 if sys.maxsize > 2**32 else 28))()
        limits[4] = _KILL_ON_CLOSE | _MAY_BREAK_AWAY  # the flags follow two times of 64 bits
        kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, handle(-1))  # which stands for this process
