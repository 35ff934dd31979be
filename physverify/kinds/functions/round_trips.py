"""A function and its inverse: each input must come back."""

import contextlib
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ...checks import Result
from ...numerics.arrays import Array
from ...user_code.solver_calls import into_solver
from .calls import Function, Numbers, quietly
from .equality import Equality
from .inputs import Case, Inputs, Ranges
from .sides import ULPS, Mismatch

_SHAKES = 4


class RoundTrip(Equality):
    """Compares inputs with what comes back. The inverse also gets the variables that it names."""

    def __init__(
        self,
        forward: Function,
        inverse: Callable[..., Any],
        inputs: Inputs,
        rtol: float,
        atol: float,
        options: Mapping[str, Any],
    ) -> None:
        sides = self._there_and_back, self._start
        super().__init__(inputs, sides, ("the round trip", "the input"), rtol, atol)
        self.forward, self.inverse, names = forward, inverse, inputs.names
        parameters: Mapping[str, inspect.Parameter] = {}
        with contextlib.suppress(TypeError, ValueError):  # compiled code may have no signature
            parameters = inspect.signature(inverse).parameters
        kept = [name for name in list(parameters)[1:] if name in names]
        self.kept = kept if len(kept) < len(names) and set(parameters) - set(names) else []
        self.options = {name: value for name, value in options.items() if name in parameters}
        self.places = [name for name, each in parameters.items() if each.kind < each.VAR_POSITIONAL]
        needed = {
            name for name in self.places if parameters[name].default is inspect.Parameter.empty
        }
        self.takes_several = len(needed - {*self.kept, *self.options}) > 1
        # The items that the function returns fill the first parameters, whatever their names.
        count, by_names = self._count(), (self.kept, self.takes_several)
        rest = [name for name in list(parameters)[count:] if name in names]
        is_filled = needed <= {*self.places[:count], *rest, *self.options}
        may_be_items = 1 < count <= len(self.places) and is_filled and len(rest) < len(names)
        # The first parameter may also take them all, as in (state, p). Only a call tells.
        if kept and may_be_items and not self._fits():
            self.kept, self.takes_several = rest, True
            if not (by_names[1] or self._fits()):
                self.kept, self.takes_several = by_names

    def _count(self) -> int:
        """Count the items that the function returns, or give 0 if it returns no sequence."""
        with contextlib.suppress(Exception):  # the sweep reports it at its own input
            return len(quietly(self.forward, self.inputs.cases[-1]))
        return 0

    def _fits(self) -> bool:
        """Tell whether as many numbers come back as are due."""
        with contextlib.suppress(Exception):  # the inverse is not meant to be called in this way
            back, due = (Numbers.of(quietly(side, self.inputs.cases[-1])) for side in self.sides)
            return back.flat.size == due.flat.size
        return False

    def check(self) -> Result:
        advice = "If the function is not one to one there, narrow the inputs."
        return self.result("each input comes back", advice)

    def _start(self, case: Case) -> Any:
        values = [x for i, x in enumerate(case) if i not in map(self.inputs.names.index, self.kept)]
        return values[0] if len(values) == 1 else tuple(values)

    def _there_and_back(self, case: Case) -> Any:
        return self._back(self.forward(case), case)

    def _back(self, value: Any, case: Case) -> Any:
        keywords = self.options | {name: case[self.inputs.names.index(name)] for name in self.kept}
        args = list(value) if self.takes_several else [value]
        for index, name in enumerate(self.places):
            if name in keywords and index < len(args):
                args.insert(index, keywords.pop(name))
        returned = into_solver(self.inverse, args, keywords)
        return value if returned is None else returned  # it may work in place

    def miss(self, case: Case, values: Sequence[Numbers | Exception] = ()) -> Mismatch | None:
        """Compare as usual, but call it undefined where the function is, like an angle at 0."""
        miss = super().miss(case, values)
        if miss is None or miss.kind != "non-finite":
            return miss
        with contextlib.suppress(ArithmeticError, ValueError):
            if np.isfinite(Numbers.of(self.forward(case)).flat).all():
                return miss
        return miss._replace(kind="undefined")

    def own_noise(self, case: Case, epsilon: float) -> Array | float:
        with contextlib.suppress(Exception):  # the spec never asked for these values
            return self._carried(case, epsilon) + self._swamped(case, epsilon)
        return 0.0

    def _carried(self, case: Case, epsilon: float) -> Array:
        """Measure how far the rounding of the value in between moves what comes back."""
        value = self.forward(case)
        share = ULPS * max(epsilon, Numbers.of(value).epsilon)

        def back(share: float, seed: int) -> Array:
            shaken = _shaken(value, share, np.random.default_rng(seed))
            try:
                return Numbers.of(self._back(shaken, case)).flat
            except (ArithmeticError, ValueError):
                return np.array(np.nan)

        middle = back(0.0, 0)
        # The lesser of the two sides, so that a jump counts for nothing.
        moves = [
            np.fmin(abs(back(share, seed) - middle), abs(back(-share, seed) - middle))
            for seed in range(_SHAKES)
        ]
        return np.asarray(np.nan_to_num(np.fmax.reduce(moves), posinf=0))

    def _swamped(self, case: Case, epsilon: float) -> Array | float:
        """Estimate what a small coordinate loses in a sum of squares with a large one.

        Coordinates are the variables whose ranges hold zero, and none counts as larger than its
        own range, so a density of 1e25 excuses nothing in a temperature.
        """
        if not isinstance(self.inputs, Ranges):
            return 0.0
        reaches = [
            np.full(np.shape(x), max(-v.low, v.high) * (v.low <= 0 <= v.high and v.is_real))
            for x, v in zip(case, self.inputs.variables, strict=True)
        ]
        reach = Numbers.of(self._start(tuple(reaches))).flat
        sizes = np.abs(Numbers.of(self._start(case)).flat)
        length = np.minimum(reach, sizes[reach > 0].max(initial=0))
        return np.asarray(np.hypot(sizes, (ULPS * epsilon) ** 0.5 * length) - sizes)


def _shaken(value: Any, share: float, rng: np.random.Generator) -> Any:
    """Copy a value, with each float moved up or down by that share."""
    if isinstance(value, dict):
        return {key: _shaken(item, share, rng) for key, item in value.items()}
    if isinstance(value, tuple | list):
        items = [_shaken(item, share, rng) for item in value]
        return getattr(value, "_make", type(value))(items)
    if np.asarray(value).dtype.kind not in "fc":
        return value
    return value * (1 + share * rng.choice([-1, 1], np.shape(value)))
