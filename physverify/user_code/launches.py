"""Run programs side by side, each in a new folder of its own, within the cores that are ours."""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..checks import InputError, Result, Stopped
from ..core import clock, supervisor
from ..core.locks import turn_at_output
from ..core.phrases import listed
from ..core.reasons import result_for
from . import commands, programs

_LAUNCHER = re.compile(r"(mpirun|mpiexec|orterun|srun|aprun|jsrun)\b")
_RANKS = re.compile(r" (?:-np?|--np?|-c|--ntasks)[ =]?(\d+)")
_TICK = 0.005  # seconds
_SPARE_SECONDS = 0.5  # before the worker's own limit, to end the ranks and say which run it was
_SHOWN_BYTES = 2000  # of each stream of a run that failed


class Launch(NamedTuple):
    """All that decides what a run does. Equal launches share one run."""

    commands: Sequence[Sequence[str]]
    env: Mapping[str, str]
    stdin: str | None
    decks: Mapping[str, bytes | str]  # a path in the run's folder -> its content, or its source
    builds: Sequence[Sequence[str]]  # the last ones before it
    call: str = ""  # of a function, in words

    @property
    def cores(self) -> int:
        lines = (" ".join(w) for w in self.commands if _LAUNCHER.match(os.path.basename(w[0])))
        ranks = [int(found[1]) for line in lines if (found := _RANKS.search(line))]
        threads = self.env.get("OMP_NUM_THREADS") or os.getenv("OMP_NUM_THREADS", "")
        return max([1, *ranks]) * max(1, int(threads) if threads.isdecimal() else 1)


class PrivateRun:
    """One launch, and the folder that it has to itself. The folder goes unless it is kept."""

    def __init__(self, launch: Launch, label: str, here: str) -> None:
        self.launch, self.label, self.here = launch, label, here
        self.root = tempfile.mkdtemp(prefix="physverify-run-")
        self._removal = weakref.finalize(self, shutil.rmtree, self.root, ignore_errors=True)
        supervisor.current.note_scratch(self.root)
        self.folder, self.printed, self.complaints = (
            os.path.join(self.root, name) for name in ("run", "stdout", "stderr")
        )
        self.failure: Result | InputError | None = None
        self.is_done, self.started = False, 0  # commands
        self.process: subprocess.Popen[bytes] | None = None
        self.cores = contextlib.ExitStack()
        os.mkdir(self.folder)
        for name, content in launch.decks.items():
            _place(os.path.join(self.folder, name), content)
        self.given = self.before_last = self.stamps()

    def stamps(self) -> dict[str, tuple[int, int]]:
        """Give the time and size of each file, to tell later which have been written."""
        paths = (os.path.join(at, name) for at, _, names in os.walk(self.folder) for name in names)
        return {path: _stamp(path) for path in paths}

    def has_written(self, path: str, *, by_last_command: bool = False) -> bool:
        return (self.before_last if by_last_command else self.given).get(path) != _stamp(path)

    def advance(self) -> None:
        """Start the next command if the last has ended well, and note the end or a failure."""
        code = self.process.poll() if self.process else 0
        if code:
            self.fail(commands.ended(self._running(), code))
        elif code == 0 and self.started == len(self.launch.commands):
            self.is_done = True
        elif code == 0:
            self._start(self.launch.commands[self.started])

    def _start(self, words: Sequence[str]) -> None:
        if self.started:
            self.before_last = self.stamps() | {self.printed: _stamp(self.printed)}
        self.started += 1
        typed = os.path.join(self.folder, self.launch.stdin) if self.launch.stdin else os.devnull
        env = {**os.environ, "PWD": self.folder, **self.launch.env}
        try:
            with open(typed, "rb") as given, open(self.printed, "ab") as out:  # noqa: SIM117
                with open(self.complaints, "ab") as err:
                    self.process = programs.start(words, self.folder, (given, out, err), env)
        except (OSError, ValueError) as problem:
            self.failure, self.is_done = commands.cannot_start(words, self.here, problem), True

    def _running(self) -> str:
        return shlex.join(self.launch.commands[self.started - 1]).replace(self.here + os.sep, "")

    def fail(self, result: Result) -> None:
        """End the run with this result, adding its last words and a way to repeat it."""
        if self.process:
            programs.stop(self.process)
        words = (word for command in self.launch.commands for word in command[1:])
        for word in filter(self._is_only_beside_the_spec, words):
            result.advice = f"It runs in a new folder: write {{here}}/{word}, or give it as deck."
        self.failure, self.is_done = self.explained(result), True

    def _is_only_beside_the_spec(self, word: str) -> bool:
        beside, inside = (os.path.join(folder, word) for folder in (self.here, self.folder))
        return os.path.isfile(beside) and not os.path.exists(inside)

    def last_printed(self, size: int = _SHOWN_BYTES) -> tuple[str, str]:
        """Give the last bytes of the run's output, and of its errors."""
        return _tail(self.printed, size), _tail(self.complaints, size)

    def explained(self, result: Result) -> Result:
        """Keep the folder of a run that went wrong, and add where it is to a result."""
        out, err = self.last_printed()
        print(out + err, end="")
        last_words = [
            line.strip()[:300] for line in err.splitlines() if any(map(str.isalnum, line))
        ]
        lines = [f"{self.label}: {result.message}" if self.label else result.message]
        result.message = "\n".join([*lines, *last_words[-2:], *self.kept()])
        return result

    def kept(self) -> list[str]:
        """Keep the folder, unless this is a copy's run, and give lines that say so."""
        if supervisor.current.is_in_copy:
            return []
        self._removal.detach()
        supervisor.current.note_scratch(self.root, is_kept=True)
        launch = self.launch
        env = ["env", *(f"{k}={value}" for k, value in launch.env.items())] if launch.env else []
        typed = f" < {shlex.quote(launch.stdin)}" if launch.stdin else ""
        steps = [shlex.join([*env, *words]) + typed for words in launch.commands]
        by_hand = " && ".join([f"cd {shlex.quote(self.folder)}", *steps])
        return [f"Its folder is kept. To run it by hand: {by_hand}"] if steps else []

    def raise_if_failed(self) -> None:
        if isinstance(self.failure, Result):
            raise Stopped(self.failure)
        if self.failure:
            raise self.failure


def run_side_by_side(
    runs: Sequence[PrivateRun],
    is_fatal: Callable[[PrivateRun], bool],
    meanwhile: Callable[[], object] | None = None,
) -> None:
    """Do the runs, in this order as cores come free, until one fails whose failure is fatal.

    `meanwhile` is called once, when the first ones are under way.
    """
    waiting, active = [run for run in runs if not run.is_done], list[PrivateRun]()
    overseer, told = supervisor.current, ""
    try:
        while (waiting or active) and not any(run.failure and is_fatal(run) for run in runs):
            while waiting and _take_cores(waiting[0], active):
                active.append(waiting.pop(0))
            if not active:
                with overseer.paused("waiting for cores"):
                    while not _take_cores(waiting[0], active):
                        time.sleep(10 * _TICK)
                active.append(waiting.pop(0))
            for run in list(active):
                run.advance()
                if run.is_done:
                    run.cores.close()
                    active.remove(run)
            if clock.left() < _SPARE_SECONDS and (active or waiting):
                _time_out(active, waiting)
                return
            done = sum(run.is_done for run in runs)
            doing = f"{done}/{len(runs)} runs done; {listed(run.label or 'one' for run in active)}"
            if active and doing != told:
                overseer.tell(told := doing)
            if active and meanwhile:
                meanwhile()
                meanwhile = None
            time.sleep(_TICK if active else 0)
    finally:
        for run in active:
            if run.process:
                programs.stop(run.process)
            run.cores.close()
        overseer.tell("")


def _time_out(active: Sequence[PrivateRun], waiting: Sequence[PrivateRun]) -> None:
    advice = "If it needs longer, give the entry a timeout."
    for run in active:
        run.fail(result_for("timeout", f"ran out of time: {run._running()}", advice))
    for run in waiting:
        run.failure = result_for("timeout", f"no time was left for the run {run.label}", advice)


def _take_cores(run: PrivateRun, active: Sequence[PrivateRun]) -> bool:
    """Take all the cores that a run needs, or none. Locks share them out among the specs."""
    jobs = supervisor.current.jobs
    needed = min(run.launch.cores, jobs)
    if needed + sum(min(each.launch.cores, jobs) for each in active) > jobs:
        return False
    for core in range(jobs):
        with contextlib.suppress(TimeoutError):
            turn = turn_at_output(os.path.abspath(f"core {core}"), writing=True, patience=0)
            run.cores.enter_context(turn)
            if not (needed := needed - 1):
                return True
    run.cores.close()
    return False


def _place(path: str, content: bytes | str) -> None:
    os.makedirs(path if path.endswith("/") else os.path.dirname(path), exist_ok=True)
    if isinstance(content, bytes):
        with open(path, "wb") as stream:
            stream.write(content)
        os.chmod(path, 0o700 if content.startswith(b"#!") else 0o600)
    elif not path.endswith("/"):
        shutil.copyfile(content, path)
        os.chmod(path, os.stat(content).st_mode & 0o700 | 0o600)


def _stamp(path: str) -> tuple[int, int]:
    status = os.lstat(path)
    return status.st_mtime_ns, status.st_size


def _tail(file: str, size: int) -> str:
    with contextlib.suppress(FileNotFoundError), open(file, "rb") as stream:
        stream.seek(max(0, os.path.getsize(file) - size))
        return stream.read().decode(errors="replace")
    return ""
