"""Check the equations' dimensions against the spec's `units`."""

from collections.abc import Mapping

from ..checks import BadField
from ..core.phrases import did_you_mean, listed
from ..formulas import dimensions
from ..formulas.dimensions import PURE, Dimension, Inconsistent, describe, dimension, quotient
from ..formulas.equations import System, Text, about
from ..formulas.formula import IDENTITY
from .quantities import parse_unit

_AXES = {"[mass]": "M", "[length]": "L", "[time]": "T", "[temperature]": "Theta"}
_AXES |= {"[substance]": "N", "[current]": "Q"}


def check_units(system: System, units: Mapping[str, object]) -> None:
    names = [*system.unknowns, *system.named, *system.variables]
    symbols = {"t": dimension({"T": 1})} | {IDENTITY: PURE}
    for name, unit in units.items():
        if name not in names:
            raise BadField(f"nothing has this name{did_you_mean(name, names)}", "units", name)
        with about("units", name):
            symbols[name] = dimension_of(str(unit))
    for name in system.gathered & units.keys():  # a vector's unit is that of its components
        for text in system.named[name]:
            symbols = dict.fromkeys(text.formula.names, symbols[name]) | symbols
    unlisted = [name for name in names if name not in symbols]
    symbols |= dict.fromkeys(unlisted, PURE)
    # Angles have no unit, so in a curved geometry only the radius tells the length.
    length = symbols[system.geometry.axes[0] if system.geometry.is_curved else system.variables[0]]

    def derived(text: Text, expected: Dimension | None) -> Dimension | None:
        formula = text.formula
        try:
            found = dimensions.derive(formula, symbols, expected, length)
            if None not in (found, expected) and found != expected:
                needed = f"{describe(found or PURE)}, and must be {describe(expected or PURE)}"
                raise Inconsistent(f"this is {needed}", formula.root)
        except dimensions.Underivable:  # a power whose exponent is a parameter
            return expected
        except Inconsistent as problem:
            pure = listed(name for name in formula.names if name in unlisted)
            remedy = (
                f"give a unit for {pure}" if pure else "make any number with a unit a parameter"
            )
            message = f"{problem}; correct the formula, or {remedy}"
            raise BadField(f"{message}\n{formula.pointing_at(problem.node)}", *text.path) from None
        return found

    for name in system.in_order:
        for text in system.named[name]:
            if set(text.formula.names) & set(names):  # a bare number has whatever unit is stated
                symbols[name] = derived(text, symbols[name] if name in units else None) or PURE
                unlisted = [other for other in unlisted if other != name]
    for name, parts in system.equations.items():
        rate = quotient(symbols[name], symbols["t"]) if "t" in system.variables else None
        for text in parts:
            derived(text, rate)
    for parts in system.constraints.values():
        for text in parts:
            derived(text, None)


def dimension_of(unit: str) -> Dimension:
    base = parse_unit(unit).dimensionality
    powers = {_AXES[axis]: power for axis, power in base.items() if axis in _AXES}
    powers["T"] = powers.get("T", 0) - powers.get("Q", 0)  # a current is a charge in a time
    return dimension(powers)
