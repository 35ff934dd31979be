"""Our functions for JAX: under jit, scan and vmap, and with derivatives in both modes."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from .arrays import Array
from .callbacks import Callback, has_any, is_for_numpy

jax, jnp = import_module("jax"), import_module("jax.numpy")


def adapted(function: Callable[..., Any], callback: Callback) -> Callable[..., Any]:
    """Make a function that a solver may also pass to a jitted one, as it would an array."""
    current = _current(callback.kind)
    current.function, current.callback = function, callback
    tree: Callable[..., Any] = jax.tree_util.Partial(current, np.zeros((), np.int32))
    return tree


class _Current:
    """The present run's function of one kind.

    Compiled code looks it up here as it runs, so JAX compiles a solver once for all our runs.
    """

    function: Callable[..., Any]
    callback: Callback

    def __call__(self, marker: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """`marker` is traced in code that may be reused, which must not keep this run's values."""
        if has_any((marker, *arguments), jax.core.Tracer):
            return _traced(lambda: self.callback, marker, _as_arrays(self.callback, arguments))
        if not has_any(arguments, jax.Array) or is_for_numpy(arguments):
            return self.function(*arguments, **keywords)
        arrays = _as_arrays(self.callback, arguments)
        value = self.callback.at([np.asarray(each) for each in arguments])
        return jnp.asarray(value, _type_of(value, arrays))


@cache
def _current(kind: Hashable) -> _Current:
    return _Current()


def _as_arrays(callback: Callback, arguments: Sequence[Any]) -> list[Any]:
    try:
        arrays = [jnp.asarray(each) for each in arguments]
    except (TypeError, ValueError):
        callback.blank(*[0.0] * len(arguments))  # which may have better words for the mistake
        raise
    return [x if jnp.issubdtype(x.dtype, jnp.inexact) else x.astype(float) for x in arrays]


def _type_of(value: Array, arrays: Sequence[Any]) -> Any:
    """Take the precision of the state or the grid, which a loop's next step must have again."""
    own = max(reversed(arrays), key=lambda each: each.ndim).dtype
    return np.result_type(own, np.complex64) if value.dtype.kind == "c" else own


def _traced(current: Callable[[], Callback], marker: Any, arrays: Sequence[Any]) -> Any:
    with np.errstate(all="ignore"):
        blank = np.asarray(current().blank(*(np.ones(each.shape)[()] for each in arrays)))
    result = jax.ShapeDtypeStruct(blank.shape, _type_of(blank, arrays))

    def on_host(marker: Any, *values: Any) -> Array:
        values, depth = tuple(map(np.asarray, values)), len(marker.shape)
        batch = np.broadcast_shapes(marker.shape, *(each.shape[:depth] for each in values))
        with np.errstate(all="ignore"):
            value = current().at(values, depth).astype(result.dtype)
        if value.ndim == depth:  # a source that is a plain zero
            value = value.reshape(value.shape + (1,) * result.ndim)
        return np.broadcast_to(value, batch + result.shape)

    def with_change(primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[Any, Any]:
        (marker, *arrays), change = primals, jnp.zeros(result.shape, result.dtype)
        for index, tangent in enumerate(tangents[1:]):
            if not isinstance(tangent, jax.custom_derivatives.SymbolicZero):
                slope = _traced(partial(_slope, current, index), marker, arrays)
                is_state = current().is_state(index)
                change += (
                    jnp.tensordot(slope, tangent, tangent.ndim) if is_state else slope * tangent
                )
        return differentiable(*primals), change.astype(result.dtype)

    differentiable = jax.custom_jvp(partial(_call, on_host, result))
    differentiable.defjvp(with_change, symbolic_zeros=True)
    return differentiable(marker, *arrays)


def _call(on_host: Callable[..., Array], result: Any, *arrays: Any) -> Any:
    """Call Python from compiled code. Under vmap, every array gets the batch's axes in front.

    On a CPU we use the buffers as they are. JAX's pure_callback copies them on its own threads,
    which hangs on one core for arrays over 100 kB, and forgets a `with jax.enable_x64()`.
    """
    buffers = "jax.experimental.buffer_callback"
    if jax.default_backend() != "cpu" or find_spec(buffers) is None:
        return jax.pure_callback(on_host, result, *arrays, vmap_method="expand_dims")

    def fill(context: Any, output: Any, *inputs: Any) -> None:
        np.asarray(output)[...] = on_host(*map(np.asarray, inputs))

    return import_module(buffers).buffer_callback(fill, result, vmap_method="expand_dims")(*arrays)


def _slope(current: Callable[[], Callback], index: int) -> Callback:
    return current().slope(index)
