"""Time one small spec under two commands, as whole processes in alternating runs.

    python benchmarks/speed.py OURS THEIRS [--spec FILE] [--runs N]

Install each into an environment of its own first (not editable), and pass the two `physverify`
executables. Memory is the largest resident set of any process in a run, and needs Linux.
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import time
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "verify_damped_oscillator.py"


def measure(command: Path, spec: Path) -> tuple[float, float]:
    """Seconds and megabytes for one run, which must pass."""
    began = time.perf_counter()
    with subprocess.Popen(
        [command.absolute(), "run", spec.name], cwd=spec.parent, stdout=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} did not pass {spec}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description="Time one spec under two commands.")
    parser.add_argument("commands", nargs=2, type=Path)
    parser.add_argument("--spec", type=Path, default=EXAMPLE)
    parser.add_argument("--runs", type=int, default=41)
    args = parser.parse_args()
    rounds = [[measure(each, args.spec) for each in args.commands] for _ in range(args.runs + 1)]
    del rounds[0]  # it warms the disk cache
    for command, runs in zip(args.commands, zip(*rounds, strict=True), strict=True):
        seconds, megabytes = zip(*runs, strict=True)
        print(f"{1000 * statistics.median(seconds):6.0f} ms {max(megabytes):5.0f} MB  {command}")
    ratios = [ours[0] / theirs[0] for ours, theirs in rounds]
    low, median, high = statistics.quantiles(ratios, n=4)
    print(f"ratio {median:.2f} (quartiles {low:.2f} to {high:.2f})")


if __name__ == "__main__":
    main()
