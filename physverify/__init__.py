"""Make the physical correctness of a simulation gate a merge.

The names below load on first use, so that importing the package does not import numpy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .checks import Check, InputError, OrderResult, Result, SkipCheck, requires
    from .mms import ManufacturedODE, mms_order_study, zero_source
    from .order import check_exact, check_order, fit_order, pairwise_orders
    from .report import Report
    from .studies import invariant_study, ode_checks, patch_study, reference_study

__version__ = "1.0.0"

__all__ = [
    "Check",
    "InputError",
    "ManufacturedODE",
    "OrderResult",
    "Report",
    "Result",
    "SkipCheck",
    "check_exact",
    "check_order",
    "fit_order",
    "invariant_study",
    "mms_order_study",
    "ode_checks",
    "pairwise_orders",
    "patch_study",
    "reference_study",
    "requires",
    "zero_source",
]

_MODULES = ("checks", "report", "order", "mms", "studies")  # lightest first


def __getattr__(name: str) -> object:
    if name in _MODULES:
        return import_module(f".{name}", __name__)
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = (import_module(f".{module}", __name__) for module in _MODULES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
