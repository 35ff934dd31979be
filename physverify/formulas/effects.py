"""Estimate how much each term of the equations moves a solution."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..numerics.arrays import Array
from .equations import Scaling, Scope, System, Text, Vector
from .expressions import Expr
from .terms import INNER_TERM, TERM, Suspect, suspects

# A small change shows how sensitive the equations are. Only leaving a term out may show what it
# does inside a step function.
_FACTORS = (0.99, 0.0)
_IDLE = 1e-14  # of the equation's value: round-off


class Sampled(NamedTuple):
    """A solution that a solver was tested on."""

    evaluate: Callable[[Vector], Array]  # gives a row of samples for each expression
    sizes: Array  # of each component
    span: float  # infinite if it is steady
    varying: Array | float = 1.0  # the share of each size that derivatives in space act on


class Terms:
    """The summands of a system's equations and definitions, at every depth."""

    def __init__(self, system: System, given: Mapping[str, Vector]) -> None:
        self.system, self.given = system, given
        self.all = [each for each in suspects(system) if each.rank in (TERM, INNER_TERM)]
        # A factor on a whole constraint changes nothing, so that is no term.
        whole = {id(text.formula.root) for parts in system.constraints.values() for text in parts}
        self.all = [each for each in self.all if id(each.terms[0].node) not in whole]
        self.scope, self.slopes = Scope(system, given), system.slopes(given)

    def effects(self, solutions: Sequence[Sampled]) -> Array:
        """Give, by solution and by term, the share of the solution that the term accounts for.

        A change in a slope adds up until the run ends, or until the strongest term balances it.
        """
        changes = np.zeros((len(solutions), len(self.all), len(self.slopes)))
        plain = [each.evaluate(self.slopes) for each in solutions]
        for index, term in enumerate(self.all):
            for factor in _FACTORS:
                changed = dict(self._changed_slopes(term, factor))
                for row, solution, before in zip(changes, solutions, plain, strict=True):
                    if changed:
                        after = solution.evaluate(list(changed.values()))
                        change = _mean_change(before[list(changed)], after)
                        row[index, list(changed)] = change / (1 - factor)
                if changes[:, index].any():
                    break
        effects = []
        for change, (_, sizes, span, varying) in zip(changes, solutions, strict=True):
            balance = np.maximum(change.max(axis=0, initial=0) / varying, sizes / span)
            effects.append((change / np.where(balance > 0, balance, 1)).max(axis=1))
        return np.array(effects)

    def powers(self, parameter: str, solution: Sampled) -> Array:
        """Find the power of a parameter that each term's size goes with."""
        scopes = (self.scope, Scope(self.system, self.given, Scaling(_FACTORS[0], parameter)))
        powers = np.zeros(len(self.all))
        for index, (_, (term,), _) in enumerate(self.all):
            values = [scope.node(term.formula, term.node) for scope in scopes]
            if any(a is not b for a, b in zip(*values, strict=True)):
                before, after = (float(np.abs(solution.evaluate(x)).mean()) for x in values)
                if 0 < before < math.inf and 0 < after < math.inf:
                    powers[index] = math.log(after / before) / math.log(_FACTORS[0])
        return powers

    def _changed_slopes(self, term: Suspect, factor: float) -> Iterator[tuple[int, Expr]]:
        """Scale one term, and yield each slope that changes, with its index."""
        system, scaling, stale = self.system, term.times(factor), {term.terms[0].equation}
        scope = self.scope.rescaled(scaling)
        for name in system.in_order if stale <= system.named.keys() else ():
            if name in stale or _uses(system.named[name], stale):
                scope.values[name] = scope.named(name)
                stale.add(name)
        start, definitions = 0, stale & system.named.keys()
        for name, parts in system.rows.items():
            size = sum(len(self.given[unknown]) for unknown in system.components[name])
            if name in stale or _uses(parts, definitions):
                yield from enumerate(scope.slopes(name), start)
            start += size


def _uses(parts: Sequence[Text], names: set[str]) -> bool:
    return any(not names.isdisjoint(text.formula.names) for text in parts)


def _mean_change(before: Array, after: Array) -> Array:
    """Average how far each row of samples moved. One that became undefined lost all its value."""
    with np.errstate(all="ignore"):
        change = np.where(np.isfinite(after), np.abs(after - before), np.abs(before))
        return np.asarray(np.mean(np.where(change >= _IDLE * np.abs(before), change, 0), axis=1))
