"""Find the sources, apply every rule to each, and make a report."""

from __future__ import annotations

import gc
import os
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..checks import FAIL, PASS, SKIP, InputError, Result
from ..locations import Location
from ..phrases import counted, distinct, listed
from ..report import Report, our_fault
from . import sources
from .blocks import Function, blocks_of
from .constants import constants_in
from .findings import Examined, Finding
from .literals import groups_in
from .quotients import quotients_in
from .solvers import Solver, described
from .spacing import spacings_in
from .stages import steps_in
from .stencils import lists_in
from .tables import tables_in

_NOUNS = ("Runge-Kutta table", "stencil", "constant", "grid spacing")
_IGNORE = re.compile(r"physverify:\s*ignore(-file)?\s*(?:\[([^\]]*)\])?", re.IGNORECASE)
_LISTED_SOLVERS = 10
_FILES_FOR_A_PROCESS = 60  # fewer are read before one has started


class _Scanned(NamedTuple):
    results: list[Result]
    seen: Counter[str]
    solvers: list[tuple[str, Solver]]


def scan(files: Sequence[str], jobs: int = 1) -> Report:
    if jobs > 1 and len(files) > _FILES_FOR_A_PROCESS:
        from concurrent.futures import ProcessPoolExecutor

        with ProcessPoolExecutor(min(jobs, len(files) // _FILES_FOR_A_PROCESS + 1)) as pool:
            scanned = list(pool.map(_scan_file, files, chunksize=4))
    else:
        scanned = list(map(_scan_file, files))
    results = [result for each in scanned for result in each.results]
    seen = sum((each.seen for each in scanned), Counter[str]())
    solvers = [solver for each in scanned for solver in each.solvers]
    results.insert(0, _summary(seen, solvers, any(each.status == FAIL for each in results)))
    ids = distinct(f"scan::{result.reason}::{result.label}" for result in results)
    for result, result_id in zip(results, ids, strict=True):
        result.id, result.family = result_id, "scan"
    return Report(results, permissive=True)


def _scan_file(file: str) -> _Scanned:
    gc.disable()  # it would walk each growing tree again and again, for a fifth of the time
    try:
        source = sources.read(file)
        examined = list(_examined(source, file))
        solvers = [(file, solver) for solver in _solvers(source, file)]
    except (InputError, RecursionError) as problem:
        why = problem if isinstance(problem, InputError) else "it is nested too deeply"
        result = Result(SKIP, f"skipped, as {why}", reason="not-scanned", label=file)
        result.location = getattr(problem, "location", None) or Location(file)
        return _Scanned([result], Counter(), [])
    except Exception as problem:  # the other files are still read
        return _Scanned(
            [replace(our_fault(problem), label=file, location=Location(file))], Counter(), []
        )
    finally:
        gc.enable()
    findings = {
        (f.line, f.diagnosis[0]["text"] if f.diagnosis else f.message): f
        for _, f in examined[::-1]
        if f
    }
    kept = [_result(f, file) for _, f in sorted(findings.items()) if not _is_ignored(f, source)]
    nouns = ["file", *(each.noun for each in examined), *["ignored"] * (len(findings) - len(kept))]
    return _Scanned(kept, Counter(nouns), solvers)


def _examined(source: sources.Source, file: str) -> Iterator[Examined]:
    yield from constants_in(source.code, source.comments)
    for block in blocks_of(source.tree) if source.tree else ():
        for group in groups_in(block):
            if any(isinstance(item.value, list) for item in group.items):
                yield from tables_in(group, block, os.path.basename(file), source.comments)
                yield from lists_in(group, block)
        yield from steps_in(block)
        yield from quotients_in(block)
        yield from spacings_in(block)


def _is_ignored(finding: Finding, source: sources.Source) -> bool:
    own = {finding.line, *finding.lines}
    own |= {line - 1 for line in own if line > 1 and not source.code[line - 2].strip()}
    for line, comment in enumerate(source.comments, 1):
        match = _IGNORE.search(comment)
        if not match or not (match[1] or line in own):
            continue
        if match[2] is None or finding.rule in re.split(r"[\s,]+", match[2].lower()):
            return True
    return False


def _result(finding: Finding, file: str) -> Result:
    ignore = f"If it is meant, comment the line with: physverify: ignore[{finding.rule}]"
    return Result(
        FAIL,
        finding.message,
        reason=finding.rule,
        advice=f"{finding.advice} {ignore}".strip(),
        diagnosis=list(finding.diagnosis),
        label=file,
        location=Location(file, finding.line),
    )


def _solvers(source: sources.Source, file: str) -> Iterator[Solver]:
    if source.tree and not re.match(r"verify_|conftest", os.path.basename(file)):
        for node in source.tree.body:
            if (
                isinstance(node, Function)
                and node.name[0] != "_"
                and (solver := described(node)).kind
            ):
                yield solver


def _summary(
    seen: Counter[str], solvers: Sequence[tuple[str, Solver]], has_findings: bool
) -> Result:
    things = listed(counted(seen[noun], noun) for noun in _NOUNS if seen[noun])
    things = things or "no Runge-Kutta table, stencil, known constant or grid spacing"
    lines = [
        f"read {counted(seen['file'], 'file')}, with {things}"
        + "; found no fault" * (not has_findings)
    ]
    lines[0] += (
        f" but {seen['ignored']} that comments ignore"
        if seen["ignored"] and not has_findings
        else ""
    )
    stems = distinct(re.sub(r"\W", "_", solver.function) for _, solver in solvers)
    entries = [
        {
            "file": file,
            "line": solver.line,
            "function": solver.function,
            "kind": solver.kind,
            "command": _command(file, solver, stem),
        }
        for (file, solver), stem in zip(solvers, stems, strict=True)
    ]
    if entries:
        lines.append("These look like solvers, which only a spec can check. To start one:")
        lines += [f"  {each['command']}" for each in entries[:_LISTED_SOLVERS]]
        more = len(entries) - _LISTED_SOLVERS
        lines += [f"  and {more} more, in the JSON report"] * (more > 0)
    counts = {
        f"{noun.lower().replace(' ', '_').replace('-', '_')}s": seen[noun]
        for noun in ("file", *_NOUNS)
    }
    evidence = {**counts, "ignored": seen["ignored"], "solvers": entries}
    return Result(PASS, "\n".join(lines), reason="scanned", label="sources", evidence=evidence)


def _command(file: str, solver: Solver, stem: str) -> str:
    spec = f"verify_{re.sub(r'[ (]+', '_', stem).rstrip(')')}.yaml"
    return shlex.join(["physverify", "init", spec, "--solver", file, "--function", solver.function])
