"""How time and memory grow with the number of specs, and how long it takes to find them."""

import sys
import tempfile
import time
from pathlib import Path

from speed import measure, project

from physverify.runner.discovery import find_specs

RUN = [sys.executable, "-P", "-m", "physverify", "run"]

costs = {}
for count in (200, 2000):
    with tempfile.TemporaryDirectory() as scratch:
        folder = project(scratch, count)
        for name, flags in (("no cache", []), ("filling", ["--cached"]), ("reusing", ["--cached"])):
            costs.setdefault(name, []).append(measure(RUN + flags, folder))
for name, (few, many) in costs.items():
    print(f"{name}: {few[0]:.1f} s and {few[1]:.0f} MB for 200;", end=" ")
    print(f"{many[0]:.1f} s and {many[1]:.0f} MB for 2,000; {many[0] / few[0]:.1f} times as long")

for folders, files in ((1000, 100), (10_000, 10)):
    with tempfile.TemporaryDirectory() as scratch:
        for k in range(folders):
            (folder := Path(scratch, str(k % 30), str(k))).mkdir(parents=True)
            for name in range(files):
                (folder / f"{name}.py").touch()
        project(scratch, 20)
        began = time.perf_counter()
        found, _ = find_specs((), scratch)
        seconds = time.perf_counter() - began
        print(f"{len(found)} specs among 100,000 files in {folders:,} folders: {seconds:.2f} s")
