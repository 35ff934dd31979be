"""The numbers of a table, and how exactly each was given."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from numbers import Complex, Rational, Real
from typing import Any, NamedTuple

from ..checks import InputError
from ..core.phrases import shown
from ..formulas.formula import Node, constant, parse
from .precision import DOUBLE, SINGLE, epsilon_of

_LONG = 13  # digits, from which a number may have been computed rather than typed
_PLAIN_DENOMINATOR = 64  # 0.375 and 0.075 are fractions, not rounded
_LONG_DENOMINATOR = 10**4  # from here a fraction may only approximate
_MOST_BITS = 4000  # of a numerator or denominator
_LARGEST = 1e100
_SINGLE_BITS = 24
_PLAIN_BITS = 16  # exact binary fractions, such as 12155/131072, seldom have more
_LONGEST_FRACTION = 12  # characters; a longer one fits a float by chance


class Coefficient(NamedTuple):
    value: Fraction
    error: float = 0.0  # from being stored as a float; 0 if it is exact
    place: float = 0.0  # the unit of its last digit, if it may have been rounded there
    is_long: bool = False
    name: str = ""
    where: Any = None  # for whoever read it

    def __str__(self) -> str:
        return written(self.value)


ZERO, ONE = Coefficient(Fraction(0)), Coefficient(Fraction(1))


def coefficient(given: Any, name: str = "", where: Any = None) -> Coefficient:
    """Read any real number, or a formula such as `-3544/2565` or `1 - sqrt(2)/2`."""
    value = given
    try:
        if isinstance(given, str):
            root = parse(given).root
            exact = _exactly(root)
            value = constant(given) if exact is None else exact
        if isinstance(value, bool) or (isinstance(value, Complex) and not isinstance(value, Real)):
            raise TypeError
        is_usable = abs(float(value)) < _LARGEST
    except InputError as problem:
        raise InputError(f"{name}: {problem}") from None
    except (TypeError, ValueError, ArithmeticError):
        is_usable = False
    if not is_usable:
        wanted = f"a finite real number, under {_LARGEST:g} in size"
        raise InputError(f"{name} must be {wanted}, not {shown(given)}")
    if isinstance(value, Rational):
        read = Coefficient(Fraction(int(value.numerator), int(value.denominator)))
    elif getattr(value, "itemsize", 8) < 8:  # its text has only the digits that it holds
        read = _from_float(float(str(value)))
        read = read._replace(error=abs(float(value)) * epsilon_of(value.dtype))
    else:
        read = _from_float(float(value))
    return read._replace(name=name, where=where)


def _exactly(node: Node) -> Fraction | None:
    """Evaluate arithmetic on whole numbers as a fraction, or give None for anything else."""
    if node.kind == "number":
        return Fraction(int(node.text)) if node.text.isdigit() and len(node.text) < 300 else None
    if node.kind not in ("sum", "product"):
        return None
    total = Fraction(node.kind == "product")
    for sign, arg in zip(node.text, node.args, strict=True):
        part = _exactly(arg)
        if part is None or total.denominator.bit_length() > _MOST_BITS:
            return None
        if node.kind == "sum":
            total += part if sign == "+" else -part
        else:
            total = total * part if sign == "*" else total / part
    return total


def _from_float(x: float) -> Coefficient:
    error = DOUBLE * abs(x)
    decimal = Decimal(f"{x:.15g}").normalize()  # 1 - 0.9 is 0.1
    value, digits, exponent = Fraction(decimal), len(decimal.as_tuple().digits), decimal.adjusted()
    if digits < _LONG:
        is_dyadic = value.denominator <= 4096 and value.denominator.bit_count() == 1
        if value.denominator <= _PLAIN_DENOMINATOR or is_dyadic:
            return Coefficient(value)
        is_short = digits <= 2 and digits - exponent <= 3  # 0.17 is meant; 0.017 may be rounded
        return Coefficient(value, error, 0.0 if is_short else 10.0 ** (exponent - digits + 1))
    # A fraction of 12 digits fits a double by chance about once in a thousand.
    near = Fraction(x).limit_denominator(int(1e6 / max(1, abs(x)) ** 0.5) + 1)
    if abs(float(near) - x) <= error:
        return Coefficient(near, error)
    return Coefficient(Fraction(x), error, 10.0 ** (exponent - digits + 1), is_long=True)


def with_approximations(entries: Sequence[Coefficient]) -> list[Coefficient]:
    """Take several long fractions for rounded irrational numbers, as in Prince and Dormand's."""
    long = [not each.error and each.value.denominator >= _LONG_DENOMINATOR for each in entries]
    if sum(long) < 3:
        return list(entries)

    def approximate(entry: Coefficient) -> Coefficient:
        as_float = _from_float(float(entry.value))
        is_decimal = as_float.place and not as_float.is_long
        # A convergent p/q lies within 1/q^2 of its number.
        near = 10.0 ** math.ceil(1 - 2 * math.log10(entry.value.denominator))
        return entry._replace(place=max(as_float.place if is_decimal else near, DOUBLE))

    return [approximate(each) if flag else each for each, flag in zip(entries, long, strict=True)]


def with_singles(entries: Sequence[Coefficient]) -> list[Coefficient]:
    """Allow single precision to entries whose bits show it, also after `tolist()`."""
    bits = [_bits(float(entry.value)) for entry in entries]
    pairs = list(zip(entries, bits, strict=True))
    if not any(entry.error and _PLAIN_BITS < count <= _SINGLE_BITS for entry, count in pairs):
        return list(entries)

    def as_single(entry: Coefficient) -> Coefficient:
        error = abs(float(entry.value)) * SINGLE
        return entry._replace(error=max(entry.error, error))

    return [as_single(entry) if count <= _SINGLE_BITS else entry for entry, count in pairs]


def _bits(x: float) -> int:
    return math.frexp(x)[0].as_integer_ratio()[0].bit_length()


def saturated(value: Fraction) -> float:
    """Make a float of a fraction. One that is too large for that becomes infinite."""
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def written(value: Fraction | float) -> str:
    """Write a number as a fraction or a decimal, whichever is shorter."""
    if isinstance(value, float):
        near = Fraction(value).limit_denominator(1000) if math.isfinite(value) else Fraction(0)
        is_plain = math.isclose(near, value, rel_tol=1e-12) and len(str(near)) <= _LONGEST_FRACTION
        return written(near) if is_plain else f"{value:.10g}"
    decimal = repr(float(value)).removesuffix(".0")
    is_binary = value.denominator.bit_count() == 1 and value.denominator > 2**30
    if is_binary or abs(value) > 2**53 or value.denominator.bit_length() > 200:
        return decimal
    return min(str(value), decimal, key=len) if Fraction(decimal) == value else str(value)


def plainest_near(value: float, doubt: float, typed: Coefficient) -> Fraction:
    """Find the number within `doubt` of `value` that a slip in `typed` most likely stood for."""

    def options() -> Iterator[tuple[float, Fraction]]:
        top, bottom = typed.value.numerator, typed.value.denominator
        if not (typed.place and typed.error) and bottom > 1 and value:
            # Half of the fraction is known, so only the other half could fit by chance.
            own = Fraction(value)  # either half may be too long for a float
            halves = Fraction(round(own * bottom), bottom), Fraction(top, round(top / own) or 1)
            yield from ((len(str(option)) / 2, option) for option in halves)
        for digits in range(1, 18):
            yield digits, Fraction(f"{value:.{digits}g}")
        for digits in range(8):
            near = Fraction(value).limit_denominator(10**digits)
            length = len(str(abs(near.numerator))) + len(str(near.denominator))
            yield length + (2 if length > 4 else -1), near

    fitting = [option for option in options() if abs(float(option[1]) - value) <= doubt]
    return min(fitting, default=(0, Fraction(value)))[1]
