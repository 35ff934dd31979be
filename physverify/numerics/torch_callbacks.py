"""Our functions for PyTorch: on tensors, with autograd in both modes, and under torch.func."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from .callbacks import Callback, has_any, is_for_numpy

torch = import_module("torch")


def adapted(function: Callable[..., Any], callback: Callback) -> Callable[..., Any]:
    def on_tensors(*arguments: Any, **keywords: Any) -> Any:
        if not has_any(arguments, torch.Tensor):
            return function(*arguments, **keywords)
        try:
            tensors = list(map(_tensor, arguments))
        except (TypeError, RuntimeError):
            callback.blank(*[0.0] * len(arguments))  # which may have better words for the mistake
            raise
        if is_for_numpy(arguments) and not any(each.requires_grad for each in tensors):
            return callback.at([each.numpy(force=True) for each in tensors])
        return _ThroughNumpy.apply(callback, 0, *tensors)

    return on_tensors


def _tensor(argument: Any) -> Any:
    if type(argument) in (list, tuple):
        return torch.stack(list(map(_tensor, argument)))
    if not isinstance(argument, torch.Tensor):  # torch would make a single of a float
        argument = torch.tensor(argument, dtype=torch.float64 if type(argument) is float else None)
    return argument if argument.is_floating_point() or argument.is_complex() else argument.double()


class _ThroughNumpy(torch.autograd.Function):  # type: ignore[name-defined,misc]
    """Its inputs are a callback, the number of leading axes that are a batch, and the tensors."""

    @staticmethod
    def forward(callback: Callback, depth: int, *tensors: Any) -> Any:
        value = torch.tensor(callback.at([x.numpy(force=True) for x in tensors], depth).copy())
        like = max(reversed(tensors), key=lambda each: each.ndim)  # the state, or the grid
        least = torch.complex64 if value.is_complex() else like.dtype
        return value.to(like.device, torch.promote_types(like.dtype, least))

    @staticmethod
    def setup_context(context: Any, inputs: Sequence[Any], output: Any) -> None:
        context.callback, context.depth, *tensors = inputs
        context.set_materialize_grads(False)
        context.save_for_backward(*tensors)
        context.save_for_forward(*tensors)

    @staticmethod
    def backward(context: Any, weights: Any) -> tuple[Any, ...]:
        def gradient(index: int, tensor: Any) -> Any:
            slope = _slope(context, index).conj()
            own = slope.ndim - weights.ndim  # the state's axes
            terms = slope * weights.reshape(weights.shape + (1,) * own)
            total = terms.sum_to_size(_aligned(tensor, context.depth, terms.ndim).shape)
            return (total if tensor.is_complex() else total.real).reshape(tensor.shape)

        needed = [each and weights is not None for each in context.needs_input_grad[2:]]
        pairs = enumerate(context.saved_tensors)
        return None, None, *(gradient(k, tensor) if needed[k] else None for k, tensor in pairs)

    @staticmethod
    def jvp(context: Any, *tangents: Any) -> Any:
        def change(index: int, tangent: Any) -> Any:
            slope, depth = _slope(context, index), context.depth
            terms = slope * _aligned(tangent, depth, slope.ndim)
            own = tuple(range(depth - tangent.ndim, 0)) if context.callback.is_state(index) else ()
            return terms.sum(own) if own else terms

        return sum(change(k, each) for k, each in enumerate(tangents[2:]) if each is not None)

    @staticmethod
    def vmap(info: Any, axes: Sequence[Any], callback: Callback, depth: int, *tensors: Any) -> Any:
        pairs = zip(tensors, axes[2:], strict=True)
        leading = (x[None] if axis is None else x.movedim(axis, 0) for x, axis in pairs)
        return _ThroughNumpy.apply(callback, depth + 1, *leading), 0


def _slope(context: Any, index: int) -> Any:
    return _ThroughNumpy.apply(context.callback.slope(index), context.depth, *context.saved_tensors)


def _aligned(tensor: Any, depth: int, rank: int) -> Any:
    """Add axes between a tensor's batch and its own, so that it broadcasts with a result."""
    return tensor.reshape(tensor.shape[:depth] + (1,) * (rank - tensor.ndim) + tensor.shape[depth:])
