"""How often `kind: ensemble` fails correct code, against the rate that it states.

Usage: false_alarms.py [SEEDS]
"""

import sys
from collections import Counter

from physverify import run_ensemble_checks

CORRECT = {
    "normal": (lambda rng, n: rng.normal(size=n), {"mean": 0, "variance": 1}),
    "exponential": (lambda rng, n: rng.exponential(size=n), {"mean": 1, "variance": 1}),
    "log-normal": (lambda rng, n: rng.lognormal(size=n), {"mean": "exp(0.5)"}),
    "rare event": (lambda rng, n: rng.random(n) < 0.02, {"mean": 0.02}),
    "Student's t, 5": (lambda rng, n: rng.standard_t(5, n), {"mean": 0, "variance": "5/3"}),
    "4 exponentials": (lambda rng, n: rng.exponential(size=(n, 4)), {"mean": 1, "variance": 1}),
}


def outcome(draw, **keys):
    results = run_ensemble_checks(draw, args=["rng", "n"], **keys).results
    return min(result.status for result in results)  # FAIL, INCONCLUSIVE, PASS


def main(seeds=4000):
    for name, (draw, moments) in CORRECT.items():
        for rate in (1e-2, 1e-4):
            counts = Counter(
                outcome(draw, seed=seed, false_alarm=rate, **moments) for seed in range(seeds)
            )
            print(f"{name}, stated {rate:g}: {counts['FAIL']} failed,", end=" ")
            print(f"{counts['INCONCLUSIVE']} warned, of {seeds}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
