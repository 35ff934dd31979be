"""Follow one spec's worker, and account for every check even if the worker dies."""

import math
import os
import re
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from itertools import takewhile
from typing import Any

from ..checks import SKIP, Result
from ..core.encoding import decode_result, encode_result
from ..core.locations import Location, is_users_file
from ..core.offspring import crash_of
from ..core.phrases import distinct
from ..core.reasons import result_for
from ..core.report import DEADLINE, SPEC_NOT_LOADED
from ..core.statements import Statement
from .protocol import BUILDING, STACK_FOLLOWS, Decoder, GivenAnswer, Job, Planned

MAX_OUTPUT = 8000  # bytes kept of what a check printed: the last ones
_PLAIN = ("parts", "stated", "build_seconds")  # of a run, which JSON gives back as they were
_STACK_BYTES = 60_000  # room for a stack dump after that
_GRACE = 2.0  # seconds, for the worker's own watchdog to act first, and for exit handlers
_DUMP_START = re.compile(
    rf"Fatal Python error: |Windows fatal exception: |Timeout \([\d:. a-z,]+\)!\n|{STACK_FOLLOWS}"
)
_ENTRY_FILES = [os.path.join(os.path.dirname(__file__), n) for n in ("execution.py", "loader.py")]
_DUMP_FRAME = re.compile(r'^  File "(.*)", line (\d+) in (.*)$', re.MULTILINE)


class SpecRun:
    """One spec, through as many workers as it takes."""

    def __init__(self, job: Job, spec: str, python: str | None) -> None:
        self.job, self.spec, self.python = job, spec, python
        self.is_enough: Callable[[Result], bool] = lambda result: False  # to run no more checks
        self.foreseen: Collection[str] = ()  # reasons of failures that leave nothing to look into
        self.builds_to_come = job.builds
        self.written: set[str] = set()  # the output files, whose old ones are set aside
        self.scratch: set[str] = set()  # folders to remove once its worker has ended
        self.is_withdrawn = False  # an old file has taken the place of what it wrote
        self.why_not_cached = ""
        self.build_seconds = self.paused_at = 0.0
        self.start_over()

    def start_over(self) -> None:
        self.read: dict[tuple[str, str], Any] = {}  # facts on what it took to be there already
        self.pause = ""  # what the worker says it does, as while its clock is stopped
        self.plan: list[Planned] = []
        self.results: list[Result] = []
        self.by_check: dict[str, list[Result]] = {}  # the same, by their checks' ids
        self.parts: dict[str, str] = {}  # a result's id -> what tells it from its check's others
        self.stated: dict[str, list[Statement]] = {}  # by the check's id, if the job asks
        self.answers: dict[str, list[GivenAnswer]] = {}  # likewise
        self.done = 0  # checks, each of which has one result or more
        self.complete = False
        self.output = b""  # of the check that is running

    def next_job(self) -> Job:
        """Prepare for a new worker, which takes up where the last one ended."""
        self.decoder = Decoder(self.job.token)
        self.loading, self.worker_done = True, False
        self._begin(self.job.load_timeout)
        return self.job._replace(first=self.done)

    @property
    def doing(self) -> str:
        running = not self.loading and not self.complete
        label = self.plan[self.done].label if running else self.spec
        return f"{label} ({self.pause})" if self.pause else label

    @property
    def has_output_to_show(self) -> bool:
        """Whether the user's own code failed or was interrupted, so that its files may tell why."""
        failures = (r for r in self.results if r.failed and r.reason not in self.foreseen)
        return not self.job.is_in_copy and (not self.complete or any(failures))

    def has_read_too_early(self) -> bool:
        """Say whether a file or a program that it used has been made anew since."""
        if not self.read:
            return False
        from .startup.facts import look

        return any(look(*subject) != found for subject, found in self.read.items())

    def receive(self, data: bytes) -> None:
        for kind, body in self.decoder.feed(data):
            if kind == "output":
                self.output = (self.output + body)[-MAX_OUTPUT - _STACK_BYTES :]
            elif kind == "plan":
                self._take_plan([Planned(*entry) for entry in body])
            elif kind == "paused":
                self.pause, self.deadline, self.paused_at = body, math.inf, time.monotonic()
            elif kind == "resumed":
                self.build_seconds += (time.monotonic() - self.paused_at) * (self.pause == BUILDING)
                self.pause, self.deadline = "", time.monotonic() + body + _GRACE
            elif kind == "doing":
                self.pause = body
            elif kind == "scratch":
                self.scratch.add(body)
            elif kind == "kept":
                self.scratch.discard(body)
            elif kind == "reads":
                self.read.setdefault((body[0], body[1]), body[2])
            elif kind == "writes":
                self.written.add(body)
            elif kind == "unloaded":
                self._not_loaded(decode_result(body))
            elif kind == "stated" and not self.complete:
                self.stated[self.plan[self.done].id] = body
            elif kind == "answer" and not self.complete:
                self.answers.setdefault(self.plan[self.done].id, []).append(GivenAnswer(*body))
            elif kind == "results" and not self.complete:
                self._record(*map(decode_result, body))
            self.worker_done |= kind == "done"

    def worker_ended(self, exit_code: int, *, overdue: bool) -> None:
        if self.complete:
            return
        self.receive(b"")
        text = self.output.decode(errors="replace")
        dumps = list(_DUMP_START.finditer(text))
        cut = dumps[-1].start() if dumps else len(text)
        self.output, dump = text[:cut].encode(), text[cut:]
        advice = ""
        if overdue or dump.startswith("Timeout"):
            reason, message = "timeout", f"timed out after {self.limit:g} s"
            advice = "If it needs longer, raise --timeout, or the check's budget_s or timeout."
        elif crash := crash_of(exit_code):
            reason, message = "crash", f"crashed: {crash}"
        else:
            reason = "exited"
            message = f"the process exited with code {exit_code} before giving a result"
        if self.loading and self.python and not dump:
            message += f"\nThe interpreter was {self.python}; --python chooses another."
        calls = _users_calls(dump)
        shown = [f"{os.path.basename(at.file)}:{at.line} in {name}" for at, name in calls[:8]]
        result = result_for(reason, message, advice, seconds=time.monotonic() - self.began)
        result.location = calls[0][0] if calls else None
        result.evidence = {"calls": shown[::-1], "exit_code": exit_code}
        if self.loading:
            self._not_loaded(result)
        else:
            self._record(result)

    def file_of(self, answer: GivenAnswer) -> str:
        return os.path.join(str(self.job.answers), answer.name)

    def remove_scratch(self) -> None:
        while self.scratch:
            from shutil import rmtree

            rmtree(self.scratch.pop(), ignore_errors=True)

    def abandon(self, seconds: float) -> None:
        """Give up on the remaining checks, because the whole run's time is over."""
        message = f"not finished within the deadline of {seconds:g} s; raise --deadline if need be"
        self.give_up(result_for(DEADLINE, message))

    def saved(self) -> dict[str, Any]:
        """Return a complete run in JSON's types, for `restore`."""
        results = {key: list(map(encode_result, own)) for key, own in self.by_check.items()}
        known = {key: getattr(self, key) for key in (*_PLAIN, "plan", "answers", "is_withdrawn")}
        return known | {"results": results}

    def restore(self, saved: Mapping[str, Any], *, cached: bool = False) -> None:
        by_check = {
            key: [replace(decode_result(each), cached=cached) for each in own]
            for key, own in saved["results"].items()
        }
        self.answers = {k: [GivenAnswer(*x) for x in own] for k, own in saved["answers"].items()}
        vars(self).update({key: saved[key] for key in _PLAIN}, builds_to_come=())
        self.plan, self.by_check = [Planned(*each) for each in saved["plan"]], by_check
        self.results = [result for own in by_check.values() for result in own]
        self.done, self.complete = len(self.plan), True

    def _begin(self, limit: float) -> None:
        self.limit, self.output, self.pause = limit, b"", ""
        self.began = time.monotonic()
        self.deadline = self.began + limit + _GRACE

    def _advance(self) -> None:
        self.complete |= self.job.list_only or self.done == len(self.plan)
        self._begin(0 if self.complete else self.plan[self.done].timeout)

    def _take_plan(self, plan: list[Planned]) -> None:
        if self.results and plan != self.plan:
            self._not_loaded(
                result_for("invalid-check", "it gave other checks than the first time")
            )
            return
        self.plan, self.loading = plan, False
        self._advance()

    def _record(self, *results: Result) -> None:
        planned = self.plan[self.done]
        parts = distinct(f": {each.family} {each.label}".rstrip() for each in results)
        for result, part in zip(results, parts, strict=True):
            self._keep(result, planned, part if len(results) > 1 else "")
            self.parts[self.results[-1].id] = part[2:]
        self.done += 1
        if any(map(self.is_enough, self.by_check[planned.id])):
            self.complete = self.worker_done = True
        self._advance()

    def _not_loaded(self, cause: Result) -> None:
        """Give up on a spec whose loading ended in `cause`. Only a first load may skip it."""
        if cause.status == SKIP and not self.results:
            self.give_up(cause)
            return
        when = " again after the last check's crash" if self.results else ""
        message = f"the spec could not be loaded{when}: {cause.message}"
        facts = {"evidence": cause.evidence, "location": cause.location, "seconds": cause.seconds}
        self.give_up(result_for(SPEC_NOT_LOADED, message, cause.advice, **facts))

    def give_up(self, result: Result) -> None:
        """End the run, with this result for every check that has none yet."""
        whole_spec = Planned(f"{self.job.name}::spec::load", "spec", self.spec, self.job.path, 1)
        for planned in self.plan[self.done :] or [whole_spec]:
            self._keep(result, planned)
        self.complete = True
        self._advance()

    def _keep(self, result: Result, planned: Planned, part: str = "") -> None:
        output = self.output[-MAX_OUTPUT:].decode(errors="replace")
        if len(self.output) > MAX_OUTPUT:
            output = "[earlier output left out]\n" + output
        kept = replace(
            result,
            id=planned.id + part,
            family=planned.family,
            label=planned.label + part,
            spec=self.spec,
            failure_severity=planned.severity,
            location=result.location or Location(planned.file, planned.line),
            output=output if result.failed else "",
            cached=False,
        )
        self.results.append(kept)
        self.by_check.setdefault(planned.id, []).append(kept)


def _users_calls(dump: str) -> list[tuple[Location, str]]:
    """List the user's frames in a faulthandler dump, innermost first, down to the worker's."""
    # The thread that crashed; else the main one, which is listed last.
    threads = re.split(r"(?m)^(?=Thread 0x|Current thread 0x)", dump)
    dump = next((stack for stack in threads if stack.startswith("Current")), threads[-1])
    frames = (
        (Location(_unescaped(file), int(line)), _unescaped(function))
        for file, line, function in _DUMP_FRAME.findall(dump)
    )
    # Below the frames that run a check lie those of the command that forked the worker.
    inside = takewhile(lambda frame: frame[0].file not in _ENTRY_FILES, frames)
    return [frame for frame in inside if is_users_file(frame[0].file)]


def _unescaped(text: str) -> str:
    escape = r"\\(?:x[89a-f][0-9a-f]|u[0-9a-f]{4}|U000[0-9a-f]{5})"
    return re.sub(escape, lambda match: chr(int(match[0][2:], 16)), text)
