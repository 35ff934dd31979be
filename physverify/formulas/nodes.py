"""The parts of a parsed formula, and the names that both its parser and its evaluation know."""

from __future__ import annotations

import math
from typing import NamedTuple

CONSTANTS = {"pi": math.pi, "π": math.pi}  # unless the name is given another meaning
# NumPy has none of these, so sympy gives their values.
SPECIAL = {
    **dict.fromkeys(("acot", "acoth", "sinc", "erfi", "loggamma", "zeta", "airyai", "airybi"), 1),
    **dict.fromkeys(("lambertw", "ei", "si", "ci", "elliptic_k", "elliptic_e"), 1),
    **dict.fromkeys(("besselj", "bessely", "besseli", "besselk", "binomial", "beta"), 2),
    **dict.fromkeys(("legendre", "hermite", "laguerre", "polylog"), 2),
}


class Node(NamedTuple):
    """A part of a formula. `text` is a number, any name, or an operator for each argument."""

    kind: str  # number, name, call, sum, product, power, comparison or and
    text: str
    args: tuple[Node, ...]
    start: int
    end: int


def sympy_name(function: str) -> str:
    return {"lambertw": "LambertW", "ei": "Ei", "si": "Si", "ci": "Ci"}.get(function, function)
