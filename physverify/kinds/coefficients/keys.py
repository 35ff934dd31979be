"""The kinds that check a method's coefficients: `tableau`, `stencil` and `quadrature`."""

from collections.abc import Iterable, Iterator

from ...inputs.shapes import (
    COUNT,
    FORMULA,
    FUNCTION,
    SWITCH,
    WHOLE,
    either,
    list_of,
    one_of,
    titled,
)
from ..code_kind import code_kind
from ..common_keys import CALL_KEYS, FORMULA_KEY, FUNCTION_KEY
from ..record import Key
from ..strengths import (
    MORE,
    Strength,
    Written,
    higher_order,
    less,
    no_claim,
    number,
    ordered,
    stated,
)
from . import meanings

MULTISTEP_TOL = 1e-10  # of a condition's terms

_ROW, _NAMED = list_of(FORMULA), titled(FUNCTION, "module:name")
_NUMBERS = Key(either(_ROW, _NAMED), no_claim, refers_to="value")
_ROWS = Key(either(list_of(either(FORMULA, _ROW)), _NAMED), no_claim, refers_to="value")
_ORDER = Key(COUNT, higher_order, is_required=True)
_REGION = either(list_of(either(FORMULA, _ROW), 1), one_of("triangle", "tetrahedron"))
ORDERS = ("embedded_order", "dense_order", "stage_order", "linear_order")
PROPERTIES = ("a_stable", "l_stable", "stiffly_accurate", "symplectic")


def less_by_form(key: Written) -> Iterable[Strength]:
    """Less is stricter, and a multistep method has a default of its own."""
    return less(key._replace(default=MULTISTEP_TOL) if "alpha" in key.fields else key)


def less_even(key: Written) -> Iterator[Strength]:
    """Any other grid is stricter than the uniform one, whose symmetry lends a stencil an order."""
    is_uniform = key.value in (None, "uniform")
    yield Strength("the grid", not is_uniform, MORE, words="uniform" if is_uniform else "uneven")


def higher_at_boundary(key: Written) -> Iterator[Strength]:
    """More is stricter. A function must by default keep its order up to the boundary."""
    if "function" in key.fields:
        yield Strength(key.name, number(key.fields.get(key.name, key.fields["order"])), MORE)


TABLEAU = code_kind(
    ".coefficients.methods",
    {
        "order": _ORDER,
        **dict.fromkeys(("A", "dense"), _ROWS),
        **dict.fromkeys(("b", "c", "embedded", "error", "alpha", "beta"), _NUMBERS),
        "stepper": FUNCTION_KEY,
        **CALL_KEYS,
        "args": CALL_KEYS["args"]._replace(default=("f", "t", "y", "h")),
        **dict.fromkeys(ORDERS, Key(COUNT, higher_order)),
        **dict.fromkeys(PROPERTIES, Key(SWITCH, stated)),
        # Tables from an optimiser are often no better, whatever digits they show.
        "tol": Key(FORMULA, less_by_form, 1e-8),
    },
    meanings.TABLEAU,
)
STENCIL = code_kind(
    ".coefficients.operators",
    {
        "derivative": Key(WHOLE, no_claim, is_required=True, is_subject=True),
        "order": _ORDER,
        **dict.fromkeys(("offsets", "weights"), _NUMBERS),
        "divisor": FORMULA_KEY,
        "tol": Key(FORMULA, less, 1e-10),  # of a moment's terms
        "function": FUNCTION_KEY,
        **CALL_KEYS,
        "grid": Key(either(one_of("uniform", "uneven"), _ROW), less_even),
        "periodic": Key(SWITCH, ordered(None, True)),
        "boundary_order": Key(WHOLE, higher_at_boundary),
    },
    meanings.STENCIL,
)
QUADRATURE = code_kind(
    ".coefficients.quadrature",
    {
        "degree": Key(WHOLE, higher_order, is_required=True),
        **dict.fromkeys(("nodes", "vertices"), _ROWS),
        "weights": _NUMBERS,
        **dict.fromkeys(("rule", "integrator"), FUNCTION_KEY),
        **CALL_KEYS,
        "domain": Key(_REGION, no_claim),
        "normalised": Key(SWITCH, no_claim),
        "tol": Key(FORMULA, less, 1e-12),  # of the region's size
    },
    meanings.QUADRATURE,
)
