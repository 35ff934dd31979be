"""Apply every rule to each source, and make a report."""

import gc
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...checks import FAIL, HIGH, LOW, InputError, Result
from ...core.locations import Location
from ...core.phrases import distinct
from ...core.reasons import result_for
from ...core.report import Report, our_fault
from ...inputs import source_code
from .blocks import blocks_of
from .constants import constants_in
from .findings import Examined, Finding
from .ignore_comments import not_ignored
from .layouts import candidates_in
from .literals import groups_in
from .quotients import quotients_in
from .solvers import FoundSolver
from .spacing import spacings_in
from .stages import steps_in
from .stencils import lists_in
from .suitability import solvers_in
from .summary import summary
from .tables import examine

_FILES_FOR_A_PROCESS = 60  # fewer are read before one has started
_HOLDS_NO_SOLVER = ("verify_", "conftest")


class _Scanned(NamedTuple):
    results: list[Result]
    seen: Counter[str]
    solvers: list[tuple[str, FoundSolver]]


def scan(files: Sequence[str], jobs: int = 1) -> Report:
    if jobs > 1 and len(files) > _FILES_FOR_A_PROCESS:
        from concurrent.futures import ProcessPoolExecutor

        with ProcessPoolExecutor(min(jobs, len(files) // _FILES_FOR_A_PROCESS + 1)) as pool:
            scanned = list(pool.map(_scan_or_skip, files, chunksize=4))
    else:
        scanned = list(map(_scan_or_skip, files))
    results = [result for each in scanned for result in each.results]
    seen = sum((each.seen for each in scanned), Counter[str]())
    solvers = [solver for each in scanned for solver in each.solvers]
    results.insert(0, summary(seen, solvers, all(each.status != FAIL for each in results)))
    ids = distinct(f"scan::{result.reason}::{result.label}" for result in results)
    for result, result_id in zip(results, ids, strict=True):
        result.id, result.family = result_id, "scan"
    return Report(results, permissive=True)


def _scan_or_skip(file: str) -> _Scanned:
    gc.disable()  # it would walk each growing tree again and again, for a fifth of the time
    try:
        return _scan_file(file)
    except (InputError, RecursionError) as problem:
        why = problem if isinstance(problem, InputError) else "it is nested too deeply"
        place = getattr(problem, "location", None) or Location(file)
        result = result_for("not-scanned", f"skipped, as {why}", label=file, location=place)
    except Exception as problem:  # the other files are still read
        result = replace(our_fault(problem), label=file, location=Location(file))
    finally:
        gc.enable()
    return _Scanned([result], Counter(), [])


def _scan_file(file: str) -> _Scanned:
    source, name = source_code.read(file), os.path.basename(file)
    examined = list(_examined(source))
    findings = _each_once([each.finding for each in examined if each.finding])
    kept = not_ignored(findings, source)
    seen = Counter(each.noun for each in examined)
    seen.update(file=1, ignored=len(findings) - len(kept))
    has_solvers = not name.startswith(_HOLDS_NO_SOLVER)
    solvers = solvers_in(source.tree) if source.tree and has_solvers else ()
    return _Scanned([_result(each, file) for each in kept], seen, [(file, s) for s in solvers])


def _examined(source: source_code.SourceFile) -> Iterator[Examined]:
    yield from constants_in(source.code, source.comments)
    for block in blocks_of(source.tree) if source.tree else ():
        groups = [group for group in groups_in(block) if group.has_lists]
        yield from examine(each for group in groups for each in candidates_in(group))
        for group in groups:
            yield from lists_in(group, block)
        yield from steps_in(block)
        yield from quotients_in(block)
        yield from spacings_in(block)


def _each_once(findings: list[Finding]) -> list[Finding]:
    """Sort findings by line and drop repeats, as of a table that is assigned and passed on."""
    first: dict[tuple[int, str], Finding] = {}
    for each in findings:
        mend = each.diagnosis[0]["text"] if each.diagnosis else each.message
        first.setdefault((each.line, mend), each)
    return [first[key] for key in sorted(first)]


def _result(finding: Finding, file: str) -> Result:
    ignore = f"If it is meant, comment the line with: physverify: ignore[{finding.rule}]"
    advice, place = f"{finding.advice} {ignore}".strip(), Location(file, finding.line)
    fields = {"diagnosis": list(finding.diagnosis), "label": file, "location": place}
    severity = LOW if finding.is_slight else HIGH
    return result_for(finding.rule, finding.message, advice, failure_severity=severity, **fields)
