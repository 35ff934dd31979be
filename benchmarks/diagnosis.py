"""Score how often a seeded fault in a solver is caught, and how often its cause is named.

    python benchmarks/diagnosis.py [--cases DIR] [--jobs N] [NAME...]

Each folder of DIR holds a correct `solver.py`, its `spec.yaml`, and `faults.yaml`. A fault replaces
the text `old` with `new` in the solver. Its `causes` list every truthful diagnosis, and are empty
where no single factor, stage time, step count or boundary explains it. The solvers and faults were
written without sight of the code that diagnoses them, and the causes are model-labelled.
"""

import argparse
import json
import math
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import sympy
import yaml

FAULTS = Path(__file__).parent / "faults"
COMMAND = [sys.executable, "-m", "physverify", "run", "spec.yaml", "--json", "-"]
TIMEOUT = 300  # seconds for one run
FACTOR_TOLERANCE = 5e-4
STAGE_TOLERANCE = 1e-3

Entry = dict[str, Any]


@dataclass(frozen=True)
class Case:
    """A solver with one fault, or the correct solver if `fault` is None."""

    folder: Path
    fault: str | None = None
    old: str = ""
    new: str = ""
    causes: list[Entry] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.folder.name}: {self.fault or 'correct'}"

    def source(self) -> str:
        text = (self.folder / "solver.py").read_text(encoding="utf-8")
        if self.fault is None:
            return text
        if text.count(self.old) != 1:
            raise ValueError(f"{self}: {self.old!r} must occur exactly once in solver.py")
        return text.replace(self.old, self.new)


@dataclass(frozen=True)
class Score:
    """What one run reported. `code` is None if it timed out."""

    case: Case
    code: int | None
    checks: list[Entry]
    seconds: float
    stderr: str = ""

    @property
    def diagnoses(self) -> list[Entry]:
        return [entry for check in self.checks for entry in check.get("diagnosis") or []]

    @property
    def clean(self) -> bool:
        statuses = {check["status"] for check in self.checks}
        return self.code == 0 and bool(statuses) and statuses <= {"PASS", "EXACT"}

    @property
    def red(self) -> bool:
        return self.code == 1 and any(check["status"] == "FAIL" for check in self.checks)

    @property
    def named(self) -> bool:
        return bool(self.diagnoses) and not self.named_wrongly

    @property
    def named_wrongly(self) -> bool:
        return any(
            not any(matches(entry, cause) for cause in self.case.causes) for entry in self.diagnoses
        )

    @property
    def miss(self) -> str | None:
        """What went wrong, or None if the run did all that it should."""
        if self.case.fault is None:
            return None if self.clean else "not clean"
        if self.named_wrongly:
            return "named wrongly"
        if not self.red:
            return "not red"
        return "not named" if self.case.causes and not self.named else None


def cases(folder: Path | str = FAULTS) -> list[Case]:
    """List each correct solver and then its faults, for one solver's folder or a folder of them."""
    folder = Path(folder)
    found = []
    for path in sorted([*folder.glob("faults.yaml"), *folder.glob("*/faults.yaml")]):
        found.append(Case(path.parent))
        for fault in yaml.safe_load(path.read_text(encoding="utf-8")):
            found.append(
                Case(path.parent, fault["name"], fault["old"], fault["new"], fault["causes"])
            )
    return found


def score(case: Case) -> Score:
    """Run physverify on a temporary copy of the case."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / case.folder.name
        shutil.copytree(
            case.folder, copy, ignore=shutil.ignore_patterns("faults.yaml", "__pycache__")
        )
        (copy / "solver.py").write_text(case.source(), encoding="utf-8")
        start = time.perf_counter()
        try:
            run = subprocess.run(
                COMMAND, cwd=copy, capture_output=True, text=True, timeout=TIMEOUT, check=False
            )
        except subprocess.TimeoutExpired:
            return Score(case, None, [], TIMEOUT, f"no result after {TIMEOUT} s")
        seconds = time.perf_counter() - start
    try:
        checks = json.loads(run.stdout)["checks"]
    except (ValueError, KeyError):
        checks = []
    return Score(case, run.returncode, checks, seconds, run.stderr)


def matches(entry: Entry, cause: Entry) -> bool:
    """Tell whether a reported diagnosis is this cause."""
    kind = cause["kind"]
    if entry["kind"] != kind:
        return False
    if kind == "term":
        return (
            entry["equation"] == cause["equation"]
            and "".join(entry["term"].split()) == "".join(cause["term"].split())
            and same_factor(entry["factor"], cause["factor"])
        )
    if kind == "parameter":
        return entry["name"] == cause["name"] and same_factor(entry["factor"], cause["factor"])
    if kind == "stage":
        return entry["stage"] == cause["stage"] and all(
            abs(entry[key] - cause[key]) <= STAGE_TOLERANCE for key in ("observed", "expected")
        )
    if kind == "steps":
        return entry["observed"] - entry["expected"] == cause["extra"]
    if kind == "boundary":
        return same_boundary(entry["where"], cause["where"])
    raise ValueError(f"unknown kind of cause: {kind}")


def same_factor(reported: float, true: float) -> bool:
    return abs(reported - true) <= FACTOR_TOLERANCE * (abs(true) or 1)


def same_boundary(reported: str, true: str) -> bool:
    """Compare places such as `x = 1`. A bare axis is a wrap-around, which either end matches."""
    axis, _, end = (part.strip() for part in true.partition("="))
    if re.findall(r"\w+", reported)[:1] != [axis]:
        return False
    if not end:
        return True
    try:
        ends = [float(sympy.sympify(text)) for text in (reported.partition("=")[2], end)]
    except (TypeError, ValueError):
        return False
    return math.isclose(*ends, rel_tol=1e-3)


def print_miss(result: Score) -> None:
    print(f"{result.miss.upper()}  {result.case}")
    for check in result.checks:
        if check["status"] not in ("PASS", "EXACT"):
            first_line = (check.get("message") or "").partition("\n")[0]
            print(f"    {check['status']}: {first_line}")
    if result.named_wrongly:
        print(f"    reported: {result.diagnoses}")
    if not result.checks:
        print(f"    exit {result.code}:", *result.stderr.strip().splitlines()[-1:])
    sys.stdout.flush()


def print_totals(results: list[Score]) -> None:
    correct = [result for result in results if result.case.fault is None]
    faulty = [result for result in results if result.case.fault is not None]
    nameable = [result for result in faulty if result.case.causes]
    print()
    for label, count, total in [
        ("correct solvers clean", sum(result.clean for result in correct), len(correct)),
        ("faults red", sum(result.red for result in faulty), len(faulty)),
        ("nameable faults named", sum(result.named for result in nameable), len(nameable)),
        ("faults named wrongly", sum(result.named_wrongly for result in faulty), len(faulty)),
        ("unnameable faults", len(faulty) - len(nameable), len(faulty)),
    ]:
        print(f"{label:<22}{count:>4} of {total:<4}{count / (total or 1):>5.0%}")
    for kind in ("ode", "pde"):
        seconds = [
            check["evidence"]["search_seconds"]
            for result in faulty
            for check in result.checks
            if check["family"] == kind and "search_seconds" in check["evidence"]
        ]
        if seconds:
            print(
                f"search for a cause, {kind}: median {statistics.median(seconds):.1f} s, longest "
                f"{max(seconds):.1f} s, {sum(s < 2 for s in seconds)} of {len(seconds)} under 2 s"
            )
    print("slowest runs")
    for result in sorted(results, key=lambda result: result.seconds, reverse=True)[:5]:
        print(f"{result.seconds:>8.1f} s  {result.case}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Score the diagnosis of seeded faults.")
    parser.add_argument("names", nargs="*", metavar="NAME", help="score only these solvers")
    parser.add_argument("--cases", type=Path, default=FAULTS, metavar="DIR")
    parser.add_argument("--jobs", type=int, default=1, help="more than one slows each run")
    args = parser.parse_args()
    chosen = cases(args.cases)
    if not chosen:
        parser.error(f"no faults.yaml under {args.cases}")
    if unknown := set(args.names) - {case.folder.name for case in chosen}:
        parser.error(f"no such solver: {', '.join(sorted(unknown))}")
    chosen = [case for case in chosen if not args.names or case.folder.name in args.names]
    results = []
    with ThreadPoolExecutor(args.jobs) as pool:
        for result in pool.map(score, chosen):
            results.append(result)
            if result.miss:
                print_miss(result)
    print_totals(results)


if __name__ == "__main__":
    main()
