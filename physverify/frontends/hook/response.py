"""Turn a hook's event into its exit code and its words."""

import contextlib
import os
import signal
from collections.abc import Iterator
from typing import BinaryIO

from ...checks import InputError
from ...core.locks import turn_at
from ...core.report import DEADLINE, Report, could_not_check, our_fault
from ...reports import brief, text
from . import events, projects

# Claude Code gives the model our words on 2 alone. On 1 it shows them to the user.
_SILENT, _FOR_THE_USER, _FOR_THE_MODEL = 0, 1, 2
_GRACE = 5.0  # seconds, for the runner to meet the deadline itself


class _Overdue(BaseException):
    """The hook's alarm rang. It is no `Exception`, so that no handler takes it for a fault."""


def answer(stream: BinaryIO, seconds: float, cached: bool | None = None) -> tuple[int, str]:
    folder = ""
    try:
        event = events.read(stream)
        if event is None or (event.file and projects.is_prose(event.file)):
            return _SILENT, ""
        with _alarm(2 * seconds + _GRACE):
            report = _checked(event, seconds, cached)
        folder = "" if os.getcwd() == event.cwd else os.getcwd()
    except events.WrongEvent as problem:
        return _FOR_THE_USER, f"physverify: {text.one_line(str(problem))}\n"
    except InputError as problem:
        report = Report([could_not_check("hook", str(problem), problem.location)])
    except _Overdue:
        message = "the deadline passed while looking for specs; name them under [tool.physverify]"
        report = Report([could_not_check("hook", message, reason=DEADLINE)])
    except Exception as problem:
        report = Report([our_fault(problem)])
    if report is None or report.passed:
        return _SILENT, ""
    return _FOR_THE_MODEL, brief.render(report, folder)


def _checked(event: events.Event, seconds: float, cached: bool | None) -> Report | None:
    """Run the nearest project that has specs, and leave it as the current folder."""
    from ...runner import runner, settings

    for folder in projects.candidates(event):
        os.chdir(folder)
        loaded = settings.load({}).without_functional()
        loaded = loaded._replace(cached=loaded.cached is not False if cached is None else cached)
        with turn_at(os.curdir, patience=seconds):  # parallel edits start hooks together
            report = runner.run(loaded, seconds=seconds)
        if report.results:
            return report
    return None


@contextlib.contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    """Interrupt the block after `seconds`: a hook that its caller times out tells nothing."""

    def ring(number: int, frame: object) -> None:
        raise _Overdue

    if hasattr(signal, "alarm"):
        signal.signal(signal.SIGALRM, ring)
        signal.alarm(round(seconds))
    try:
        yield
    finally:
        if hasattr(signal, "alarm"):
            signal.alarm(0)
