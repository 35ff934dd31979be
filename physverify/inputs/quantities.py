"""Users' numbers and their units. pint is imported only when a unit must be converted."""

import math
import re
from collections.abc import Mapping
from functools import cache
from numbers import Complex, Number, Real
from typing import Any, NamedTuple

from ..checks import InputError
from ..core.interpreters import import_ours
from ..core.phrases import shown
from ..numerics.precision import DOUBLE, epsilon_of

_MAX_UNIT_LENGTH = 100
_WITH_UNIT = re.compile(
    r"\s*([-+]?(?:\d++(?:\.\d*+)?|\.\d++)(?:[ed][-+]?\d+)?|[-+]?(?:nan|inf|infinity)\b)"
    r"(?![\d.,])\s*\*?\s*(.*)",
    re.IGNORECASE | re.DOTALL,
)
_POWER = re.compile(
    r"(\*\*|\^)\s*(-?\d{1,2}(\.\d+)?|\(-?\d{1,2}(\.\d+|/\d{1,2})?\))(?!\s*(\*\*|\^))"
)
_BARE_POWER = re.compile(r"(?<=[A-Za-z])(-?\d)(?!\w|\.\d)")  # m2, s-1
_FACTOR = r"(?:[^\W\d]|°)++(?:(?:\*\*|\^)\d++|[²³⁴])?+"
_JOINT = r"(?: ?[-.·⋅] ?| +)"
# Engineers write W/m-K and J/kg K for a product below the line. A * keeps its usual meaning.
_BELOW_THE_LINE = re.compile(rf"/ *({_FACTOR}(?:{_JOINT}(?!per\b){_FACTOR})++)(?![*^]+ ?\(?-|⁻)")


class Quantity(NamedTuple):
    value: Any  # a number or an array
    unit: str | None = None


class WrongDimension(Exception):
    pass


def split_unit(value: Any) -> Quantity:
    """Split a pint quantity, `{value, unit}` or `"511 keV"` into its number and its unit."""
    if isinstance(value, Quantity):
        return value
    if hasattr(value, "magnitude") and hasattr(value, "units"):
        powers = (f"{name}**({power:g})" for name, power in value._units.items())
        return Quantity(value.magnitude, " * ".join(powers).replace("**(1)", "") or "dimensionless")
    if isinstance(value, Mapping) and set(value) in ({"value", "unit"}, {"values", "unit"}):
        return Quantity(value.get("value", value.get("values")), str(value["unit"]))
    match = _number_and_unit(value)
    if match and match[2].strip():
        return Quantity(_as_float(match[1]), match[2].strip())
    return Quantity(value)


def unquoted(value: Any) -> Any:
    """Read text that is only a number as that number, and leave anything else as it is."""
    match = _number_and_unit(value)
    return _as_float(match[1]) if match and not match[2] else value


def _number_and_unit(value: Any) -> re.Match[str] | None:
    return _WITH_UNIT.fullmatch(value.replace("\u2212", "-")) if isinstance(value, str) else None


def _as_float(text: str) -> float:
    return float(text.lower().replace("d", "e"))


def real_number(name: str, value: Any) -> float:
    number = unquoted(value.item() if getattr(value, "shape", None) == () else value)
    is_real = isinstance(number, Real) or not isinstance(number, Complex)  # a Decimal is neither
    if isinstance(number, bool) or not isinstance(number, Number) or not is_real:
        remedy = 'write it like 1.5e3, or "511 keV"' if isinstance(value, str) else "give one"
        raise InputError(f"{name} is {shown(value)}, which is not a real number; {remedy}")
    try:
        return math.nan if getattr(value, "mask", False) else float(number)  # type: ignore[arg-type]
    except (OverflowError, ValueError):
        raise InputError(f"{name} does not fit a floating-point number") from None


def precision_of(value: Any) -> float:
    """Give the spacing at 1 of a value's type. A plain number needs no NumPy for that."""
    dtype = getattr(value, "dtype", None)
    return epsilon_of(dtype) if dtype is not None and dtype.kind == "f" else DOUBLE


def in_card_unit(key: str, given: Quantity, unit: str | None, *, sign_only: bool = False) -> Any:
    """Convert to the card's unit, which a bare number has. With `sign_only`, any unit will do."""
    if given.unit is None or given.unit == unit:
        return given.value
    if unit is not None:
        return convert(given, unit)
    source = parse_unit(given.unit)
    # Older cards have the unit in the key's name. That is a guess, so a misfit fails nothing.
    words = key.split("_")[1:][-6:]
    for start in range(len(words)):
        ending = re.sub(r"(^| )per ", "/", " ".join(words[start:]))
        try:
            return convert(given, ending)
        except WrongDimension:
            sign_only = False
        except InputError:
            continue
    if source.dimensionless and not _angles(source):
        return convert(given, "dimensionless")
    if sign_only and not has_offset(given.unit):
        return given.value
    raise InputError(
        f"{key} is given in {given.unit}, and the card names no such unit for it; give a plain "
        "number, or add the key to the card's units"
    )


def convert(given: Quantity, unit: str) -> Any:
    source, target = parse_unit(given.unit or ""), parse_unit(unit)
    if source.dimensionality != target.dimensionality:
        raise WrongDimension(
            f"is in {given.unit}, which is {source.dimensionality}; the card needs "
            f"{target.dimensionality}, such as {unit}"
        )
    try:
        value = _registry().Quantity(given.value, source).to(target).magnitude
    except (TypeError, ArithmeticError) as problem:
        raise InputError(f"cannot convert {given.unit} to {unit}: {problem}") from None
    # pint takes a hertz for a radian a second; it is a turn a second.
    if "hertz" in f"{source} {target}":
        value = value * (2 * math.pi) ** (_angles(target) - _angles(source))
    return value


@cache
def parse_unit(text: str) -> Any:
    spelt = _BARE_POWER.sub(r"**\1", text.strip().replace("Å", "angstrom"))
    spelt = _BELOW_THE_LINE.sub(r"/(\1)", spelt[:_MAX_UNIT_LENGTH])
    spelt = re.sub(r"(?<=\w) ?[-.·⋅] ?(?=[^\W\d]|°)", "*", re.sub(r"^/", "1/", spelt))  # kN-m, /s
    spelt = "" if spelt in ("-", "1") else spelt
    # pint works out any arithmetic in a unit, however long that takes.
    rest = _POWER.sub("", spelt)
    plain = len(text) <= _MAX_UNIT_LENGTH and not re.search(r"\*\*|\^|(?<!\w)(?!1\s*/)\d", rest)
    registry = _registry()
    try:
        if plain:
            _angles(unit := registry.parse_units(spelt))  # some, such as dB/m, fail only in use
            return unit
    except Exception:  # pint raises many types, its tokenizer's among them
        pass
    raise InputError(f"{shown(text)} is not a unit that pint knows; write it like kg/m**3 or keV")


def has_offset(unit: str) -> bool:
    """Tell whether a unit's zero is not the true one, as for degrees Celsius."""
    return bool(_registry().Quantity(0, parse_unit(unit)).to_root_units().magnitude)


def _angles(unit: Any) -> float:
    return float(_registry().get_root_units(unit)[1]._units.get("radian", 0))


@cache
def _registry() -> Any:
    return import_ours("pint").UnitRegistry()
