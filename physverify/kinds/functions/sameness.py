"""Whether a reference is only the function under test again, by another name."""

import dis
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

ITSELF = "this is the function itself, which always agrees; compare it with other code"

# All that `return module.function(x, y)` compiles to, beside the loading of x and y.
_HANDING_ON = {"RESUME", "NOP", "PUSH_NULL", "PRECALL", "CALL", "RETURN_VALUE"}
_NAMING = {"LOAD_GLOBAL", "LOAD_ATTR", "LOAD_METHOD"}


def is_itself(function: Callable[..., Any], reference: Callable[..., Any]) -> bool:
    """Tell whether the reference is the function, or only hands its arguments to it.

    A function that hands them to its reference is no such case: it may yet be rewritten.
    """
    seen: list[Any] = []
    while reference is not None and reference not in seen:
        seen.append(reference)
        reference = _callee(reference)
    return function in seen


def _callee(wrapper: Any) -> Any:
    """Give the function whose result this one returns, for the same arguments; or else None."""
    if isinstance(wrapper, partial):
        return None if wrapper.args or wrapper.keywords else wrapper.func
    if not inspect.isfunction(wrapper) or wrapper.__defaults__:
        return None
    names: list[str] = []
    passed: list[str] = []
    code = wrapper.__code__
    for step in dis.get_instructions(code):
        if step.opname.startswith("LOAD_FAST"):
            passed += step.argval if isinstance(step.argval, tuple) else [step.argval]
        elif step.opname in _NAMING and not passed:
            names.append(step.argval)
        elif step.opname not in _HANDING_ON:
            return None
    if not names or tuple(passed) != code.co_varnames:
        return None
    found = wrapper.__globals__.get(names[0])
    for name in names[1:]:
        found = getattr(found, name, None)
    return found if callable(found) else None
