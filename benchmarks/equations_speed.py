"""What `equations` costs on three levels up to 512 x 512, against reading their snapshots.

python benchmarks/equations_speed.py
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import measured

LEVELS, SNAPSHOTS = [128, 256, 512], 30
RUN = [sys.executable, "-m", "physverify", "run"]
ENTRY = {"kind": "simulation", "name": "vortex", "ns": LEVELS, "timeout": 3600, "file": "*/*"}
ENTRY["command"] = "cp -rl {here}/n{n} ."
WATER = {"equations": {"shallow_water": {"g": 1}}}
READER = """
import glob, numpy
for file in glob.glob("n*/*"):
    if file.endswith("npz"):
        [each.sum() for each in numpy.load(file).values()]
    else:
        import h5py
        [each[...].sum() for each in h5py.File(file).values()]
"""


def write(folder, suffix, snapshots):
    """Write a vortex in shallow water that drifts, which solves the equations exactly."""
    import h5py

    for n in LEVELS:
        (folder / f"n{n}").mkdir()
        x = (np.arange(n) + 0.5) * 10 / n
        for frame, t in enumerate(np.linspace(0, 2, snapshots)):
            dx, dy = np.meshgrid(x - 4 - t, x - 4.5 - t / 2)
            swirl = 0.5 * np.exp(-(dx**2 + dy**2) / 2)
            fields = {"h": 1 - swirl**2 / 2, "u": 1 - dy * swirl, "v": 0.5 + dx * swirl}
            file = folder / f"n{n}/{frame}.{suffix}"
            if suffix == "npz":
                np.savez(file, t=t, x=x, y=x, **fields)
            else:
                with h5py.File(file, "w") as opened:
                    opened.update(t=t, x=x, y=x, **fields)


def gated(folder, **claims):
    (folder / "verify_it.yaml").write_text(json.dumps({"checks": [ENTRY | claims]}))
    return measured(RUN, folder)


def compare(suffix, snapshots):
    with tempfile.TemporaryDirectory() as scratch:
        write(folder := Path(scratch), suffix, snapshots)
        plain = measured([sys.executable, "-c", READER], folder)[0]
        reading = gated(folder, bounded={f"maximum({k})": {"max": 9} for k in "huv"})[0]
        seconds, memory = gated(folder, **WATER)
    print(
        f"{snapshots} snapshots in .{suffix}: {seconds:.2f} s; {seconds / plain:.1f} times plain "
        f"reading, {seconds / reading:.1f} times our own; {memory / 1e6:.0f} MB"
    )


for arguments in [("npz", SNAPSHOTS), ("h5", SNAPSHOTS), ("npz", 4 * SNAPSHOTS)]:
    compare(*arguments)
