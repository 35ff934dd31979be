"""Find the term or parameter whose factor makes the residuals vanish, from the same snapshots."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from ...core import clock, job_options
from ...formulas.formula import walk
from ...formulas.terms import ARGUMENT, WHOLE_SIDE, Suspect
from ...formulas.weak_form import TIME, Form, combined
from ...numerics.arrays import Array
from ...numerics.factors import plainest
from ...numerics.limits import rms
from . import policy
from .balance import Balance, Equation
from .measured import Forms, WeakIntegrals, less

Changed = Mapping[str, Forms]  # the equations that a suspect stands in
_STEPS = 8
_PROMISING = 0.7  # of the residual, which the first step may leave
_MOST_FOLLOWED, _MOST_COSTLY = 12, 4
_NEAR_THE_BEST = 0.25  # of the residual; a first step misses by less, if the factor is right
_FAR_OFF = 0.02  # a smaller residual is not left by a factor that the first step cannot approach
_SHARE_OF_TIME_LEFT = 0.5  # so that the check itself does not run out of time
_NEARLY_ZERO, _LAST_DIGIT = 0.02, 1e-10
_FAR_STARTS = (0.5, 2.0, -1.0, 0.1, 10.0)
_SAME = 2e-3  # of the change: two fits that differ by less make the same equations


class Part(NamedTuple):
    """A suspect, or its share in one component or along one axis, as a split code treats it."""

    suspect: Suspect
    component: int | None = None
    axis: str = ""

    def holds(self, component: int, orders: Sequence[str]) -> bool:
        return self.component in (None, component) and (not self.axis or self.axis in orders)


class Factor(NamedTuple):
    part: Part
    value: float
    error: float

    @property
    def rounded(self) -> float:
        """Give the digits that the error leaves, or a telling number within it."""
        if abs(self.value) <= min(self.error, _NEARLY_ZERO):
            return 0.0
        # A twentieth of the distance from 1 is always kept, as the error is on the large side.
        last = max(min(self.error, abs(self.value - 1) / 20), _LAST_DIGIT)
        return plainest(round(self.value, -math.floor(math.log10(last))), self.error)


class ResidualFit(NamedTuple):
    factors: Sequence[Factor]
    balances: Mapping[str, Balance]  # of the equations that it changes, with the factors
    before: float  # the misfit without them, measured as that with them is
    after: float
    alike: Sequence[Factor] = ()  # others that change the equations in the same way
    inverse: Sequence[Factor] = ()  # and one on the rest of the equation that does

    @property
    def share_left(self) -> float:
        return self.after / self.before if self.before > 0 else math.inf

    @property
    def vanishes(self) -> bool:
        """Tell whether the factors leave nothing that a finer level would keep."""
        balances = self.balances.values()
        return all(x.cautious.length(x.left) <= policy.FITS and _remains(x) for x in balances)

    @property
    def is_clear(self) -> bool:
        """Tell whether the factors are surely not 1, and explain nearly all of the residual."""
        most = policy.LEFT_BY_TWO if self.factors[1:] else policy.LEFT_BY_A_FACTOR
        is_needed = all(abs(each.value - 1) > policy.STALLS * each.error for each in self.factors)
        return is_needed and self.after <= most * self.before


class FactorSearch:
    def __init__(self, measured: WeakIntegrals, equations: Mapping[str, Equation]) -> None:
        self.measured, self.equations = measured, equations
        self.seconds = job_options.search_timeout  # for reading the snapshots again
        self.is_hurried = False
        self.found: dict[Part, ResidualFit] = {}

    def causes(self, name: str) -> list[ResidualFit]:
        """List the fits that mend an equation and cannot be told apart, the plainest first."""
        equation, change = self.equations[name], self.measured.change
        whole = [Part(x) for x in self.measured.suspects if equation.is_moved_by(change(x)[name])]
        # A factor on all of a definition may only be another way to write one on a term.
        whole.sort(key=lambda part: part.suspect.name in self.measured.forms.system.definitions)
        attempts: Sequence[Callable[[], list[ResidualFit]]] = (
            lambda: self._fitted(whole, name),
            lambda: self._fitted(list(self._shares(whole, name)), name),
            lambda: self._from_afar([each for each in whole if each.suspect.is_nonlinear], name),
            lambda: self._pairs(whole, name),
        )
        fits: list[ResidualFit] = []
        for attempt in attempts:
            # One that is not clear enough to be named may still be the true cause.
            fits += [fit for fit in attempt() if name in fit.balances and fit.vanishes]
            if any(fit.is_clear for fit in fits):
                best = self._best(fits)
                return self._distinct(best) if any(fit.is_clear for fit in best) else []
        return []

    def _shares(self, whole: Sequence[Part], name: str) -> Iterator[Part]:
        for suspect, *_ in whole:
            change = self.measured.change(suspect)[name]
            if suspect.name or suspect.rank == ARGUMENT or suspect.terms[0].equation != name:
                continue
            filled = [k for k, form in enumerate(change) if form]
            for component in (None, *filled[: len(filled) * (len(filled) > 1)]):
                forms = change if component is None else [change[component]]
                axes = sorted({x for piece in chain(*forms) for x in piece.orders} - {TIME})
                for axis in ("", *axes[: len(axes) * (len(axes) > 1)]):
                    if axis or component is not None:
                        yield Part(suspect, component, axis)

    def _with(self, part: Part, factor: float) -> Changed:
        """Give the equations that a factor changes, with that factor."""
        plain, scaled = (
            self.measured.plain,
            self.measured.forms.residuals(part.suspect.times(factor)),
        )
        slopes = self.measured.change(part.suspect)

        def mixed(component: int, old: Form, new: Form) -> Form:
            kept = {k: x for k, x in old.items() if not part.holds(component, k.orders)}
            return kept | {k: x for k, x in new.items() if part.holds(component, k.orders)}

        return {
            name: [
                mixed(k, *pair)
                for k, pair in enumerate(zip(plain[name], scaled[name], strict=True))
            ]
            for name in self.equations
            if any(slopes[name])
        }

    def _fitted(
        self, parts: Sequence[Part], name: str, starts: Mapping[Part, float] = {}
    ) -> list[ResidualFit]:
        """Take Gauss-Newton steps for all parts at once, so that a step reads the output once."""
        factors = {
            part: starts.get(part, 1.0) for part in parts if starts or part not in self.found
        }
        for step in range(_STEPS):
            pairs: Mapping[Part, Sequence[Changed]] = {
                k: (self._with(k, x), self._with(k, x + _nudge(x))) for k, x in factors.items()
            }
            pairs = self._readable(pairs)
            stepped = {k: self._step(k, factors[k], *pair) for k, pair in pairs.items()}
            fits = {k: fit for k, fit in stepped.items() if fit}
            self.found = {k: x for k, x in self.found.items() if k not in factors} | fits
            moving = [k for k, fit in fits.items() if _has_moved(fit.factors[0], factors[k])]
            factors = self._followed({k: fits[k] for k in moving}, is_first=step == 0)
            if not factors:
                break
        return [self.found[part] for part in parts if part in self.found and part not in factors]

    def _followed(self, fits: Mapping[Part, ResidualFit], is_first: bool) -> dict[Part, float]:
        """Choose the fits that are worth another step. Fewer are, if it takes another reading."""
        best = min((fit.share_left for fit in self.found.values()), default=1.0)
        factors, costly = dict[Part, float](), 0
        for part in sorted(fits, key=lambda k: fits[k].share_left):
            factor, left = fits[part].factors[0].value, fits[part].share_left
            if self.measured.lacks(self._with(part, factor)):
                costly += 1
                is_worth = costly <= _MOST_COSTLY and left < min(_PROMISING, _NEAR_THE_BEST + best)
            else:  # the first step is measured by errors that the fault itself may have swollen
                is_worth = is_first or left < _PROMISING
            if is_worth and len(factors) < _MOST_FOLLOWED * (3 if is_first else 1):
                factors[part] = factor
        return factors

    def _readable(
        self, tries: Mapping[Part, Sequence[Changed]]
    ) -> Mapping[Part, Sequence[Changed]]:
        """Integrate what some tries need; or leave out those that need it, if time is short."""
        costly = [k for k, systems in tries.items() if any(map(self.measured.lacks, systems))]
        reading = self.measured.seconds_to_read(chain(*tries.values()))
        if costly and reading > min(self.seconds, _SHARE_OF_TIME_LEFT * clock.left()):
            self.is_hurried = True
            return {part: systems for part, systems in tries.items() if part not in costly}
        began = clock.worked()
        self.measured.require(chain(*tries.values()))
        self.seconds -= clock.worked() - began
        return tries

    def _step(
        self, part: Part, factor: float, there: Changed, nudged: Changed
    ) -> ResidualFit | None:
        """Measure the equations with a factor, and give the fit with the factor to try next."""
        balances = {name: self._balance(name, forms) for name, forms in there.items()}
        if not all(each.is_finite for each in balances.values()):
            return None
        changes = {name: less(nudged[name], there[name], _nudge(factor)) for name in there}
        slope = np.concatenate([x.likely(x.slope(changes[k])) for k, x in balances.items()])
        if not 0 < (size := float(np.linalg.norm(slope))) < math.inf:
            return None
        left = np.concatenate([each.likely(each.left) for each in balances.values()])
        step = -float(slope @ left) / size**2
        after = float(np.linalg.norm(left + step * slope))
        return ResidualFit(
            [Factor(part, factor + step, 1 / size)], balances, self._before(balances), after
        )

    def _balance(self, name: str, forms: Forms) -> Balance:
        equation = self.equations[name]
        return equation.plain if forms == equation.forms else Balance(equation, forms)

    def _before(self, balances: Mapping[str, Balance]) -> float:
        lengths = (
            each.likely.length(each.slope(each.equation.forms)) for each in balances.values()
        )
        return math.hypot(*lengths)

    def _from_afar(self, parts: Sequence[Part], name: str) -> list[ResidualFit]:
        """Start again where a factor that is far from 1 leaves less, as beyond a pole."""
        equation, starts = self.equations[name], {}
        if equation.plain.share(equation.plain.residuals[-1]) < _FAR_OFF:
            return []
        tries = self._readable({part: [self._with(part, x) for x in _FAR_STARTS] for part in parts})
        for part, systems in tries.items():
            sizes = (rms(equation.at(-1, each[name])) for each in systems)
            left = dict(zip(_FAR_STARTS, sizes, strict=True))
            nearer = {
                x: each for x, each in left.items() if each < rms(equation.plain.residuals[-1])
            }
            if nearer:
                starts[part] = min(nearer, key=nearer.__getitem__)
        return self._fitted(list(starts), name, starts)

    def _pairs(self, parts: Sequence[Part], name: str) -> list[ResidualFit]:
        """Fit two terms of one equation at once, where neither is a part of the other."""
        equation, plain = self.equations[name], self.equations[name].plain
        changes = {}
        for part in parts:
            change = self.measured.change(part.suspect)
            is_own = not any(any(forms) for other, forms in change.items() if other != name)
            is_linear = all(
                a.keys() <= b.keys() for a, b in zip(change[name], equation.forms, strict=True)
            )
            if is_own and is_linear and not part.suspect.name and part.suspect.rank < WHOLE_SIDE:
                changes[part] = change[name]
        columns = {part: plain.likely(plain.slope(forms)) for part, forms in changes.items()}
        left, fits = plain.likely(plain.left), []
        for pair in combinations(changes, 2):
            one, other = (changes[part] for part in pair)
            both = np.array([columns[part] for part in pair]).T
            if (
                any(a.keys() & b.keys() for a, b in zip(one, other, strict=True))
                or np.linalg.matrix_rank(both) < 2
            ):
                continue
            steps = -np.linalg.lstsq(both, left)[0]
            if np.linalg.norm(left + both @ steps) <= policy.LEFT_BY_A_FACTOR * np.linalg.norm(
                left
            ):
                triples = zip(equation.forms, one, other, strict=True)
                forms = [combined(*zip((1.0, *steps), each, strict=True)) for each in triples]
                balances = {name: Balance(equation, forms)}
                errors = np.linalg.norm(np.linalg.pinv(both), axis=1)
                factors = list(map(Factor, pair, (1 + steps).tolist(), errors.tolist()))
                fits.append(
                    ResidualFit(factors, balances, self._before(balances), balances[name].misfit)
                )
        return fits

    def _best(self, fits: Sequence[ResidualFit]) -> list[ResidualFit]:
        """Keep the fits that leave about as little as the best, of all the equations."""
        names = {name for fit in fits for name in fit.balances}

        def left(fit: ResidualFit, measure: Mapping[str, Balance]) -> float:
            forms = {k: fit.balances.get(k, self.equations[k].plain).forms for k in names}
            return math.hypot(*(b.likely.length(b.slope(forms[k])) for k, b in measure.items()))

        plain = {name: self.equations[name].plain for name in names}
        best = min(fits, key=lambda fit: left(fit, plain))
        lengths = [left(fit, {**plain, **best.balances}) for fit in fits]
        most = max(policy.RIVAL * min(lengths), policy.FITS * (best.before < policy.FAINT))
        return [fit for fit, each in zip(fits, lengths, strict=True) if each <= most]

    def _distinct(self, fits: Sequence[ResidualFit]) -> list[ResidualFit]:
        """Fold each fit into an earlier, plainer one that makes the same equations."""
        kept: list[ResidualFit] = []
        plain = self._shapes(None)
        for fit in fits:
            shapes = self._shapes(fit)
            for index, other in enumerate(kept):
                theirs = self._shapes(other)
                if _apart(shapes, theirs) > _SAME * _apart(shapes, plain):
                    continue
                one, two = (each.factors[0].part.suspect for each in (fit, other))
                if one.name or two.name or not one.rivals(two):
                    kept[index] = other._replace(alike=[*other.alike, *fit.factors])
                    break
                sizes = (np.concatenate(each) for each in (shapes, theirs, plain))
                ours, others, written = sizes
                if (
                    rms(ours - others) > rms(ours - written) / 2
                ):  # one is the other, divided through
                    first, second = sorted((other, fit), key=_plainness)
                    kept[index] = first._replace(inverse=second.factors)
                    break
            else:
                kept.append(fit)
        return kept

    def _shapes(self, fit: ResidualFit | None) -> list[Array]:
        """Give the values of each equation's parts, which are those with the same derivatives."""
        found = []
        for name, equation in self.equations.items():
            forms = fit.balances[name].forms if fit and name in fit.balances else equation.forms
            parts = equation.by_derivative(forms)[: len(equation.by_derivative(equation.forms))]
            found.append(np.concatenate([np.zeros(0), *(equation.at(-1, x) for x in parts)]))
        return found


def _remains(balance: Balance) -> bool:
    """Tell whether some factors leave an equation standing. Anything satisfies 0 = 0."""
    pairs = list(zip(balance.forms, balance.equation.forms, strict=True))
    shares = {k: abs(new.get(k, 0.0) / size) for new, old in pairs for k, size in old.items()}
    rates = [share for piece, share in shares.items() if TIME in piece.orders]
    is_new = any(new.keys() - old.keys() for new, old in pairs)
    return is_new or max(rates or shares.values()) > _NEARLY_ZERO


def _apart(one: Sequence[Array], other: Sequence[Array]) -> float:
    """Measure how far two sets of equations differ, but for a factor on a whole equation."""
    pairs = ((a / (rms(a) or 1.0), b / (rms(b) or 1.0)) for a, b in zip(one, other, strict=True))
    return math.hypot(*(min(rms(a - b), rms(a + b)) for a, b in pairs))


def _plainness(fit: ResidualFit) -> tuple[bool, int]:
    """Put a factor on a time derivative last, and a round factor first."""
    factor = fit.factors[0]
    calls = (x for term in factor.part.suspect.terms for x in walk(term.node) if x.text == "diff")
    is_rate = any(arg.text == TIME for call in calls for arg in call.args[1:])
    return is_rate, len(f"{factor.rounded:g}")


def _has_moved(factor: Factor, before: float) -> bool:
    return abs(factor.value - before) > _SAME / 10 * abs(factor.value - 1)


def _nudge(factor: float) -> float:
    return 0.01 * max(1.0, abs(factor))
