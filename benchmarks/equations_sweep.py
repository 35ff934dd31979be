"""Hold correct solvers to their equations with few snapshots and few digits. None may be red.

python benchmarks/equations_sweep.py
"""

import sys
from collections import Counter
from functools import cache
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from helpers.balance_laws import EULER, RING, ring, tube
from helpers.flows import printed

from physverify import run_simulation_checks

SOLVERS = {
    "a shock tube": (cache(tube), [48, 96, 192, 384], EULER),
    "viscous Burgers flow": (cache(lambda n, k: ring(n, k, t_end=4)), [16, 32, 64, 128], RING),
}
SNAPSHOTS = [*range(3, 21), 25, 30, 40, 50, 70, 100]
CASES = sorted(
    {(count, digits) for count in SNAPSHOTS for digits in (4, 6, 17)}
    | {(count, digits) for count in (10, 30) for digits in range(4, 18)}
)


def verdict(solve, levels, keys, count, digits):
    report = run_simulation_checks(lambda n: printed(solve(n, count), digits), ns=levels, **keys)
    verdicts = {each.verdict for each in report.results if each.reason != "idle-term"}
    return "fail" if "fail" in verdicts else "pass" if verdicts == {"pass"} else "warn"


for name, solver in SOLVERS.items():
    found = {case: verdict(*solver, *case) for case in CASES}
    print(f"{name}: {dict(Counter(found.values()))}")
    for digits in (4, 6, 17):
        others = [k for k in SNAPSHOTS if found[k, digits] != "pass"]
        print(f"    with {digits} digits, no pass with these many snapshots: {others}")
