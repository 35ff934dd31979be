"""Hold an entry's answer to its baseline, and hand it to a review or to `bless`."""

import os
import re
import shlex
from collections.abc import Iterator

from ...checks import InputError, Result
from ...core import supervisor
from ...core.phrases import listed
from ...core.reasons import result_for
from ...formulas.formula import constant
from ...numerics.arrays import checked_number
from ..entry import Entry
from . import storage
from .answer import Answer, Leeway
from .wording import compared

OF_BASELINES = ("no-baseline", "limit-changed", "accuracy-lost", "answer-changed")  # failures


def baseline_results(entry: Entry, answer: Answer) -> Iterator[Result]:
    leeway, path = _leeway(entry), _path(entry)
    if supervisor.current.takes_answers:
        supervisor.current.take_answer(lambda file: storage.write(answer, file), leeway, path)
    if path:
        result = _against_the_file(entry, path, answer, leeway)
        result.family, result.label = "baseline", ""
        result.location = entry.document.locate((*entry.path, "baseline"))
        yield result


def _leeway(entry: Entry) -> Leeway:
    numbers = {}
    for key in entry.fields.keys() & {"rtol", "atol", "floor"}:
        with entry.blaming(key):
            numbers[key] = checked_number(key, constant(entry.fields[key]))
    names = entry.fields.get("fields")
    return Leeway(**numbers, names=[names] if isinstance(names, str) else names)


def _path(entry: Entry) -> str | None:
    """Give the file's path. Each combination of a matrix has its own, named by its values."""
    if "baseline" not in entry.fields:
        return None
    stem, suffix = os.path.splitext(entry.fields["baseline"])
    if "matrix" in entry.fields and (label := re.search(r"\[(\w+=.*)\]$", entry.fields["name"])):
        stem += "-" + re.sub(r"[^\w.=+-]+", "-", label[1])
    return os.path.abspath(os.path.join(entry.project.folder, stem + suffix))


def _against_the_file(entry: Entry, path: str, answer: Answer, leeway: Leeway) -> Result:
    command = f"physverify bless {shlex.quote(entry.document.file or '')}".removesuffix(" ''")
    try:
        if (old := storage.read(path)).labels != answer.labels:
            levels = listed(filter(None, old.labels)) or "one run"
            raise InputError(f"is outdated, as it holds other levels: {levels}")
        now = [*answer.fields, *answer.broken]
        if leeway.names and (added := [name for name in now if name not in old.fields]):
            raise InputError(f"is outdated, as it lacks {listed(added)}")
    except InputError as problem:
        name = os.path.relpath(path, entry.project.folder or os.curdir)
        advice = f"If today's results are right, store them, and commit the file: {command}"
        return result_for("no-baseline", f"the baseline {name} {problem}", advice)
    return compared(old, answer, leeway, f"If that is meant, store the new answer: {command}")
