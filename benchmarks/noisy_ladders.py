"""How `kind: refinement` judges a floor that the spec does not state, and a fault of that size.

Usage: noisy_ladders.py [SEED]
"""

import sys
from collections import Counter
from functools import partial

import numpy as np

from physverify import run_refinement_checks

SIZE, COUNT, NS = 1e-7, 300, [16, 32, 64, 128, 256]
# What is added to a clean error, from a normal draw, a sign, and n over the n where the two meet.
ADDED = {
    "correct, with noise": lambda draw, sign, ratio: draw,
    "correct, with noise that grows like n^2": lambda draw, sign, ratio: draw * ratio**2,
    "a first-order fault": lambda draw, sign, ratio: sign / ratio,
}


def quantity(added, order, meeting, sign, bend, seed, n):
    draw = np.random.default_rng([seed, n]).normal()
    return 1 + SIZE * ((meeting / n) ** order * (1 + bend / n) + added(draw, sign, n / meeting))


def main(seed=4):
    rng = np.random.default_rng(seed)
    for name, added in ADDED.items():
        counts = Counter()
        for index in range(COUNT):
            order, meeting = int(rng.choice([2, 4])), 2 ** rng.uniform(5, 7.5)
            shape = order, meeting, rng.choice([-1, 1]), rng.uniform(-3, 3)
            solver = partial(quantity, added, *shape, COUNT * seed + index)
            exact = {"exact": 1} if index % 2 else {}
            report = run_refinement_checks(solver, ns=NS, order=order, quantity="q", **exact)
            counts[report.results[0].verdict] += 1
        print(f"{name}:", ", ".join(f"{counts[v]} {v}" for v in ("pass", "warn", "fail")))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
