"""The plots of a result: its study, and each entry of `Result.plots`."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..checks import OrderResult, Result
from .svg import BOTTOM, LEFT, RIGHT, TOP, Chart, Point, linear, logarithmic, number, numbers, short

Plot = Mapping[str, Any]

_MALFORMED = (LookupError, TypeError, ValueError)  # a spec may put anything in `plots`
_MOST_PLOTS, _MOST_POINTS, _MOST_LEVELS = 8, 4096, 200
_FEW_POINTS = 40  # so few are marked one by one
_FAR = 6  # decades from the errors judged; what lies further would flatten them
_SHADES = 12  # of each sign, in a heat map
_MAP_RIGHT = 334  # leaves room for the colour bar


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
    found = []
    if isinstance(result, OrderResult):
        found.append(_study(result, [plot for plot in plots if plot.get("kind") == "remedy"]))
    for plot in plots:
        with contextlib.suppress(*_MALFORMED):
            found.append({"field": _field, "series": _series}[plot["kind"]](plot))
    return [figure for figure in found if figure]


def _entries(value: Any) -> list[Plot]:
    items = value if isinstance(value, list | tuple) else []
    return [item for item in items if isinstance(item, Mapping)]


def _finite(points: Sequence[Point]) -> list[Point]:
    return [point for point in points if math.isfinite(point[1])]


def _study(result: OrderResult, remedies: list[Plot]) -> str:
    every = levels_of(result)
    levels = [level for level in every if level.has_place]
    if not levels:
        return ""
    reruns = {}
    for remedy in remedies:
        hs, errors = numbers(remedy.get("hs")), numbers(remedy.get("errors"))
        rerun = map(PlottedLevel, hs[:_MOST_LEVELS], errors)
        if points := _finite([level.point for level in rerun if level.has_place]):
            reruns[str(remedy.get("label", "rerun"))] = points
    judged = _finite([level.point for level in levels if not level.aside])
    ceiling = max((y for _, y in judged), default=math.inf) + _FAR
    shown = [point for point in _finite([level.point for level in levels]) if point[1] <= ceiling]
    shown += [point for points in reruns.values() for point in points]
    xs, ys = [level.point[0] for level in levels] + [x for x, _ in shown], [y for _, y in shown]

    expected, floor = number(result.expected), number(result.evidence.get("floor"))
    # The guide lies along what converges, or else starts where the errors do.
    along = next(iter(reruns.values()), judged)
    guide = []
    if along and math.isfinite(expected):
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
        slope = f", fitted order {fitted:z.2f}" if abs(fitted) < 1e4 else ""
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


def _field(plot: Plot) -> str:
    axes, title = plot["axes"], str(plot.get("title", "error over the domain"))
    ranges = [(number(axis["min"]), number(axis["max"])) for axis in axes]
    rows = [plot["values"]] if len(axes) == 1 else plot["values"]
    cells = [[None if value is None else _strictly(value) for value in row] for row in rows]
    is_grid = len(set(map(len, cells))) == 1 and 0 < len(cells) * len(cells[0]) <= _MOST_POINTS
    if not (is_grid and all(-math.inf < low <= high < math.inf for low, high in ranges)):
        return ""
    if len(axes) == 1:
        chart = _profile(ranges[0], cells[0])
    else:
        across, up = ranges
        chart = Chart(linear(across), linear(up), _MAP_RIGHT)
        _heat_map(chart, cells)
    return chart.figure(title, *(axis["name"] for axis in axes))


def _strictly(value: Any) -> float:
    if not isinstance(value, int | float):
        raise TypeError(value)
    return number(value)


def _profile(domain: Point, values: list[float | None]) -> Chart:
    shares = ((index + 0.5) / len(values) for index in range(len(values)))
    # An empty bin only means that the grid is coarser than the bins, so the line runs on.
    points = [
        (domain[0] * (1 - share) + domain[1] * share, value)
        for share, value in zip(shares, values, strict=True)
        if value is not None
    ]
    chart = Chart(linear(domain), linear([0, *(y for _, y in points)], 0.08))
    chart.line("zero", [(domain[0], 0), (domain[1], 0)])
    chart.line("data", points)
    if finite := _finite(points):
        x, y = max(finite, key=lambda point: abs(point[1]))
        chart.marks("data", "speck", finite if len(finite) <= _FEW_POINTS else [])
        chart.marks("worst", "ring", [(x, y)], f"largest: {short(y)}, near {short(x)}")
    _mark_not_finite(chart, points)
    return chart


def _mark_not_finite(chart: Chart, points: Sequence[Point]) -> None:
    chart.marks("wrong", "cross", [p for p in points if math.isnan(p[1])], "NaN, at the top edge")
    chart.marks("wrong", "up", [p for p in points if p[1] == math.inf], "+∞, at the top edge")
    below = [point for point in points if point[1] == -math.inf]
    chart.marks("wrong", "down", below, "\N{MINUS SIGN}∞, at the bottom edge")


def _heat_map(chart: Chart, cells: list[list[float | None]]) -> None:
    """Draw cells in two hues that fade to the page's colour at zero, to suit either theme."""
    size = max((abs(v) for row in cells for v in row if v and math.isfinite(v)), default=0.0)
    shades: dict[int, str] = defaultdict(str)
    others: dict[str, str] = defaultdict(str)
    for i, row in enumerate(cells):
        for j, value in enumerate(row):
            square = f"M{i} {j}h1v1h-1z"
            if value is None:
                others["empty"] += square
            elif math.isnan(value):
                others["nan"] += square
                others["crossed"] += f"M{i} {j}l1 1m0-1l-1 1"
            elif math.isinf(value):
                others["infinite"] += square
            elif value:
                shades[round(value / size * _SHADES)] += square

    def shaded(shade: int, steps: str) -> str:
        style, opacity = "over" if shade > 0 else "under", abs(shade) / _SHADES
        return f'<path class="{style}" fill-opacity="{opacity:.2f}" d="{steps}"/>'

    height = BOTTOM - TOP
    scale = f"{(_MAP_RIGHT - LEFT) / len(cells):.4f} {-height / len(cells[0]):.4f}"
    chart.parts.append(f'<g class="cells" transform="translate({LEFT} {BOTTOM})scale({scale})">')
    chart.path("blank", f"M0 0H{len(cells)}V{len(cells[0])}H0z")
    chart.parts += [shaded(shade, steps) for shade, steps in shades.items()]
    for style, steps in others.items():
        chart.path(style, steps)
    bar, steps_in_bar = _MAP_RIGHT + 8, 2 * _SHADES + 1
    scale = f"10 {-height / steps_in_bar:.4f}"
    chart.parts.append(f'</g><g class="cells" transform="translate({bar} {BOTTOM})scale({scale})">')
    chart.parts += [shaded(k - _SHADES, f"M0 {k}h1v1h-1z") for k in range(steps_in_bar)]
    chart.parts.append("</g>")
    chart.path("frame", f"M{bar} {TOP}h10V{BOTTOM}h-10zM{LEFT} {TOP}H{_MAP_RIGHT}V{BOTTOM}H{LEFT}z")
    for y, value in ((TOP + 9, size), (TOP + height / 2 + 4, 0), (BOTTOM, -size)):
        chart.write(bar + 14, y, short(value, 2), "start")
    if "nan" in others:
        chart.key("NaN", "plain", "cross")
    for style, label in (("infinite", "infinite"), ("empty", "no sample")):
        if style in others:
            chart.key(label, style, "square")


def _series(plot: Plot) -> str:
    xs = numbers(plot["x"])
    points = list(zip(xs, numbers(plot["y"]), strict=True))
    bounds = [
        (str(bound["label"]), list(zip(xs, numbers(bound["y"]), strict=True)))
        for bound in plot["bounds"]
    ]
    marked, worst = [points[index] for index in plot["marked"]], points[plot["worst"]]
    if len(points) > _MOST_POINTS:
        return ""
    ys = [y for curve in (points, *(curve for _, curve in bounds)) for _, y in curve]
    chart = Chart(linear(xs, 0.03, whole=True), linear(ys, 0.08))
    chart.line("data thin", points)
    is_short = len(points) <= _FEW_POINTS
    chart.marks("data", "speck", _finite(points) if is_short else [])
    for label, curve in bounds:
        across = [(chart.x.low, curve[0][1]), (chart.x.high, curve[0][1])]
        chart.line("guide", curve if len(curve) > 1 else across)
        chart.key(label, "guide", line=True)
    count = plot["offending"]
    label = f"{count:,} offending" + (f", {len(marked)} marked" if len(marked) < count else "")
    chart.marks("wrong", "diamond" if is_short else "speck", _finite(marked), label)
    chart.marks("worst", "ring", _finite([worst]), f"worst: {short(worst[1], 6)}")
    _mark_not_finite(chart, marked)
    return chart.figure(str(plot["title"]), plot["axis"])
