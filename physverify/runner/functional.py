"""Read the project's own test results from JUnit XML."""

from __future__ import annotations

import glob
import os
from collections.abc import Sequence
from xml.parsers import expat

from ..checks import InputError
from ..core.locations import Location
from ..core.report import FunctionalTests

MAX_BYTES = 2**29
MAX_DEPTH = 100
_NOT_RUN = {"notrun", "disabled", "skipped", "suppressed"}  # as GoogleTest and CTest mark them


def read(patterns: Sequence[str]) -> FunctionalTests:
    passed, skipped, failed = 0, 0, []
    for file in dict.fromkeys(file for pattern in patterns for file in _files(pattern)):
        tally = _read_file(file)
        passed, skipped = passed + tally.passed, skipped + tally.skipped
        failed += tally.failed
    return FunctionalTests(passed, tuple(failed), skipped)


def _files(pattern: str) -> list[str]:
    files = [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern, recursive=True))
    if not files:
        raise InputError(
            f"no functional test results at {pattern}; run the tests first, "
            f"for example with pytest --junitxml={pattern}"
        )
    return [os.path.normpath(file) for file in files]


def _read_file(file: str) -> _Tally:
    tally, parser = _Tally(), expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler, parser.EndElementHandler = tally.enter, tally.leave
    parser.EntityDeclHandler = _refuse_entities
    try:
        if os.path.getsize(file) > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES // 2**20} MiB")
        with open(file, "rb") as stream:
            parser.Parse(stream.read(), True)
    except (OSError, ValueError, LookupError, expat.ExpatError) as problem:
        message = f"{file} cannot be read as JUnit XML: {problem}. Write it again from the tests."
        raise InputError(message, Location(file, max(parser.CurrentLineNumber, 1))) from None
    # A suite that crashed may count failures which no test case shows.
    if tally.declared_failures > tally.failed_specs and not tally.failed:
        tally.failed.append(f"a failure that {file} counts but does not name")
    return tally


def _refuse_entities(*declaration: object) -> None:
    raise ValueError("it declares entities, which can expand without limit")


class _Tally:
    def __init__(self) -> None:
        self.passed = self.skipped = self.declared_failures = self.failed_specs = 0
        self.failed: list[str] = []
        self.open: list[tuple[str, str]] = []  # (tag, name) of the enclosing elements
        self.outcome, self.status = "passed", ""  # of the test case that is open
        self.is_a_spec = False

    def enter(self, qualified_tag: str, written: dict[str, str]) -> None:
        tag = qualified_tag.rpartition(" ")[2].lower()
        attributes = {key.lower(): value.strip() for key, value in written.items()}
        if not self.open and tag not in ("testsuites", "testsuite"):
            raise ValueError(f"it starts with <{tag}>, not <testsuites> or <testsuite>")
        if len(self.open) == MAX_DEPTH:
            raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
        parent, parent_name = self.open[-1] if self.open else ("", "")
        if tag in ("testsuites", "testsuite"):
            counts = (attributes.get(key, "") for key in ("failures", "errors"))
            self.declared_failures += sum(int(count) for count in counts if count.isdecimal())
        elif tag == "testcase":
            self.status, self.is_a_spec = attributes.get("status", "").lower(), False
            marks = {self.status, attributes.get("result", "").lower()}
            failed = not marks.isdisjoint(("fail", "failed", "failure", "error"))
            self.outcome = "failed" if failed else "skipped" if marks & _NOT_RUN else "passed"
        elif tag == "property" and attributes.get("name") == "physverify_tested":
            self.is_a_spec = True  # our pytest plugin's; the run judges those itself
        elif tag in ("failure", "error") and parent == "testcase":
            self.outcome = "failed"
        elif tag in ("failure", "error") and parent.startswith("testsuite"):
            self.failed.append(parent_name or "a test suite")
        elif tag == "skipped" and parent == "testcase" and self.outcome != "failed":
            # CTest writes a test that it could not start as skipped, yet counts it as failed.
            chosen = attributes.get("message", "").startswith(("SKIP_", "Disabled"))
            self.outcome = "failed" if self.status == "notrun" and not chosen else "skipped"
        name = ".".join(filter(None, (attributes.get("classname"), attributes.get("name"))))
        self.open.append((tag, name))

    def leave(self, qualified_tag: str) -> None:
        tag, name = self.open.pop()
        if tag == "testcase" and self.is_a_spec:
            self.failed_specs += self.outcome == "failed"
        elif tag == "testcase" and self.outcome == "failed":
            self.failed.append(name or "an unnamed test")
        elif tag == "testcase":
            self.passed += self.outcome == "passed"
            self.skipped += self.outcome == "skipped"
