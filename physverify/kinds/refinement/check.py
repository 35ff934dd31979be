"""Run a `refinement` entry: a sweep of its errors, or of a quantity against a value or itself."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from ...checks import BadField, Result
from ...convergence import policy
from ...convergence.ladder import Ladder
from ...convergence.measurements import Claim
from ...convergence.refusals import unless_refused
from ...convergence.runs import Run, Runs, Unstable, next_in_pattern
from ...convergence.study import Study
from ...convergence.wording import result_of
from ...numerics.arrays import Array
from ...numerics.precision import Digits, Precision, RoundOff
from ...numerics.richardson import CONVERGES, SAFETY, grid_convergence, observed_order
from ...user_code.solver_calls import Call
from .keys import ANSWER
from .readings import LevelReading, read
from .spec import RefinementSpec

read_spec = RefinementSpec

_NO_LIMIT = "The quantity has no limit: look for a missing factor of h, or a singularity."
_JUMPED = (
    "The error jumps at a level that we added, and does not blow up beyond it. Look for an "
    "iteration that stops at a cap on its sweeps; or shorten a fixed time step."
)
# Shares of the way from one level to the next. Over twice the second, an iteration's error rises
# a few times, and an instability of even 20 time steps over 50 times.
_BEYOND, _ASIDE = 1.5, 1 / 16
_HALVINGS = 3
_BETWEEN = 2  # an error on its way up is this many times from both ends


def check(spec: RefinementSpec, call: Call) -> list[Result]:
    return [result_of(studied(spec, call, Claim.of_order(policy.GIVEN_ERRORS, spec.order)))]


def studied(spec: RefinementSpec, call: Call, claim: Claim, name: str = "") -> Study:
    """Run the sweep. `name` is what a quantity's table calls it, if not what the spec does."""
    sweep = Sweep(spec, call)
    study = Study.measuring(
        claim, Ladder(sweep, spec.levels, claim, dtype=spec.fields.get("dtype")).climb
    )
    if spec.key == "quantity" and study.measured.levels:
        study = _with_extrapolation(study, sweep).noted(values=sweep.values.tolist())
        name = name or str(spec.fields.get("quantity", "the quantity"))
        study = study._replace(plots=[*study.plots, _table(name, study, sweep)])
        if spec.fields.get(ANSWER) and len(sweep.readings) >= len(spec.levels):
            study = study.noted(**{ANSWER: _at_the_spec_s_levels(name, sweep)})
    if sweep.noise.any():
        study = study.noted(standard_errors=sweep.noise.tolist())
    elif study.fails and "standard_error" not in spec.fields and not _is_monotone(study):
        study = study.hinted("If the results are random, give their standard_error.")
    if study.fails and sweep.has_jumped:
        study = study.hinted(_JUMPED)
    if study.fails and len(set(sweep.values)) == 1:
        study = study.hinted(
            "The result is the same at every level: does the level reach the code?"
        )
    notes = (f"Note: {note}" for each in sweep.readings for note in each.notes)
    return study.noted(*dict.fromkeys(notes))


def _at_the_spec_s_levels(name: str, sweep: "Sweep") -> dict[str, Any]:
    readings = sweep.readings[: len(sweep.spec.levels)]
    return {
        "name": name,
        "labels": [f"{sweep.spec.level} = {each.level:.10g}" for each in readings],
        "hs": [each.h for each in readings],
        "values": [each.value for each in readings],
        "noises": [each.noise for each in readings],
        "epsilon": readings[-1].epsilon,
    }


def _is_monotone(study: Study) -> bool:
    return all(fine <= coarse for coarse, fine in pairwise(study.measured.errors))


class Sweep(Runs):
    """With no exact value, a level's error is estimated from its difference to the next."""

    def __init__(self, spec: RefinementSpec, call: Call) -> None:
        super().__init__(np.ones(1))
        self.spec, self.call, self.exact = spec, call, spec.numbers.get("exact")
        self.naming, self.finer_is_larger = ("levels", f"{spec.level} = {{}}"), spec.level == "n"
        self.is_against_itself = spec.key == "quantity" and self.exact is None
        self.readings: list[LevelReading] = []
        self.noise = np.zeros(0)  # the standard error of each level's error
        self.gain = 1.0  # by how much working out the errors amplifies the outputs' rounding
        self.has_jumped = False

    @property
    def values(self) -> Array:
        return np.array([each.value for each in self.readings])

    def measure(self, level: float) -> None:
        spec, readings = self.spec, self.readings
        reading = read(spec, level, self.call(spec.arguments_at(level)))
        if not 0 < reading.h < (readings[-1].h if readings else math.inf):
            message = f"it is {reading.h:g} at {spec.level} = {level:g}, and must keep shrinking"
            raise BadField(message, "h")
        if level not in spec.levels:
            centre = readings[-1].value if self.is_against_itself else self.exact or 0
            worst = max(float(run.errors[0]) for run in list(self.runs.values())[-2:])
            usual = worst + policy.NOISE_TO_PASS * reading.noise
            if (
                not abs(reading.value - centre)
                <= policy.REBOUND * usual + policy.JUMP * reading.noise
            ):
                if self._may_be_unstable(reading, centre, usual):
                    raise Unstable
                self.has_jumped = True
        readings.append(reading)
        values, size = self.values, 1.0
        if spec.key == "quantity":
            size = abs(self.exact or 0) or self._size_of_values()
        self.size = np.array([spec.numbers.get("scale") or size or 1.0])
        self.noise = np.array([each.noise for each in readings])
        errors = self._estimated() if self.is_against_itself else values - (self.exact or 0)
        for each, error in zip(readings, errors[:, None], strict=False):
            signed = None if self.exact is None else error
            self.runs[each.level] = Run(np.abs(error), signed, np.array(each.inputs), each.epsilon)

    def _may_be_unstable(self, jumped: LevelReading, centre: float, usual: float) -> bool:
        """Tell whether a fixed time step could have caused a jump, by runs at levels around it.

        An instability explodes at finer levels, or, if something bounds it, sets in all at once.
        The error of an iteration that stops short rises by degrees, and levels off.
        """
        spec, last, jump = self.spec, self.readings[-1].level, abs(jumped.value - centre)
        most = policy.UNSTABLE * jump
        if self.facts()["is_scale_known"]:
            most = min(most, policy.BLOWN_UP * float(self.size[0]))

        def error_at(share: float) -> float:
            level = last * (jumped.level / last) ** share
            if spec.level == "n":
                level = round(last + share * (jumped.level - last))
            if share > 1:
                self.require_time(level, further=1)
            with unless_refused():
                return abs(read(spec, level, self.call(spec.arguments_at(level))).value - centre)
            return -math.inf

        if (
            jump <= policy.JUMP * usual
        ):  # so small a rise is an instability only if it then explodes
            return not error_at(_BEYOND) < policy.UNSTABLE * jump
        if not (jump < most and jump <= error_at(_BEYOND) < most):
            return True
        share = 0.5
        for halving in range(_HALVINGS):
            error = error_at(share)
            if _BETWEEN * usual < error < jump / _BETWEEN:
                coarser, finer = error_at(share - _ASIDE), error_at(share + _ASIDE)
                return not coarser < error < finer < policy.MARGIN * coarser
            share += (1 if error <= _BETWEEN * usual else -1) / 2 ** (halving + 2)
        return True

    def _size_of_values(self) -> float:
        """Take the largest of the finest values, but for those that are only a blow-up's end."""
        finite = [each for each in self.readings if math.isfinite(each.value)][-3:]
        sizes = [abs(each.value) for each in finite]
        if not sizes or sizes[-1] < policy.UNSTABLE:
            return max(sizes, default=0.0)
        fastest = (finite[0].h / finite[-1].h) ** (2 * self.spec.numbers["order"] + 2)
        return float(min(max(sizes), fastest * sizes[-1]))

    def _estimated(self) -> Array:
        hs, values = [each.h for each in self.readings], self.values
        travelled = np.cumsum(np.abs(np.diff(values[-3:], prepend=values[-3:][0])))
        observed = observed_order(hs[-3:], travelled.tolist()) if hs[2:] else math.nan
        # For uneven ratios, only the observed order makes these estimates fall at that order.
        is_clear = observed > CONVERGES and not self.noise.any()
        power = observed if is_clear else self.spec.numbers["order"]
        shares = np.array([1 - (fine / coarse) ** power for coarse, fine in pairwise(hs)])
        self.gain = 1 / shares.min(initial=1.0)
        self.noise = np.hypot(self.noise[1:], self.noise[:-1]) / shares
        return np.asarray(np.diff(values) / shares)

    def h(self, level: float) -> float:
        return next(each.h for each in self.readings if each.level == level)

    def precision(self, epsilon: float) -> Precision:
        first, precision, size = self.readings[0], self.spec.precision, float(self.size[0])
        if not first.is_printed:
            return precision
        digits = Digits.of(x for each in self.readings for x in each.inputs)
        if self.spec.key == "error" and len(first.inputs) == 1:  # the error is printed as it is
            return precision.printed(digits.finest, size, False)
        return precision.printed(self.gain * digits.last_of_largest, size, digits.may_be_single)

    def round_off(self, epsilon: float, floor: float, finest: float) -> RoundOff:
        return RoundOff.of(epsilon, floor)

    def conditioning(self) -> float:
        return float(self.readings[-1].h ** -2)

    def facts(self) -> dict[str, Any]:
        return {
            "noise": self.noise.tolist(),
            "is_against_itself": self.is_against_itself,
            "is_scale_known": self.spec.key == "quantity" or "scale" in self.spec.fields,
        }

    def headroom(self, finest_asked: float) -> int:
        added = len(self.readings) - len(self.spec.levels)
        return 0 if self.spec.is_stored else policy.MOST_ADDED - added

    def finer(self) -> float:
        before, last = self.readings[-2:]
        if self.spec.level == "h":
            return last.level * max(last.level / before.level, 0.5)
        return next_in_pattern(self.levels, before.h / last.h)[0]

    def coarser(self) -> None:
        return None


def _table(name: str, study: Study, sweep: Sweep) -> dict[str, Any]:
    """Lay out a grid convergence study as Celik and others (2008) ask for it to be reported."""
    hs, values = [each.h for each in sweep.readings], [each.value for each in sweep.readings]
    # Enough digits to work the order out again from the table.
    shares = (abs(b - a) / max(abs(a), abs(b)) for a, b in pairwise(values) if a != b)
    least = min((share for share in shares if share > 0), default=1.0)
    digits, rows = min(max(6, 4 - math.floor(math.log10(least))), 16), []
    for index, each in enumerate(sweep.readings):
        three, cells = slice(max(index - 2, 0), index + 1), ["", "", ""]
        aside = [why for level, why in study.verdict.aside.items() if index - 2 <= level < index]
        if index > 1 and (aside or each.noise):
            cells[0] = aside[-1] if aside else "random"
        elif index > 1 and (
            found := grid_convergence(hs[three], values[three], study.measured.scale)
        ):
            order = f"{found.order:.2f}" + (", oscillating" if found.oscillates else "")
            cells = [order, f"{found.limit:.{digits}g}", f"{100 * found.gci:.3g}%"]
        elif index > 1:
            cells[0] = "no convergence" if len(set(values[three])) == 3 else "no change"
        ratio = f"{hs[index - 1] / each.h:.4g}" if index else ""
        rows.append(
            [f"{each.level:.10g}", f"{each.h:.4g}", ratio, f"{each.value:.{digits}g}", *cells]
        )
    first = int(sweep.spec.level == "h")
    return {
        "kind": "table",
        "title": f"Grid convergence of {name}",
        "columns": ["n", "h", "ratio", name, "observed order", "limit", "GCI"][first:],
        "rows": [row[first:] for row in rows],
        "note": "Each row's order, limit and grid convergence index (GCI) come from it and the two "
        f"above, after Celik and others (2008), with a safety factor of {SAFETY}.",
    }


def _with_extrapolation(study: Study, sweep: Sweep) -> Study:
    """Add the limit of the three finest values that are clear of rounding."""
    if not sweep.is_against_itself:
        return _extrapolated(study, sweep.readings[-3:]) if study.fails else study
    usable = study.verdict.usable(study.measured)
    if clear := [index for index in usable if index - 1 in usable]:
        study = _extrapolated(study, sweep.readings[clear[-1] - 1 : clear[-1] + 2])
    study = study._replace(advice=dict.fromkeys(("error-plateau", "error-grows"), _NO_LIMIT))
    return study.noted("self-convergence shows the order, but not that the limit is right")


def _extrapolated(study: Study, readings: list[LevelReading]) -> Study:
    hs, values = [each.h for each in readings], [each.value for each in readings]
    if len(readings) < 3 or readings[-1].noise:
        return study
    if not (found := grid_convergence(hs, values, study.measured.scale)):
        return study
    doubt = ", though the values oscillate" if found.oscillates else ""
    return study.noted(
        f"Richardson extrapolation gives {found.limit:.10g}{doubt}",
        f"grid convergence index {100 * found.gci:.3g}% at h = {hs[2]:.4g}",
        extrapolated=found.limit,
        gci=found.gci,
        richardson_order=found.order,
    )
