"""Time `physverify scan` on installed packages, against merely parsing the same files.

    python benchmarks/scan.py [PACKAGE]...

By default they are numpy and scipy. Each figure is the median of whole processes, which alternate
with one that calls `ast.parse` on each Python file. Memory is the peak of the sum over the command
and its workers, sampled with `ps`, so pages that they share count once for each.
"""

from __future__ import annotations

import importlib.util
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from physverify.inputs.source_code import LANGUAGES
from physverify.tools.scan.files import find_sources

RUNS = 3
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


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for package in sys.argv[1:] or ["numpy", "scipy"]:
            measure(package, Path(scratch) / "report.json")


if __name__ == "__main__":
    main()
