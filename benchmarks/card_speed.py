"""Time the card checkers and the table reader against their baselines, in alternating runs.

    python benchmarks/card_speed.py [--rows N]

Run it with the interpreter of an installed copy (not editable). Memory needs Linux.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import physverify

VERIFY = [Path(sys.executable).with_name("physverify"), "verify"]
VALUE = ["--output", '{"surface_gravity": 9.81}']
READ_ONCE = """
import sys, time
from physverify import read_table
began = time.perf_counter()
read_table(sys.argv[1])
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(time.perf_counter() - began, peak.split()[1])
"""


def compare(name: str, ours: Callable[[], object], bare: Callable[[], object], runs: int) -> None:
    def seconds(work: Callable[[], object]) -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    pairs = [(seconds(ours), seconds(bare)) for _ in range(runs + 1)][1:]
    ratio = statistics.median(a / b for a, b in pairs)
    medians = (1000 * statistics.median(times) for times in zip(*pairs, strict=True))
    print("{:52} {:5.2f}  ({:.3g} ms over {:.3g} ms)".format(name, ratio, *medians), flush=True)


def process(*command: object) -> Callable[[], object]:
    return lambda: subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)


def time_verify(folder: Path) -> None:
    sympy = process(sys.executable, "-c", "import sympy")
    card = physverify.find_card("earth-surface-gravity")
    compare("verify / import sympy", process(*VERIFY, card.id, *VALUE), sympy, 21)
    made = 0
    for count in (1000, 10_000):
        for number in range(made, count):
            copy = {**card.data, "id": f"own-{number}"}
            (folder / f"own-{number}.json").write_text(json.dumps(copy))
        made = count
        for what, name in (("one of them", "own-500"), ("a bundled one", card.id)):
            ours = process(*VERIFY, name, "--cards", folder, *VALUE)
            compare(f"  with {count:,} more cards, {what}", ours, sympy, 21)


def time_series() -> None:
    x = np.random.default_rng(0).random(10**6)
    omega, check = np.linspace(-1, 1, x.size), physverify.run_series_checks
    compare(
        "series / numpy", lambda: check({"g": x}, "density-of-states"), lambda: (x >= 0).all(), 201
    )
    series = {"im_chi0": -x * omega, "omega": omega}
    compare(
        "  with where",
        lambda: check(series, "lindhard-susceptibility"),
        lambda: ((series["im_chi0"] <= 0) | (omega <= 0)).all(),
        201,
    )
    noisy = np.where(np.arange(x.size) % 1000, x, -1e-17)
    compare(
        "  with round-off",
        lambda: check({"g": noisy}, "density-of-states"),
        lambda: (noisy >= 0).all(),
        201,
    )


def time_tables(folder: Path, most_rows: int) -> None:
    file, block = folder / "table.csv", folder / "block.csv"
    np.savetxt(block, np.random.default_rng(0).normal(size=(10**6, 4)), "%.8g", ",")
    for rows in (10**6, most_rows // 2, most_rows):
        with file.open("wb") as stream:
            stream.writelines([b"t,x,y,z\n", *[block.read_bytes()] * (rows // 10**6)])
        if rows == 10**6:
            compare(
                "read_table / numpy.loadtxt",
                lambda: physverify.read_table(file),
                lambda: np.loadtxt(file, delimiter=",", skiprows=1),
                7,
            )
        output = subprocess.check_output([sys.executable, "-P", "-c", READ_ONCE, file])
        seconds, kilobytes = map(float, output.split())
        print(f"  {rows:>10,} rows of 4: {seconds:5.2f} s, {kilobytes / 1024:4.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time verify, series and read_table.")
    parser.add_argument("--rows", type=int, default=10**7)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        time_verify(Path(folder))
        time_series()
        time_tables(Path(folder), rows)


if __name__ == "__main__":
    main()
