"""The plots of a result: its study, and each entry of `Result.plots`."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..checks import OrderResult, Result
from .field_charts import field_figure
from .residual_charts import differences_figure, factors_figure, residuals_figure
from .svg import (
    BOTTOM,
    FEW_POINTS,
    LEFT,
    MOST_POINTS,
    RIGHT,
    Chart,
    Point,
    finite_points,
    linear,
    logarithmic,
    number,
    numbers,
    short,
)

Plot = Mapping[str, Any]

# A spec may put anything in `plots`.
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError)
_MOST_PLOTS, _MOST_LEVELS = 8, 200
_BLOWN_UP = ("blown-up", "non-finite", "error-grows")  # then a slope says nothing
_FAR = 6  # decades from the errors judged; what lies further would flatten them


class PlottedLevel(NamedTuple):
    h: float
    error: float
    aside: str = ""  # why it was set aside

    @property
    def point(self) -> Point:
        return math.log10(self.h), -math.inf if self.error <= 0 else math.log10(self.error)

    @property
    def has_place(self) -> bool:
        return 0 < self.h < math.inf


def levels_of(result: OrderResult) -> list[PlottedLevel]:
    aside = {}
    for entry in _entries(result.evidence.get("set_aside")):
        aside[number(entry.get("level"))] = str(entry.get("why") or "no reason given")
    pairs = zip(numbers(result.hs)[:_MOST_LEVELS], numbers(result.errors), strict=False)
    return [PlottedLevel(h, error, aside.get(index, "")) for index, (h, error) in enumerate(pairs)]


def figures(result: Result) -> list[str]:
    plots = _entries(result.plots)[:_MOST_PLOTS]
    found, draw = [], {"field": field_figure, "profile": _profile, "series": _series}
    draw |= {"residuals": residuals_figure, "factors": factors_figure}
    draw["differences"] = differences_figure
    if isinstance(result, OrderResult):
        found.append(_study(result, [plot for plot in plots if plot.get("kind") == "remedy"]))
    for plot in plots:
        with contextlib.suppress(*_MALFORMED):
            found.append(draw[plot["kind"]](plot))
    return [figure for figure in found if figure]


def _entries(value: Any) -> list[Plot]:
    items = value if isinstance(value, list | tuple) else []
    return [item for item in items if isinstance(item, Mapping)]


def _study(result: OrderResult, remedies: list[Plot]) -> str:
    every = levels_of(result)
    levels = [level for level in every if level.has_place]
    if not any(math.isfinite(level.error) for level in levels):  # no axis would mean anything
        return ""
    reruns = {}
    for remedy in remedies:
        hs, errors = numbers(remedy.get("hs")), numbers(remedy.get("errors"))
        rerun = map(PlottedLevel, hs[:_MOST_LEVELS], errors)
        if points := finite_points([level.point for level in rerun if level.has_place]):
            reruns[str(remedy.get("label", "rerun"))] = points
    judged = finite_points([level.point for level in levels if not level.aside])
    ceiling = max((y for _, y in judged), default=math.inf) + _FAR
    shown = [
        point for point in finite_points([level.point for level in levels]) if point[1] <= ceiling
    ]
    shown += [point for points in reruns.values() for point in points]
    xs, ys = [level.point[0] for level in levels] + [x for x, _ in shown], [y for _, y in shown]

    expected, floor = number(result.expected), number(result.evidence.get("floor"))
    # The guide lies along what converges, or else starts where the errors do.
    along = next(iter(reruns.values()), judged)
    guide, has_blown_up = [], result.reason in _BLOWN_UP
    if along and (reruns or not has_blown_up) and math.isfinite(expected):
        anchor = min(along) if result.ok or reruns else max(along)
        guide = _guide(anchor, expected, [x for x, _ in along], ys)
    ys += [y for _, y in guide]
    shows_floor = 0 < floor < math.inf and math.log10(floor) > min(ys, default=-math.inf) - 2
    ys += [math.log10(floor)] if shows_floor else []
    chart = Chart(logarithmic(xs, 0.07), logarithmic(ys, 0.1))

    if shows_floor:
        height = chart.place(0, math.log10(floor))[1]
        chart.path("floor", f"M{LEFT} {height}H{RIGHT}V{BOTTOM}H{LEFT}z")
    chart.line("guide", guide)
    style = "wrong" if result.verdict == "fail" else "data"
    chart.line(style, judged)
    if judged:
        fitted = number(result.fitted)
        slope = f", fitted order {fitted:z.2f}" if abs(fitted) < 1e4 and not has_blown_up else ""
        chart.key(f"{'the solver as it is' if reruns else 'error'}{slope}", style, "dot", line=True)
    for label, points in reruns.items():
        chart.line("remedy", points)
        chart.marks("remedy", "diamond", points)
        chart.key(label, "remedy", "diamond", line=True)
    chart.marks(style, "dot", judged)
    if guide:
        chart.key(f"expected slope {expected:g}", "guide", line=True)
    _mark_unjudged(chart, levels, ceiling)
    if shows_floor:
        chart.key(f"round-off floor, {short(floor, 2)}", "floor", "square")
    axis = result.evidence.get("axis", "h")
    if len(levels) < len(every):
        chart.key(f"{len(every) - len(levels)} not drawn, as {axis} is not a positive number")
    return chart.figure(f"error against {axis}", axis, "error")


def _guide(anchor: Point, slope: float, xs: list[float], ys: list[float]) -> list[Point]:
    """Return the ends of a line a little under `anchor`, cut where it is far from the errors."""
    x0, y0 = anchor[0], anchor[1] - max(0.06 * (max(ys) - min(ys)), 0.15)
    ends = []
    for x in (min(xs), max(xs)) if min(xs) < max(xs) else (x0 - 0.3, x0 + 0.3):
        y = min(max(y0 + slope * (x - x0), min(*ys, y0) - _FAR / 2), max(ys) + _FAR / 2)
        ends.append((x0 + (y - y0) / slope if abs(slope) > 1e-6 else x, y))
    return ends


def _mark_unjudged(chart: Chart, levels: list[PlottedLevel], ceiling: float) -> None:
    groups = defaultdict(list)
    for level in levels:
        x, y = level.point
        words = f"set aside: {level.aside}" if level.aside else "error"
        if not math.isfinite(level.error):
            groups["up", f"{words} (not finite, at the top edge)"].append((x, math.inf))
        elif level.error <= 0:
            sign = "negative" if level.error else "zero"
            groups["down", f"{words} ({sign}, at the bottom edge)"].append((x, y))
        elif y > ceiling:
            groups["up", f"{words} (off the scale, at the top edge)"].append((x, math.inf))
        elif level.aside:
            taken = list(dict.fromkeys(each.aside for each in levels if each.aside))
            groups["square" if taken.index(level.aside) % 2 else "dot", words].append((x, y))
    for (shape, label), points in groups.items():
        chart.marks("hollow", shape, points, label)


def _profile(plot: Plot) -> str:
    """Draw the first curve as points, if they are few, over a line for each of the others."""
    xs = numbers(plot["x"])
    curves = [
        (str(curve["label"]), list(zip(xs, numbers(curve["y"]), strict=True)))
        for curve in plot["curves"]
    ]
    if not 0 < len(xs) * len(curves) <= MOST_POINTS:
        return ""
    chart = Chart(linear(xs), linear([y for _, points in curves for _, y in points], 0.08))
    (name, first), *others = curves
    is_short = len(first) <= 2 * FEW_POINTS
    chart.line("data thin" if is_short else "data thick", first)
    chart.marks("data", "speck", finite_points(first) if is_short else [])
    chart.key(name, "data" if is_short else "data thick", "speck" if is_short else "", line=True)
    for index, (label, points) in enumerate(others):
        style = "guide" if index else "plain thin"
        chart.line(style, points)
        chart.key(label, style, line=True)
    chart.mark_not_finite(first)
    return chart.figure(str(plot["title"]), plot["axis"])


def _series(plot: Plot) -> str:
    xs = numbers(plot["x"])
    points = list(zip(xs, numbers(plot["y"]), strict=True))
    bounds = [
        (str(bound["label"]), list(zip(xs, numbers(bound["y"]), strict=True)))
        for bound in plot["bounds"]
    ]
    marked, worst = [points[index] for index in plot["marked"]], points[plot["worst"]]
    if len(points) > MOST_POINTS:
        return ""
    ys = [y for curve in (points, *(curve for _, curve in bounds)) for _, y in curve]
    chart = Chart(linear(xs, 0.03, whole=True), linear(ys, 0.08))
    chart.line("data thin", points)
    is_short = len(points) <= FEW_POINTS
    chart.marks("data", "speck", finite_points(points) if is_short else [])
    for label, curve in bounds:
        across = [(chart.x.low, curve[0][1]), (chart.x.high, curve[0][1])]
        chart.line("guide", curve if len(curve) > 1 else across)
        chart.key(label, "guide", line=True)
    count = plot["offending"]
    label = f"{count:,} offending" + (f", {len(marked)} marked" if len(marked) < count else "")
    chart.marks("wrong", "diamond" if is_short else "speck", finite_points(marked), label)
    chart.marks("worst", "ring", finite_points([worst]), f"worst: {short(worst[1], 6)}")
    chart.mark_not_finite(marked)
    return chart.figure(str(plot["title"]), plot["axis"])
