"""Time `physverify scan` on installed packages, or see what it makes of mistyped tables.

    python benchmarks/scan.py [PACKAGE]...
    python benchmarks/scan.py --tables

The tables and their 400 slips are those of `tables.py`, written as lists with meaningless names.

The packages are by default numpy and scipy. Each figure is the median of whole processes, which
alternate with one that calls `ast.parse` on each Python file. Memory is the peak of the sum over
the command and its workers, sampled with `ps`, so pages that they share count once for each.
"""

from __future__ import annotations

import importlib.util
import json
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from physverify.inputs.source_code import LANGUAGES
from physverify.tools.scan.files import find_sources
from physverify.tools.scan.scanner import scan as scan_files

RUNS = 3
SLIPS, SEED = 400, 1
NAMES = {"A": "p", "b": "q", "c": "r", "embedded": "s", "error": "t"}
PARSE = """
import ast, sys, warnings
warnings.simplefilter("ignore")
for name in sys.stdin.read().splitlines():
    with open(name, "rb") as file:
        ast.parse(file.read())
"""


class Cost(NamedTuple):
    wall: float
    cpu: float


def cost_of(command: list[str], typed: str = "") -> Cost:
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, input=typed, text=True, capture_output=True)
    wall, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode > 1 or done.stderr:
        raise SystemExit(done.stderr or done.stdout)
    return Cost(wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def peak_megabytes(command: list[str]) -> float:
    """In a run of its own, as sampling takes time from it."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True) as process:
        while process.poll() is None:
            listing = subprocess.check_output(["ps", "-A", "-o", "pgid=,rss="], text=True)
            rows = [tuple(map(int, line.split())) for line in listing.splitlines()]
            peak = max(peak, sum(size for group, size in rows if group == process.pid))
            time.sleep(0.05)
    return peak * 1024 / 1e6


def measure(package: str, report: Path) -> None:
    spec = importlib.util.find_spec(package)
    if spec is None or not spec.submodule_search_locations:
        raise SystemExit(f"no package {package} is installed")
    folder = spec.submodule_search_locations[0]
    files, _ = find_sources([folder], tuple(LANGUAGES))
    python = "\n".join(file for file in files if file.endswith(".py"))
    scan = [sys.executable, "-m", "physverify", "scan", folder, "--json", str(report)]
    pairs = [(cost_of(scan), cost_of([sys.executable, "-c", PARSE], python)) for _ in range(RUNS)]
    summary, *others = json.loads(report.read_text("utf-8"))["checks"]
    skipped = sum(check["reason"] == "not-scanned" for check in others)
    print(
        f"{package}: {summary['evidence']['files']} files, {skipped} skipped, "
        f"{len(others) - skipped} findings, "
        f"{statistics.median(ours.wall for ours, _ in pairs):.1f} s, "
        f"{peak_megabytes(scan):.0f} MB; against parsing, "
        f"{statistics.median(ours.wall / bare.wall for ours, bare in pairs):.2f} in wall time and "
        f"{statistics.median(ours.cpu / bare.cpu for ours, bare in pairs):.2f} in CPU time"
    )


def findings_in(lists: dict[str, np.ndarray], file: Path) -> list:
    lines = (f"{NAMES[key]} = {value.tolist()}\n" for key, value in lists.items())
    file.write_text("".join(lines), "utf-8")
    return scan_files([str(file)]).results[1:]


def measure_tables(file: Path) -> None:
    from tables import mistyped, published

    given = published()
    tables = {
        name: {key: np.array(value, float) for key, value in keys.items() if key in NAMES}
        for name, keys in given.items()
    }
    clean = sum(not findings_in(lists, file) for lists in tables.values())
    print(f"{clean} of {len(tables)} tables give no finding as published")
    rng, tally = random.Random(SEED), Counter[tuple[str, str]]()
    for name in rng.choices(sorted(tables), k=SLIPS):
        lists = {key: value.copy() for key, value in tables[name].items()}
        entries = [(k, at) for k, v in lists.items() for at in np.ndindex(v.shape)]
        key, at = rng.choice([(k, at) for k, at in entries if abs(lists[k][at]) > 1e-6])
        right = float(lists[key][at])
        lists[key][at] = mistyped(right, rng)
        entry = NAMES[key] + "".join(f"[{index}]" for index in at)
        causes = [cause for each in findings_in(lists, file) for cause in each.diagnosis]
        is_right = all(c["name"] == entry and abs(c["expected"] - right) < 1e-6 for c in causes)
        outcome = "silent" if not causes else "mended" if is_right else "another mend"
        order = given[name]["order"]
        tally["4 or more" if order > 3 else "3" if order == 3 else "1 or 2", outcome] += 1
        if outcome != "mended" and order > 2:
            print(f"  {outcome}: {name}, {key}{list(at)}", *(cause["name"] for cause in causes))
    for (orders, outcome), count in sorted(tally.items()):
        print(f"{count} of {SLIPS}: order {orders}, {outcome}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1:] == ["--tables"]:
            measure_tables(Path(scratch) / "table.py")
            return
        for package in sys.argv[1:] or ["numpy", "scipy"]:
            measure(package, Path(scratch) / "report.json")


if __name__ == "__main__":
    main()
