"""The plots of what should vanish with h: an equation's residual, and a change of the answer."""

import math
from collections.abc import Mapping
from typing import Any

from .svg import LEFT, Chart, Scale, escaped, linear, logarithmic, number, numbers, short

_MOST_LEVELS, _MOST_TERMS = 200, 12
_ROW = 34  # pixels for a term: its text, and its bar under that
_DECADES_BELOW = 2  # our own error is drawn if it is this near the residuals


def residuals_figure(plot: Mapping[str, Any]) -> str:
    hs = numbers(plot["hs"])[:_MOST_LEVELS]
    curves = {str(x["label"]): _on_logarithmic_axes(hs, x["y"]) for x in plot["curves"][:2]}
    if not (points := [point for curve in curves.values() for point in curve]):
        return ""
    xs, ys = map(list, zip(*points, strict=True))
    own = number(plot["own_error"])
    is_near = 0 < own < math.inf and math.log10(own) > min(ys) - _DECADES_BELOW
    chart = Chart(logarithmic(xs, 0.07), logarithmic(ys + [math.log10(own or 1)] * is_near, 0.1))
    styles = ("wrong" if plot["is_violated"] else "data", "dot"), ("remedy", "diamond")
    for (label, curve), (style, shape) in zip(curves.items(), styles, strict=False):
        chart.line(style, curve)
        chart.marks(style, shape, curve)
        chart.key(label, style, shape, line=True)
    if is_near:
        chart.line("guide", [(x, math.log10(own)) for x in (chart.x.low, chart.x.high)])
        chart.key(f"our own error, at most {short(own, 1)}", "guide", line=True)
    return chart.figure("residual over the largest term, against h", "h", "residual")


def differences_figure(plot: Mapping[str, Any]) -> str:
    """Draw the difference of two answers against h, beside each one's own error."""
    hs = numbers(plot["hs"])[:_MOST_LEVELS]
    curves = {"new less old": _on_logarithmic_axes(hs, plot["differences"])}
    for side in ("old", "new"):
        curves[f"the {side} code's own error"] = _on_logarithmic_axes(hs, plot["own_errors"][side])
    if not (points := [point for curve in curves.values() for point in curve]):
        return ""
    xs, ys = map(list, zip(*points, strict=True))
    chart = Chart(logarithmic(xs, 0.07), logarithmic(ys, 0.1))
    styles = ("wrong" if plot["is_wrong"] else "data", "dot"), ("guide", ""), ("remedy", "diamond")
    for (label, curve), (style, shape) in zip(curves.items(), styles, strict=True):
        chart.line(style, curve)
        chart.marks(style, shape or "speck", curve)
        if curve:
            chart.key(label, style, shape, line=True)
    return chart.figure(str(plot["title"]), "h", "share of the range")


def _on_logarithmic_axes(hs: list[float], values: Any) -> list[tuple[float, float]]:
    pairs = zip(hs, numbers(values), strict=False)
    return [
        (math.log10(h), math.log10(y)) for h, y in pairs if 0 < y < math.inf and 0 < h < math.inf
    ]


def factors_figure(plot: Mapping[str, Any]) -> str:
    """Draw each term's factor with its error bar, one term to a row."""
    terms = [(x["label"], number(x["factor"]), number(x["error"])) for x in plot["terms"]]
    terms = [each for each in terms if math.isfinite(each[1] + each[2])][:_MOST_TERMS]
    if not terms:
        return ""
    ends = [1.0, *(factor + sign * error for _, factor, error in terms for sign in (-1, 1))]
    chart = Chart(linear(ends, 0.08), Scale(0, len(terms), []), bottom=20 + _ROW * len(terms))
    for row, (label, factor, error) in enumerate(terms):
        height = len(terms) - row - 0.72
        chart.line("guide", [(1, height - 0.2), (1, height + 0.2)])  # clear of the labels
        style = "wrong" if plot["is_violated"] and abs(factor - 1) > error else "data"
        chart.line(style, [(factor - error, height), (factor + error, height)])
        chart.marks(style, "dot", [(factor, height)])
        chart.write(LEFT + 5, chart.place(1, height)[1] - 10, escaped(label, 44), "start")
    chart.key("as written", "guide", line=True)
    return chart.figure("the factor that fits each term best, with its error", "factor")
