"""What `kind: simulation` costs: beside a long run, on large output, and against a peer.

python benchmarks/simulation_speed.py [CELLS] [a fieldcompare command]
"""

import json
import sys
import tempfile
from pathlib import Path

import meshio
import numpy as np
from timing import measured

CELLS = int(float(sys.argv[1])) if sys.argv[1:] else 4_000_000
SNAPSHOTS = 30
RUN = [sys.executable, "-m", "physverify", "run"]
WAVE = "2 + sin(2*pi*(x - t))"
CLAIMS = {"conserved": "u", "bounded": {"u": [0, 4]}, "exact": {"u": WAVE}, "max_error": 1e-4}
SLOW = """
import math, time
for frame in range(26):
    with open(f"out{frame}.dat", "w") as out:
        print(f"# time={frame / 25}\\nx u", file=out)
        for x in ((i + 0.5) / 512 for i in range(512)):
            print(x, 2 + math.sin(2 * math.pi * (x - frame / 25)), file=out)
time.sleep(10)
"""
READER = """
import glob, sys, numpy
for file in glob.glob("data/*"):
    if file.endswith("npz"):
        numpy.load(file)["u"].sum()
    else:
        import h5py
        h5py.File(file)["u"][...].sum()
"""


def gated(folder, **keys):
    entry = {"kind": "simulation", "name": "wave", "timeout": 3600, **keys}
    (folder / "verify_it.yaml").write_text(json.dumps({"checks": [entry]}))
    return measured(RUN, folder)


def beside_a_long_run(folder):
    (folder / "slow.py").write_text(SLOW)
    alone = measured([sys.executable, "slow.py"], folder)[0]
    ours = gated(folder, command="python {here}/slow.py", file="*.dat", **CLAIMS)[0]
    print(f"a run of {alone:.1f} s: we add {ours / alone - 1:.1%}")


def on_large_output(folder, cells, suffix):
    import h5py

    (folder / "data").mkdir()
    x, y = ((np.arange(n) + 0.5) / n for n in (round(cells**0.5) + 1, round(cells**0.5)))
    for frame in range(SNAPSHOTS):
        u = np.broadcast_to(2 + np.sin(2 * np.pi * (x - frame / 40)), (y.size, x.size))
        arrays = {"t": frame / 40, "x": x, "y": y, "u": np.ascontiguousarray(u)}
        if suffix == "npz":
            np.savez(folder / f"data/{frame}.npz", **arrays)
        else:
            with h5py.File(folder / f"data/{frame}.h5", "w") as opened:
                opened.update(arrays)
    plain = measured([sys.executable, "-c", READER], folder)[0]
    ours, memory = gated(folder, command="cp -rl {here}/data .", file="data/*", **CLAIMS)
    print(
        f"{cells:,} cells in .{suffix}: {ours:.2f} s, {ours / plain:.2f} times plain reading; "
        f"memory of {memory / u.nbytes:.1f} snapshots"
    )


def against_a_peer(folder, peer):
    side = 100
    nodes = np.random.default_rng(0).random((side**3, 3)) / 4 + np.argwhere(np.ones([side] * 3))
    first = np.arange(side**3).reshape([side] * 3)[:-1, :-1, :-1].reshape(-1, 1)
    square = np.array([0, side**2, side**2 + side, side])
    cells = first + np.concatenate([square, square + 1])
    shuffled = np.random.default_rng(1).permutation(side**3)
    for name, order in {"a": None, "b": None, "c": shuffled}.items():
        order = np.arange(side**3) if order is None else order
        points = nodes[order]
        fields = {"u": np.sin(points[:, 0]), "v": np.cos(points)}
        mesh = meshio.Mesh(points, [("hexahedron", np.argsort(order)[cells])], fields)
        meshio.write(folder / f"{name}.vtu", mesh)
    for name, words in {"b": "in one order", "c": "shuffled"}.items():
        keys = {"command": "cp -l {here}/{which}.vtu out.vtu", "file": "out.vtu"}
        same = {"other": {"parameters": {"which": name}}}
        ours = gated(folder, **keys, parameters={"which": "a"}, same=same)[0]
        theirs = measured([peer, "file", "a.vtu", f"{name}.vtu"], folder)[0]
        print(f"same on a million points, {words}: {ours:.1f} s, {ours / theirs:.2f} of the peer's")


WORK = [
    (beside_a_long_run,),
    *((on_large_output, CELLS, suffix) for suffix in ("npz", "h5")),
    *((against_a_peer, peer) for peer in sys.argv[2:]),
]
for work, *arguments in WORK:
    with tempfile.TemporaryDirectory() as scratch:
        work(Path(scratch), *arguments)
