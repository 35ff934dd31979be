"""Test the figure that a pass gives for each term: does a fault of that size really show?

    python benchmarks/least_faults.py [NAME...]

Each correct solver of `faults/` is held to equations in which one term is too large or too small,
by a multiple of the least fault that its pass claimed to rule out.
"""

import copy
import json
import random
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

FAULTS = Path(__file__).parent / "faults"
MULTIPLES = (0, 1, 3)  # the first is a control: the rewriting alone must fail nothing
TERMS_PER_SOLVER = 3
COMMAND = [sys.executable, "-m", "physverify", "run", "spec.yaml", "--json", "-"]


def results(folder, entry):
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(folder / "solver.py", scratch)
        Path(scratch, "spec.yaml").write_text(yaml.safe_dump({"checks": [entry]}, sort_keys=False))
        command = [*COMMAND, "--search-timeout", "0", "--timeout", "300"]
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
    return json.loads(done.stdout)["checks"]


def scaled(entry, place, factor):
    """Give the entry with one term times a factor, or None if its text is ambiguous."""
    entry = copy.deepcopy(entry)
    key = "equations" if place["equation"] in entry["equations"] else "definitions"
    formula, term = entry[key][place["equation"]], place["term"].lstrip("-").strip()
    if not isinstance(formula, str) or formula.count(term) != 1:
        return None
    entry[key][place["equation"]] = formula.replace(term, f"({factor!r}*({term}))")
    return entry


def trials(folder):
    """For some terms of a solver, whether each multiple of the least fault failed."""
    (entry,) = yaml.safe_load((folder / "spec.yaml").read_text())["checks"]
    # These would show that the equations were changed, before any run.
    entry = {key: value for key, value in entry.items() if key not in ("conserved", "exact")}
    figures = [
        x for each in results(folder, entry) for x in each["evidence"].get("least_faults", ())
    ]
    figures = [x for x in figures if x["fault"] and x["fault"] < 0.3 and scaled(entry, x, 1.0)]
    chance, rows = random.Random(folder.name), []
    for place in chance.sample(figures, min(TERMS_PER_SOLVER, len(figures))):
        sign = chance.choice((-1, 1))
        changed = (scaled(entry, place, 1 + sign * m * place["fault"]) for m in MULTIPLES)
        row = [any(x["status"] == "FAIL" for x in results(folder, each)) for each in changed]
        print(f"{folder.name}: {place['term']}: {place['fault']:.0e}: {row}", flush=True)
        rows.append(row)
    return rows


def main(*names):
    folders = [x for x in sorted(FAULTS.iterdir()) if x.is_dir() and (not names or x.name in names)]
    with ThreadPoolExecutor(2) as pool:
        rows = [row for each in pool.map(trials, folders) for row in each]
    fair = [row[1:] for row in rows if not row[0]]
    print(f"{len(rows) - len(fair)} of {len(rows)} are left out, as their control failed")
    for multiple, failed in zip(MULTIPLES[1:], zip(*fair, strict=True), strict=True):
        print(f"{multiple} times the figure: {sum(failed)} of {len(failed)} failed")


if __name__ == "__main__":
    main(*sys.argv[1:])
