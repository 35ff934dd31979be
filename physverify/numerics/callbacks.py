"""Let a solver call our NumPy functions with the arrays of JAX or of PyTorch.

The numbers are always worked out by NumPy, at the moment of the call. So whatever counts, records
or changes a solver's calls works for every library alike, and so does a Python spec's own source.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Sequence
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from ..checks import InputError
from .arrays import Array

# A library -> our module whose `adapted(function, callback)` makes a function take its arrays.
# JAX is last, as it must see the outermost function.
_ADAPTERS = {"torch": "torch_callbacks", "jax": "jax_callbacks"}
# Of an argument's range. At fourth order, round-off is 1e-12, and 1000 radians lose only 1e-5.
_STEP = 1e-4
_WEIGHTS = {-2: 1 / 12, -1: -2 / 3, 1: 2 / 3, 2: -1 / 12}


class Callback(NamedTuple):
    """A function of coordinates and times, and perhaps of a state after those."""

    function: Callable[..., Any]
    blank: Callable[..., Any]  # refuses the same calls and gives the same shape, with no effects
    ranges: Sequence[float]  # of each argument but the state
    kind: Hashable  # equal only where `blank` gives the same shapes; other roles have others
    jacobian: Callable[..., Array] | None = None  # by the state, with its axes last
    broadcasts: bool = False  # over all its arguments, after any leading axes of its own

    def handed_over(self) -> Callable[..., Any]:
        """Give the function for a solver. Without those libraries, nothing stands in between."""
        function = self.function
        for library in _loaded():
            function = import_module(f".{_ADAPTERS[library]}", __package__).adapted(function, self)
        return function

    def is_state(self, index: int) -> bool:
        return index >= len(self.ranges)

    def slope(self, index: int) -> Callback:
        """Differentiate by one argument: exactly by the state, and else by a close difference."""
        if not self.is_state(index):
            step = _STEP * self.ranges[index]

            def difference(*arguments: Any) -> Any:
                before, own, after = arguments[:index], arguments[index], arguments[index + 1 :]
                return sum(
                    weight / step * np.asarray(self.function(*before, own + k * step, *after))
                    for k, weight in _WEIGHTS.items()
                )

            return self._replace(function=difference, jacobian=None)
        if self.jacobian is None:
            raise InputError("f has only first derivatives by the state, and jacobian has none")
        return self._replace(function=self.jacobian, blank=self.jacobian, jacobian=None)

    def at(self, arguments: Sequence[Array], depth: int = 0) -> Array:
        """Evaluate, in double precision. The first `depth` axes of each argument are a batch."""
        if not depth:
            doubles = (x.astype(np.result_type(x, float)) for x in arguments)
            return np.asarray(self.function(*(x if x.ndim else x.item() for x in doubles)))
        batch = np.broadcast_shapes(*(x.shape[:depth] for x in arguments))
        if self.broadcasts:
            return self._at_once(arguments, batch)
        whole = [np.broadcast_to(x, batch + x.shape[depth:]) for x in arguments]
        values = np.array([self.at([x[(*k, ...)] for x in whole]) for k in np.ndindex(batch)])
        return values.reshape(batch + values.shape[1:])

    def _at_once(self, arguments: Sequence[Array], batch: tuple[int, ...]) -> Array:
        depth, rank = len(batch), max(x.ndim for x in arguments)
        aligned = [np.expand_dims(x, tuple(range(depth, depth + rank - x.ndim))) for x in arguments]
        if aligned[-1].size == 1 and arguments[1:]:  # a time stays a number, for those who note it
            aligned[-1] = aligned[-1].reshape(())
        values = self.at(aligned)
        leading = values.ndim - rank
        return np.moveaxis(values, range(leading, leading + depth), range(depth))


def has_any(arguments: Sequence[Any], array_type: type) -> bool:
    """Tell whether an argument is of that type, or is a list of such numbers."""
    return any(
        has_any(each, array_type) if type(each) in (list, tuple) else isinstance(each, array_type)
        for each in arguments
    )


def is_for_numpy(arguments: Sequence[Any]) -> bool:
    """Tell whether all but single numbers are NumPy's, so that the caller expects NumPy's back."""
    arrays = [each for each in arguments if getattr(each, "ndim", 0)]
    return bool(arrays) and all(isinstance(each, np.ndarray) for each in arrays)


def solver_result(run: Callable[[], Any]) -> Any:
    """Run a solver, and give what it returns in a form that NumPy can read.

    If it fails after importing such a library itself, it runs again, with functions that suit that.
    """
    before = _loaded()
    try:
        returned = run()
    except Exception:
        if _loaded() == before:
            raise
        returned = run()
    return _detached(returned) if "torch" in _loaded() else returned


def _detached(value: Any) -> Any:
    """Make arrays of tensors, which NumPy refuses if they need gradients or are on a GPU."""
    if isinstance(value, sys.modules["torch"].Tensor):
        return value.numpy(force=True)
    if type(value) is dict:
        return {key: _detached(each) for key, each in value.items()}
    return type(value)(map(_detached, value)) if type(value) in (list, tuple) else value


def _loaded() -> list[str]:
    return [library for library in _ADAPTERS if sys.modules.get(library)]
