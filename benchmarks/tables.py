"""Published Runge-Kutta tables, each with one entry mistyped: is it caught, and is it named?

python benchmarks/tables.py [COUNT] [SEED]
"""

import random
import re
import sys
from collections import Counter
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from nodepy.runge_kutta_method import loadRKM
from scipy.integrate import DOP853, RK23, RK45

from physverify import run_tableau_checks


def published():
    """Each table's keys, by its name. The orders are NodePy's, at our default tolerance."""
    tables = {}
    for name, method in loadRKM("All").items():
        keys = {"A": method.A, "b": method.b, "c": method.c, "order": method.order(tol=1e-8)}
        if hasattr(method, "bhat"):
            keys |= {
                "embedded": method.bhat,
                "embedded_order": method.embedded_method.order(tol=1e-8),
            }
        tables[f"NodePy {name}"] = keys
    for method, error, order in ((RK23, RK23.E, 2), (RK45, RK45.E, 4), (DOP853, DOP853.E5, 5)):
        keys = {"A": method.A, "b": method.B, "c": method.C, "order": method.order}
        tables[f"SciPy {method.__name__}"] = {**keys, "error": error, "embedded_order": order}
    return {
        name: {k: v.tolist() if hasattr(v, "tolist") else v for k, v in keys.items()}
        for name, keys in tables.items()
    }


def mistyped(value, rng):
    """The slips of someone who copies a fraction or a decimal."""
    near = Fraction(float(value)).limit_denominator(10**6)
    text = str(near) if float(near) == float(value) else f"{float(value):.16f}"
    # The first six digits that count; a slip under the tolerance is no fault.
    places = [match.start() for match in re.finditer(r"\d", text)][: None if "/" in text else 6]
    at, slip = rng.choice(places), rng.choice(["digit", "digit", "swap", "drop", "sign", "zero"])
    text = {
        "digit": text[:at] + rng.choice("0123456789") + text[at + 1 :],
        "swap": text[:at] + text[at : at + 2][::-1] + text[at + 2 :] if at + 1 in places else text,
        "drop": text[:at] + text[at + 1 :],
        "sign": text[1:] if text[0] == "-" else f"-{text}",
        "zero": "0",
    }[slip]
    try:
        typed = float(Fraction(text))
    except (ValueError, ZeroDivisionError):
        typed = float(value)
    return typed if abs(typed - float(value)) > 1e-6 else mistyped(value, rng)


class Trial(NamedTuple):
    table: str
    entry: str
    is_caught: bool
    named: str | None
    is_mended: bool


def trials(tables, count, seed):
    rng = random.Random(seed)
    for name in rng.choices(sorted(tables), k=count):
        keys = {
            k: np.array(v, object) if isinstance(v, list) else v for k, v in tables[name].items()
        }
        entries = [
            (k, at)
            for k, v in keys.items()
            if np.ndim(v)
            for at in np.ndindex(v.shape)
            if abs(v[at]) > 1e-6
        ]
        key, at = rng.choice(entries)
        right = float(keys[key][at])
        keys[key][at] = mistyped(right, rng)
        (result,) = run_tableau_checks(**keys).results
        cause = result.diagnosis[0] if result.diagnosis else {"name": None, "expected": np.nan}
        entry = key + "".join(f"[{index}]" for index in at)
        yield Trial(
            name,
            entry,
            result.status == "FAIL",
            cause["name"],
            abs(cause["expected"] - right) < 1e-8,
        )


if __name__ == "__main__":
    count, seed = (int(word) for word in [*sys.argv[1:], *["2000", "1"][len(sys.argv) - 1 :]])
    tables = published()
    passed = sum(run_tableau_checks(**keys).results[0].ok for keys in tables.values())
    print(f"{passed} of {len(tables)} tables pass as published")
    tally = Counter()
    for trial in trials(tables, count, seed):
        outcome = (
            "missed"
            if not trial.is_caught
            else "caught, not named"
            if not trial.named
            else "another entry named"
        )
        if trial.named == trial.entry:
            outcome = (
                "named, with the right value" if trial.is_mended else "named, with another value"
            )
        tally[outcome] += 1
        if outcome != "named, with the right value":
            print(f"  {outcome}: {trial.table}, {trial.entry}", trial.named or "")
    print(*(f"{number} of {count}: {outcome}" for outcome, number in tally.most_common()), sep="\n")
