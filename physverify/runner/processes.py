"""Start worker processes, read from them, and kill them with all that they started."""

import atexit
import contextlib
import os
import signal
import sys
from typing import Protocol

from ..checks import InputError
from ..core.interpreters import command_for, import_quickly, may_fork
from ..core.offspring import descendants, kill_all
from .protocol import Job

_READ_BYTES = 2**16

STOP_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")
    if hasattr(signal, name)
]


class Pool(Protocol):
    """Workers, known by their process ids."""

    def start(self, job: Job) -> int: ...

    def read(self, timeout: float) -> list[tuple[int, bytes]]:
        """What has arrived, waiting at most `timeout`. Empty bytes end a worker's stream."""

    def kill_if_exited(self, pid: int) -> bool:
        """If the worker has ended, kill what it left running, which may hold its pipe open."""

    def finish(self, pid: int) -> int:
        """Kill the worker's process group, and return its exit code."""


def make_pool(python: str | None, *, warm: bool) -> Pool:
    threading = sys.modules.get("threading")
    single_threaded = threading is None or threading.active_count() == 1
    if python is None and may_fork() and single_threaded:  # another thread's locks would stay shut
        return ForkPool(warm=warm)
    return SpawnPool()


class ForkPool:
    """Forks from this process, so that each worker starts with its imports done."""

    def __init__(self, *, warm: bool) -> None:
        from . import worker

        self.work, self.warm = worker.main, warm
        self.pipes: dict[int, int] = {}

    def start(self, job: Job) -> int:
        if self.warm or job.first:  # for one worker alone, nothing would be gained
            import_quickly("physverify.studies")  # and numpy with it
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        reading, writing = os.pipe()
        pid = os.fork()
        if pid == 0:
            try:
                os.setsid()
                self._become_worker(reading, writing)
                self.work(job)
            finally:
                os._exit(1)
        os.close(writing)
        self.pipes[pid] = reading
        return pid

    def _become_worker(self, reading: int, writing: int) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        atexit._clear()
        os.dup2(writing, 1)
        os.dup2(writing, 2)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        sys.stdin = open(0, closefd=False)  # noqa: SIM115
        for fd in {reading, writing, *self.pipes.values()} - {0, 1, 2}:
            os.close(fd)

    def read(self, timeout: float) -> list[tuple[int, bytes]]:
        import select

        poll = select.poll()
        for fd in self.pipes.values():
            poll.register(fd, select.POLLIN)
        ready = dict(poll.poll(1000 * timeout))
        return [(pid, os.read(fd, _READ_BYTES)) for pid, fd in self.pipes.items() if fd in ready]

    def kill_if_exited(self, pid: int) -> bool:
        exited = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None
        if exited:
            _kill_group(pid)
        return exited

    def finish(self, pid: int) -> int:
        kill_all([pid, *descendants(pid)])  # first, as it may not lead its own group yet
        _kill_group(pid)
        os.close(self.pipes.pop(pid))
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


class SpawnPool:
    """Starts an interpreter for each worker. Threads read the pipes, which Windows cannot poll."""

    def __init__(self) -> None:
        import queue
        import subprocess

        self.processes: dict[int, subprocess.Popen[bytes]] = {}
        self.arrivals: queue.Queue[tuple[subprocess.Popen[bytes], bytes]] = queue.Queue(64)

    def start(self, job: Job) -> int:
        import queue
        import subprocess
        import threading

        # Other specs need our packages to be read, and call the project's interpreter themselves.
        python = job.python if job.path.endswith(".py") else None
        command = command_for(python, f"{__package__}.worker", [job])
        try:
            process = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as problem:
            raise InputError(f"cannot start {command[0]}: {problem}; check --python") from None
        self.processes[process.pid] = process

        def forward() -> None:
            assert process.stdout is not None
            with process.stdout as pipe:
                data = b"."
                while data and process.pid in self.processes:
                    data = pipe.read(_READ_BYTES)
                    while process.pid in self.processes:  # the queue's bound paces a noisy solver
                        with contextlib.suppress(queue.Full):
                            self.arrivals.put((process, data), timeout=0.1)
                            break

        threading.Thread(target=forward, daemon=True).start()
        return process.pid

    def read(self, timeout: float) -> list[tuple[int, bytes]]:
        import queue

        arrived = []
        with contextlib.suppress(queue.Empty):
            arrived.append(self.arrivals.get(timeout=timeout))
            arrived += [self.arrivals.get_nowait() for _ in range(self.arrivals.qsize())]
        return [(p.pid, data) for p, data in arrived if self.processes.get(p.pid) is p]

    def kill_if_exited(self, pid: int) -> bool:
        exited = self.processes[pid].poll() is not None
        if exited:
            _kill_group(pid)
        return exited

    def finish(self, pid: int) -> int:
        if self.processes[pid].poll() is None:
            kill_all([pid, *descendants(pid)])
        _kill_group(pid)
        return self.processes.pop(pid).wait()


def _kill_group(pid: int) -> None:
    if sys.platform != "win32":  # there, a worker takes its offspring along
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def find_interpreter(python: str) -> str:
    """Links are not resolved: a virtual environment's interpreter is a link out of it."""
    from shutil import which

    inside = ("bin/python", "Scripts/python.exe", "python.exe")
    candidates = [python, *(os.path.join(python, name) for name in inside)]
    found = next(filter(None, map(which, candidates)), None)
    if found is None:
        raise InputError(
            f"no Python interpreter at {python}; give --python the path of one, or of its "
            "environment, such as .venv/bin/python"
        )
    return os.path.abspath(found)
