"""Score a spec on one kernel of miniWeather, or count how much of a compiled code parses.

    python benchmarks/mutate_compiled.py score MINIWEATHER [--limit N] [--replay N]
    python benchmarks/mutate_compiled.py parse FOLDER

MINIWEATHER is its source, which is copied; it needs MPI and PnetCDF. With --replay, so many of the
mutants are also written into the source and given to `physverify run`, whose verdict must agree.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from physverify.tools.mutate import languages
from physverify.tools.mutate.slips import slips_in

SOURCE, KERNEL = "c/miniWeather_mpi.cpp", "compute_tendencies_x"


def physverify(folder: Path, *arguments: str) -> tuple[int, list[dict], float]:
    """Return the exit code, the results and the seconds of a command."""
    command, began = [sys.executable, "-m", "physverify", *arguments, "--json", "-"], time.time()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return done.returncode, json.loads(done.stdout)["checks"], time.time() - began


def is_confirmed(folder: Path, mutant: dict) -> bool:
    source = (folder / SOURCE).read_text()
    lines = source.splitlines(keepends=True)
    before, rest = "".join(lines[: mutant["line"] - 1]), "".join(lines[mutant["line"] - 1 :])
    (folder / SOURCE).write_text(before + rest.replace(mutant["old"], mutant["new"], 1))
    code = physverify(folder, "run")[0]
    (folder / SOURCE).write_text(source)
    return (code == 0) == (mutant["outcome"] == "survived")


def score(code: Path, limit: int, replay: int) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "miniWeather")).joinpath(SOURCE).parent.mkdir(parents=True)
        shutil.copy(code / SOURCE, folder / SOURCE)
        shutil.copy(Path(__file__).with_suffix(".yaml"), folder / "verify_it.yaml")
        options = ("--target", f"{SOURCE}:{KERNEL}", "--limit", str(limit))
        status, checks, seconds = physverify(folder, "mutate", *options)
        for check in checks:
            print(f"{check['label']}: {check['message']}")
        print(f"{seconds:.0f} s; one plain run takes {physverify(folder, 'run')[2]:.1f} s")
        mutants = checks[-1]["evidence"].get("mutants", [])
        replayed = random.Random(0).sample(mutants, min(replay, len(mutants)))
        differing = [each for each in replayed if not is_confirmed(folder, each)]
        print(f"{len(differing)} of {len(replayed)} replayed mutants differ", *differing, sep="\n")
    return status or bool(differing)


def parse(folder: Path) -> int:
    files = [path for path in sorted(folder.rglob("*")) if languages.is_compiled(path.name)]
    whole = lines = unparsed = slips = 0
    for file in files:
        source = languages.read(file.name, file.read_bytes())
        whole, unparsed = whole + (not source.unparsed), unparsed + len(source.unparsed)
        lines, slips = lines + len(source.lines), slips + len(slips_in(source, source.computations))
    print(f"{whole} of {len(files)} files parse whole; {unparsed:,} of {lines:,} lines do not")
    print(f"{slips:,} slips")
    return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("what", choices=("score", "parse"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--limit", type=int, default=50)
    parser.add_argument("--replay", type=int, default=0)
    given = parser.parse_args()
    is_score = given.what == "score"
    sys.exit(score(given.folder, given.limit, given.replay) if is_score else parse(given.folder))
