"""What the charts share: scales, the frame with its axes, marks and the legend, as inline SVG."""

import html
import math
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from . import text

WIDTH, HEIGHT = 420, 290  # small, so that the text is still legible when a phone shrinks it
LEFT, RIGHT, TOP, BOTTOM = 62, 406, 20, 244

MOST_POINTS = 8192  # in one plot
FEW_POINTS = 40  # so few are marked one by one

Point = tuple[float, float]

_HUGE, _TINY = 1e305, 1e-305  # ranges within these can be subtracted and divided
_LONGEST_TICK = 8  # characters
_SHAPES = {
    "dot": "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z",
    "speck": "m-2.6 0a2.6 2.6 0 1 0 5.2 0a2.6 2.6 0 1 0-5.2 0z",
    "ring": "m-7 0a7 7 0 1 0 14 0a7 7 0 1 0-14 0z",
    "diamond": "m0-5l5 5-5 5-5-5z",
    "square": "m-5-5h10v10h-10z",
    "up": "m0-5l5 9h-10z",
    "down": "m0 5l5-9h-10z",
    "cross": "m-4-4l8 8m0-8l-8 8",
}


def escaped(words: object, most: int = 200) -> str:
    return html.escape(text.shorten(text.one_line(str(words)), most))


def with_code(words: object, most: int = 200) -> str:
    """Escape words for HTML, and mark what stands between backticks as code."""
    parts = escaped(words, most).split("`")
    if len(parts) % 2 == 0:
        parts[-2:] = ["`".join(parts[-2:])]
    return "".join(f"<code>{part}</code>" if i % 2 else part for i, part in enumerate(parts))


def number(value: Any) -> float:
    """Convert a value to a float, or to NaN: a spec may put anything in a result."""
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def numbers(values: Any) -> list[float]:
    return [number(value) for value in values] if isinstance(values, Iterable) else []


def finite_points(points: Iterable[Point]) -> list[Point]:
    return [point for point in points if math.isfinite(point[1])]


def short(value: float, digits: int = 3) -> str:
    mantissa, _, power = f"{value:z.{digits}g}".partition("e")
    return (f"{mantissa}e{int(power)}" if power else mantissa).replace("-", "\N{MINUS SIGN}")


class Scale(NamedTuple):
    low: float
    high: float
    ticks: list[tuple[float, str]]
    offset: str = ""  # what the ticks' labels leave out

    def share(self, value: float) -> float:
        """Place a value from 0 to 1. What is off the scale lies on its edge, and NaN at 1."""
        inside = self.high if math.isnan(value) else min(max(value, self.low), self.high)
        return (inside - self.low) / (self.high - self.low)


def linear(
    values: Iterable[float], margin: float = 0.0, *, whole: bool = False, room: float = 1.0
) -> Scale:
    """Make a scale, with fewer ticks if it has only a share of the usual `room`."""
    finite = [min(max(value, -_HUGE), _HUGE) for value in values if math.isfinite(value)]
    if not finite:
        return Scale(0, 1, [])
    low, high = min(finite), max(finite)
    size = max(-low, high)
    pad = max(margin * (high - low), 1e-15 * size, _TINY)
    if low == high:
        pad = max(0.1 * size, _TINY) if size and not whole else max(1, 1e-3 * size)
    low, high = low - pad, high + pad
    most_ticks = 4.5 if whole and size >= 1e5 else 6.5  # long labels need room
    rough = max((high - low) / max(most_ticks * room, 2.5), whole)
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * each for each in (1, 2, 5, 10, 20) if unit * each >= rough)
    ticks = [k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1)]
    if whole and size < 1e8:
        labels = [(tick, f"{tick / 1e6:.8g}M" if step >= 2e5 else f"{tick:,.0f}") for tick in ticks]
        return Scale(low, high, [(tick, label if tick else "0") for tick, label in labels])
    if size > 1e3 * step:
        labels = [(tick, short(k * step)) for k, tick in enumerate(ticks)]
        return Scale(low, high, labels, f"offset by {short(ticks[0], 15)}")
    labels = [(tick, short(tick, 5)) for tick in ticks]
    if any(len(label) >= _LONGEST_TICK for _, label in labels):
        power = math.floor(math.log10(max(size, _TINY)))
        labels = [(tick, short(tick / 10.0**power, 5)) for tick in ticks]
        return Scale(low, high, labels, f"\N{MULTIPLICATION SIGN} {_power(power)}")
    return Scale(low, high, labels)


def logarithmic(logs: Sequence[float], margin: float) -> Scale:
    """Make a scale for base-10 logarithms."""
    if not logs:
        return Scale(0, 1, [])
    span = max(logs) - min(logs)
    pad = max(margin * span, (0.8 - span) / 2)
    low, high = min(logs) - pad, max(logs) + pad
    powers = range(math.floor(low), math.ceil(high) + 1)
    if high - low < 2.2:
        ticks = [(k + math.log10(m), _round_number(m, k)) for k in powers for m in (1, 2, 5)]
    else:
        stride = next(k for k in (1, 2, 5, 10, 20, 50, 100, 200) if 7 * k >= min(high - low, 1400))
        ticks = [(k, _power(k)) for k in powers if k % stride == 0]
    return Scale(low, high, [tick for tick in ticks if low <= tick[0] <= high])


def _round_number(mantissa: int, power: int) -> str:
    return f"{mantissa * 10.0**power:g}" if abs(power) < 4 else f"{mantissa}e{short(power)}"


def _power(exponent: int) -> str:
    return f'10<tspan dy="-5" font-size="10">{short(exponent)}</tspan>'


class Chart:
    """One plot, drawn in the units of its scales. A `style` is the name of a CSS class."""

    def __init__(self, x: Scale, y: Scale, right: int = RIGHT, bottom: int = BOTTOM) -> None:
        self.x, self.y, self.right, self.bottom = x, y, right, bottom
        self.parts: list[str] = []
        self.legend: dict[str, str] = {}

    def place(self, x: float, y: float) -> Point:
        across, up = self.x.share(x), self.y.share(y)
        width, height = self.right - LEFT, self.bottom - TOP
        return round(LEFT + across * width, 1), round(self.bottom - up * height, 1)

    def path(self, style: str, steps: str) -> None:
        self.parts.append(f'<path class="{style}" d="{steps}"/>' if steps else "")

    def line(self, style: str, points: Iterable[Point]) -> None:
        """Draw a line, broken where a value is not finite. A lone point shows as a round cap."""
        runs = groupby(points, lambda point: math.isfinite(point[1]))
        drawn = (" ".join(self._at(point) for point in run) for finite, run in runs if finite)
        self.path(f"line {style}", "".join(f"M{run}h0" for run in drawn))

    def marks(self, style: str, shape: str, points: Sequence[Point], label: str = "") -> None:
        self.path(f"mark {style}", "".join(f"M{self._at(p)}{_SHAPES[shape]}" for p in points))
        if label and points:
            self.key(label, style, shape)

    def mark_not_finite(self, points: Sequence[Point]) -> None:
        above, below = ([p for p in points if p[1] == end] for end in (math.inf, -math.inf))
        self.marks(
            "wrong", "cross", [p for p in points if math.isnan(p[1])], "NaN, at the top edge"
        )
        self.marks("wrong", "up", above, "+∞, at the top edge")
        self.marks("wrong", "down", below, "\N{MINUS SIGN}∞, at the bottom edge")

    def key(self, label: str, style: str = "", shape: str = "", *, line: bool = False) -> None:
        sample = f'<path class="line {style}" d="M1 8h24"/>' if line else ""
        sample += f'<path class="mark {style}" d="M13 8{_SHAPES[shape]}"/>' if shape else ""
        icon = f'<svg viewBox="0 0 26 16" aria-hidden="true">{sample}</svg>'
        self.legend[label] = icon if sample else ""

    def write(self, x: float, y: float, markup: str, anchor: str = "middle") -> None:
        self.parts.append(f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{markup}</text>')

    def figure(self, title: str, x_name: object, y_name: object = "") -> str:
        content, self.parts = self.parts, []
        bottom, height = self.bottom, HEIGHT - BOTTOM + self.bottom
        across = [(self.place(value, 0)[0], label) for value, label in self.x.ticks]
        up = [(self.place(0, value)[1], label) for value, label in self.y.ticks]
        grid = [f"M{x} {TOP}V{bottom + 4}" for x, _ in across]
        self.path("grid", "".join(grid + [f"M{LEFT - 4} {y}H{self.right}" for y, _ in up]))
        self.path("frame", f"M{LEFT} {TOP}H{self.right}V{bottom}H{LEFT}z")
        for x, label in across:
            self.write(x, bottom + 19, label)
        for y, label in up:
            self.write(LEFT - 7, y + 4.5, label, "end")
        if self.y.offset:
            self.write(LEFT, TOP - 6, self.y.offset, "start")
        x_label = f"{escaped(x_name, 40)} {self.x.offset}".rstrip()
        self.write((LEFT + self.right) / 2, height - 6, x_label)
        if y_name:
            turned = f'transform="translate(12 {(TOP + bottom) // 2})rotate(-90)"'
            self.parts.append(f'<text {turned} text-anchor="middle">{escaped(y_name, 30)}</text>')
        keys = [
            f"<li>{key}<span>{with_code(label)}</span></li>" for label, key in self.legend.items()
        ]
        described = escaped("; ".join([title, *self.legend]), 400)
        return (
            f"<figure><figcaption>{with_code(title)}</figcaption>"
            f'<svg viewBox="0 0 {WIDTH} {height}" role="img" aria-label="{described}">'
            f'{"".join(self.parts + content)}</svg><ul class="legend">{"".join(keys)}</ul></figure>'
        )

    def _at(self, point: Point) -> str:
        return "{:g},{:g}".format(*self.place(*point))
