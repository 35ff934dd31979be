"""Labelled refinement studies, made by running the methods of `method_families`.

Usage: python benchmarks/generated_studies.py SEED COUNT   (prints JSON lines)

`truth` says whether a fault was planted. `decidable` comes from runs that a judge never sees:
the fault-free twin on the same levels, and repeats in long double (which must be wider than
float64, as on x86-64 and aarch64 Linux).

A level is *blown up* when the twin's error is non-finite or above the scale. It is *rounded*
when the answer differs from its long double repeat by over a tenth of that repeat's error, or
that error is under two epsilons of the scale. The *window* is the three finest levels after the
last blown-up level and before the first rounded one. Sampling noise is *small* when the known
standard errors put that of the order across the window at 0.15 or less.

A correct study is decidable when it has a window, both pairwise orders there are within 0.25 of
the true order, sampling noise is small, and no inexact reference or iteration tolerance shows:
none moves the error of a level that is not blown up by more than a fifth.

A buggy study is decidable when its twin is decidable, it has a window no coarser than the
twin's, and on that window: the error is at least three times the twin's, both pairwise orders
are 0.5 or more below the claimed order, sampling noise is small, and the error is not a mere
floor (last pairwise order under 0.5) below 1e-5 of the scale.

`regime` names what the twin shows; a draw in which it does not show is discarded. The exception
is "sign-change", which describes the reported errors themselves. Three in four draws with an
undecidable twin are discarded too, whatever their truth, to keep about 70% decidable.
"""

import argparse
import json
from dataclasses import dataclass, replace

import numpy as np
from method_families import PARAMETER_ERRORS, TIME_FAMILIES, Family, Real, Run
from method_families_space import SPACE_FAMILIES

# Regime: (relative frequency, traits of which a family needs one; none means any non-random).
REGIMES: dict[str, tuple[int, set[str]]] = {
    "clean": (16, set()),
    "extreme-scale": (8, set()),
    "pre-asymptotic": (10, set()),
    "unstable-coarse": (8, {"explicit"}),
    "superconvergent": (7, set()),
    "floor-float64": (8, {"floor"}),
    "floor-float32": (8, set()),
    "v-shape": (9, {"amplifying"}),
    "sign-change": (6, {"scalar"}),
    "sampling-noise": (7, {"random"}),
    "finer-run-reference": (7, {"scalar"}),
    "inexact-reference": (3, {"scalar"}),
    "iteration-tolerance": (2, {"iterative"}),
}
ROUND_OFF_REGIMES = ("floor-float64", "floor-float32", "v-shape")
FLOORED_REGIMES = ("inexact-reference", "iteration-tolerance")  # undecidable by design
RATIOS = (1.25, 1.5, 2, 2, 2, 2, 3, 4, 5, 10)


@dataclass(frozen=True)
class Design:
    family: Family
    levels: list[int]  # values of n, coarse to fine
    run: Run  # everything but n
    claimed_order: float
    reference_n: int | None = None
    reference_digits: int | None = None


@dataclass(frozen=True)
class Measurement:
    """One entry per level, except for the scale."""

    error: np.ndarray
    ideal_error: np.ndarray  # in long double, fully iterated, against the exact answer
    precise_error: np.ndarray  # in long double, otherwise as reported
    rounded: np.ndarray
    relative_noise: np.ndarray
    sign: np.ndarray
    scale: float


def draw_levels(rng: np.random.Generator, coarsest: float, max_n: int) -> list[int]:
    while True:
        ratios = np.full(rng.integers(2, 9), rng.choice(RATIOS))
        if rng.random() < 0.25:
            ratios = np.clip(ratios * rng.uniform(0.7, 1.4, ratios.size), 1.25, 10)
        levels = [round(coarsest)]
        for ratio in ratios:
            levels.append(int(min(np.ceil(levels[-1] * ratio), 10 * levels[-1])))
        if levels[-1] <= max_n:
            return levels


def draw_design(rng: np.random.Generator, family: Family, regime: str) -> Design:
    rate, frequency, phase = rng.uniform((0.5, 1.5, 0), (2, 5, 2 * np.pi))
    coarsest, max_n = family.resolved_n * rng.uniform(1, 2), family.max_n
    if regime in ("pre-asymptotic", "sign-change"):
        coarsest, frequency = rng.integers(2, 6), frequency * rng.uniform(1, 3)
        max_n = min(max_n, 600)
    elif regime == "unstable-coarse":
        coarsest, rate = rng.integers(4, 20), rng.uniform(30, 120)
    elif regime == "finer-run-reference":
        max_n = min(max_n // 4, 600)
    single = regime == "floor-float32" or (regime == "v-shape" and rng.random() < 0.3)
    if single:  # float32 rounds early; leave some levels above its floor
        coarsest = max(2, coarsest / 3)
    run = Run(
        n=0,
        real=np.float32 if single else np.float64,
        fault=None,
        # Exact in float32, so that every precision solves the same problem.
        parameters=tuple(float(np.float32(value)) for value in (rate, frequency, phase)),
        tolerance=10 ** rng.uniform(-7, -3) if regime == "iteration-tolerance" else 0.0,
        samples=int(rng.choice((12, 50, 150, 400))),
        noise_seed=int(rng.integers(2**32)),
    )
    design = Design(family, draw_levels(rng, coarsest, max_n), run, family.order)
    if regime == "superconvergent":
        return replace(design, claimed_order=int(rng.integers(1, np.ceil(family.order))))
    if regime == "finer-run-reference":
        return replace(design, reference_n=design.levels[-1] * int(rng.choice((2, 4, 8))))
    if regime == "inexact-reference":
        return replace(design, reference_digits=int(rng.integers(4, 9)))
    return design


def measure(design: Design, fault: str | None) -> Measurement:
    random = "random" in design.family.traits

    def norm(values: Real) -> float:
        return float((np.mean if random else np.max)(np.abs(values)))

    def solve(n: int, **changes: object) -> tuple[Real, Real]:
        return design.family.method(replace(design.run, n=n, fault=fault, **changes))

    if design.reference_n:
        finer_runs = solve(design.reference_n)[0], solve(design.reference_n, real=np.longdouble)[0]
    rows = []
    for n in design.levels:
        computed = solve(n)[0]
        precise, exact = solve(n, real=np.longdouble)
        ideal = solve(n, real=np.longdouble, tolerance=0.0)[0] if design.run.tolerance else precise
        reference, precise_reference = np.asarray(exact).astype(design.run.real), exact
        if design.reference_n:
            reference, precise_reference = finer_runs
        elif design.reference_digits:
            reference = precise_reference = float(f"{float(exact):.{design.reference_digits}g}")
        difference, precise_difference = computed - reference, precise - precise_reference
        error, precise_error, scale = norm(difference), norm(precise_difference), norm(exact)
        resolution = 2 * float(np.finfo(design.run.real).eps) * scale
        rounded = precise_error < max(10 * norm(difference - precise_difference), resolution)
        noise = np.std(np.abs(difference)) / error / np.sqrt(design.run.samples) if random else 0
        sign = np.sign(np.sum(difference))
        rows.append((error, norm(ideal - exact), precise_error, rounded, noise, sign))
    return Measurement(*map(np.array, zip(*rows, strict=True)), scale)


def first_stable_level(twin: Measurement) -> int:
    return max(np.flatnonzero(~(twin.error <= twin.scale)), default=-1) + 1


def window(study: Measurement, twin: Measurement) -> slice | None:
    start, count = first_stable_level(twin), len(study.error)
    stop = next((level for level in range(start, count) if study.rounded[level]), count)
    return slice(stop - 3, stop) if stop - start >= 3 else None


def pairwise_orders(design: Design, study: Measurement, levels: slice) -> np.ndarray:
    return -np.diff(np.log(study.error[levels])) / np.diff(np.log(design.levels[levels]))


def is_noisy(design: Design, study: Measurement, levels: slice) -> bool:
    n, noise = design.levels[levels], study.relative_noise[levels]
    return bool(np.hypot(noise[0], noise[-1]) / np.log(n[-1] / n[0]) > 0.15)


def reference_shows(twin: Measurement) -> bool:
    shift = np.abs(twin.precise_error - twin.ideal_error)
    return bool(np.any((shift > 0.2 * twin.ideal_error)[first_stable_level(twin) :]))


def obstacle_if_correct(design: Design, twin: Measurement) -> str | None:
    """Why the fault-free study is undecidable, or None if it is decidable."""
    levels = window(twin, twin)
    if levels is None:
        return "fewer than three usable levels"
    if reference_shows(twin):
        return "inexact reference or tolerance shows"
    if is_noisy(design, twin, levels):
        return "sampling noise too large"
    if not np.all(np.abs(pairwise_orders(design, twin, levels) - design.family.order) <= 0.25):
        return "finest usable levels not asymptotic"
    return None


def obstacle_if_buggy(design: Design, study: Measurement, twin: Measurement) -> str | None:
    """Why the faulty study is undecidable, or None if it is decidable."""
    if obstacle := obstacle_if_correct(design, twin):
        return f"in the correct twin, {obstacle}"
    levels = window(study, twin)
    if not levels or levels.stop < window(twin, twin).stop:
        return "round-off hides the levels where the twin is resolved"
    error, orders = study.error[levels], pairwise_orders(design, study, levels)
    if not np.all(np.isfinite(error)):
        return "non-finite on the finest levels"
    if np.any(error < 3 * twin.error[levels]):
        return "fault does not dominate three levels"
    if not np.all(orders <= design.claimed_order - 0.5):
        return "order not 0.5 below the claim"
    if is_noisy(design, study, levels):
        return "sampling noise too large"
    if orders[-1] < 0.5 and error[-1] < 1e-5 * study.scale:
        return "only a floor under 1e-5 of scale"
    return None


def twin_shows_regime(design: Design, twin: Measurement, regime: str) -> bool:
    stable = first_stable_level(twin)
    rounded = twin.rounded[stable:].any()
    if regime == "v-shape":
        return rounded and twin.error[-1] > 5 * twin.error.min()
    if regime in ROUND_OFF_REGIMES:
        return rounded
    if regime == "unstable-coarse":
        return not np.all(twin.error < 100 * twin.scale)
    if regime == "pre-asymptotic":
        return abs(pairwise_orders(design, twin, slice(2))[0] - design.family.order) > 0.5
    if regime in FLOORED_REGIMES:
        return reference_shows(twin)
    return not rounded and (regime == "sign-change" or stable == 0)


def draw_family(rng: np.random.Generator, regime: str) -> Family:
    needed = REGIMES[regime][1]
    candidates = [
        family
        for family in TIME_FAMILIES + SPACE_FAMILIES
        if (needed & family.traits if needed else "random" not in family.traits)
        and (regime != "superconvergent" or family.order > 1)
    ]
    return candidates[rng.integers(len(candidates))]


def draw_fault(rng: np.random.Generator, family: Family) -> str:
    # Every family has the parameter errors; at full weight they would crowd out the others.
    weights = np.array([0.4 if fault in PARAMETER_ERRORS else 1 for fault in family.faults])
    return str(rng.choice(family.faults, p=weights / weights.sum()))


def draw_study(rng: np.random.Generator, regime: str, buggy: bool) -> dict:
    while True:
        family = draw_family(rng, regime)
        design = draw_design(rng, family, regime)
        twin = measure(design, None)
        if not twin_shows_regime(design, twin, regime):
            continue
        hopeless = regime not in FLOORED_REGIMES and obstacle_if_correct(design, twin)
        if hopeless and rng.random() < 0.75:
            continue
        fault = draw_fault(rng, family) if buggy else None
        study = measure(design, fault) if buggy else twin
        if regime != "sign-change" or {-1, 1} <= set(study.sign[~study.rounded]):
            break
    obstacle = (
        obstacle_if_buggy(design, study, twin) if buggy else obstacle_if_correct(design, twin)
    )
    h_unit, unit = 10 ** rng.uniform(-15, 12, 2) if regime == "extreme-scale" else (1, 1)
    count = len(design.levels)
    listing = rng.permutation(count) if rng.random() < 0.2 else np.arange(count)
    notes = (
        f"{family.name} of order {family.order}",
        fault and f"fault: {fault}",
        obstacle and f"undecidable: {obstacle}",
    )
    return {
        "family": family.name,
        "h": [float(h_unit / design.levels[level]) for level in listing],
        "error": [float(e) if np.isfinite(e) else None for e in unit * study.error[listing]],
        "expected": design.claimed_order,
        "scale": float(unit * study.scale),
        "dtype": design.run.real.__name__,
        "truth": "buggy" if buggy else "correct",
        "decidable": obstacle is None,
        "regime": regime,
        "note": "; ".join(filter(None, notes)),
    }


def generate(seed: int, count: int) -> list[dict]:
    """Studies that are alternately correct and buggy; a larger count extends the same list."""
    if np.finfo(np.longdouble).eps >= np.finfo(np.float64).eps:
        raise RuntimeError("labelling round-off needs a long double wider than float64")
    frequencies = np.array([frequency for frequency, _ in REGIMES.values()])
    studies = []
    with np.errstate(all="ignore"):  # overflow on unstable levels is part of the data
        for index in range(count):
            rng = np.random.default_rng([seed, index])
            regime = str(rng.choice(list(REGIMES), p=frequencies / frequencies.sum()))
            study = draw_study(rng, regime, buggy=index % 2 == 1)
            studies.append({"id": f"generated-{seed}-{index:04d}", **study})
    return studies


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Print labelled refinement studies as JSON lines.")
    parser.add_argument("seed", type=int)
    parser.add_argument("count", type=int)
    arguments = parser.parse_args()
    for record in generate(arguments.seed, arguments.count):
        print(json.dumps(record))
