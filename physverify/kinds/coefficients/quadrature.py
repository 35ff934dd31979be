"""`kind: quadrature`: the degree of the polynomials that a rule integrates exactly."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.polynomial.legendre import Legendre

from ...checks import BadField, Result
from ...convergence.states import BadOutput
from ...core.phrases import counted
from ...core.reasons import result_for
from ...numerics.arrays import Array, as_numbers
from ...numerics.coefficients import Coefficient, written
from ...numerics.conditions import Condition, Conditions
from ...numerics.cubature import Region, exponents
from ...user_code.solver_calls import calling, into_solver
from . import given_numbers, verdicts
from .keys import QUADRATURE

_FORMS: given_numbers.Forms = {
    ("nodes", "weights"): ("vertices", "normalised"),
    ("rule",): ("options", "vertices", "normalised"),
    ("integrator",): ("args", "options"),
}
_TOL = QUADRATURE.default("tol")
_MOST_NODES = 5000
_HIGHEST = {1: 400, 2: 60, 3: 30}  # degree, by dimension
_MOST_VALUES = 2 * 10**7  # of polynomials at nodes


def check(fields: Mapping[str, Any]) -> list[Result]:
    form = given_numbers.form_of(fields, _FORMS)
    region = _region(fields)
    degree = given_numbers.whole(fields["degree"], "degree", 0, _HIGHEST[region.dimension])
    tol = given_numbers.tolerance(fields["tol"]) if "tol" in fields else _TOL
    if form == "integrator":
        return [_check_integrator(fields, region, degree, tol)]
    given = fields.get("nodes"), fields.get("weights")
    if form == "rule":
        given = into_solver(fields["rule"], (), fields.get("options", {}))
        if not isinstance(given, tuple | list) or len(given) != 2:
            raise BadField("the rule must return a pair: the nodes, then the weights", "rule")
    weights = given_numbers.vector(given[1], "weights", most=_MOST_NODES)
    nodes = _nodes(given[0], len(weights), region)
    if len(weights) * len(exponents(region.dimension, degree)) > _MOST_VALUES:
        raise BadField("this degree and these nodes are too many together; use fewer", "degree")
    return [_Rule(region, nodes, weights, bool(fields.get("normalised"))).check(degree, tol)]


def _region(fields: Mapping[str, Any]) -> Region:
    domain = fields.get("domain", [-1, 1])
    if isinstance(domain, str):
        d = {"triangle": 2, "tetrahedron": 3}[domain]
        corners = given_numbers.rows(fields.get("vertices", np.eye(d + 1, d, -1)), "vertices")
        if list(map(len, corners)) != [d] * (d + 1):
            raise BadField(f"a {domain} has {d + 1} vertices of {d} coordinates", "vertices")
        points = _floats(corners)
        region = Region(points[0], points[1:] - points[0], True)
    else:
        if "vertices" in fields:
            raise BadField("vertices go with domain: triangle or tetrahedron", "vertices")
        sides = domain if given_numbers.is_list(domain[0]) else [domain]
        ranges = given_numbers.rows(sides, "domain")
        if set(map(len, ranges)) != {2} or len(ranges) > 3:
            raise BadField("give [low, high], or a list of up to three of them", "domain")
        low, high = _floats(ranges).T
        region = Region(low, np.diag(high - low), False)
    directions = region.edges / (np.abs(region.edges).max(axis=0) + 1e-300)
    key = "vertices" if "vertices" in fields else "domain"
    if np.linalg.matrix_rank(directions) < region.dimension:
        raise BadField("this region is empty", key)
    if abs(np.linalg.det(region.edges)) < np.finfo(float).tiny:
        raise BadField("this region is too small for a float to hold its size; rescale it", key)
    return region


def _floats(rows: Sequence[Sequence[Coefficient]]) -> Array:
    return np.array([[float(entry.value) for entry in row] for row in rows])


def _nodes(given: Any, count: int, region: Region) -> list[list[Coefficient]]:
    """Read a row for each node. On a simplex, one coordinate too many makes them barycentric."""
    items = given_numbers.items_of(given, "nodes", most=_MOST_NODES)
    if any(map(given_numbers.is_list, items)):
        nodes = [given_numbers.vector(x, "nodes", i, most=_MOST_NODES) for i, x in enumerate(items)]
    else:
        nodes = [[given_numbers.number(x, "nodes", i)] for i, x in enumerate(items)]
    widths = [{region.dimension}, {region.dimension + region.is_simplex}]
    if len(nodes) == count and set(map(len, nodes)) in widths:
        return nodes
    if {len(nodes)} in widths and set(map(len, nodes)) == {count}:
        return [list(row) for row in zip(*nodes, strict=True)]
    needed = f"{counted(count, 'node')} of {counted(region.dimension, 'coordinate')}"
    raise BadField(f"these weights and this domain need {needed}", "nodes")


class _Rule:
    def __init__(
        self,
        region: Region,
        nodes: list[list[Coefficient]],
        weights: list[Coefficient],
        is_normalised: bool,
    ) -> None:
        self.region, self.count = region, len(weights)
        self.entries = [*weights, *(entry for node in nodes for entry in node)]
        self.measure = float(region.integrals(0)[0])
        self.factor = self.measure if is_normalised else 1.0
        self.is_barycentric = len(nodes[0]) > region.dimension
        # From the coordinates as given to real ones. Barycentric ones that do not sum to 1 show.
        centre = region.edges.sum(axis=0) / (region.dimension + 1)
        corners = np.vstack([0 * centre, region.edges]) - centre
        self.placing = corners if self.is_barycentric else np.eye(region.dimension)
        self.shift = region.origin + centre if self.is_barycentric else 0.0

    def split(self, x: Array) -> tuple[Array, Array]:
        nodes = x[self.count :].reshape(self.count, -1) @ self.placing + self.shift
        return nodes, x[: self.count] * self.factor

    def conditions(self, degree: int, tol: float) -> Conditions:
        region, integrals = self.region, self.region.integrals(degree)
        powers = exponents(region.dimension, degree)

        def residuals(x: Array) -> Array:
            nodes, weights = self.split(x)
            return np.asarray(region.basis(nodes, degree) @ weights - integrals)

        def gradients(x: Array) -> Array:
            nodes, weights = self.split(x)
            slopes = [region.basis(nodes, degree, i) * weights for i in range(region.dimension)]
            by_node = np.stack(slopes, axis=-1) @ (self.placing @ np.linalg.inv(region.edges)).T
            by_weight = region.basis(nodes, degree) * self.factor
            return np.hstack([by_weight, by_node.reshape(len(powers), -1)])

        @np.errstate(all="ignore")  # a high power may overflow
        def describe(term: Array, miss: float) -> str:
            """Word a miss by its plain power, which is wrong too since lower terms are right."""
            nodes, weights = self.split(conditions.x)
            points, exact = region.unit_rule(degree)
            real = region.origin + points @ region.edges
            found, due = weights @ (nodes**term).prod(axis=1), exact @ (real**term).prod(axis=1)
            due = 0.0 if abs(due) < 1e-14 * (exact @ np.abs(real**term).prod(axis=1)) else due
            return verdicts.is_and_must_be(f"its integral of {_power(term)}", found - due, due)

        size = self.measure
        rows = [
            Condition(_power(p), int(p.sum()), size, size, partial(describe, p)) for p in powers
        ]
        conditions = Conditions(self.entries, rows, residuals, tol, tol, gradients)
        return conditions

    def check(self, degree: int, tol: float) -> Result:
        conditions = self.conditions(degree, tol)
        judgement = conditions.judge()
        if judgement.holds:
            claims = f"degree {degree} with {counted(self.count, 'node')}"
            return verdicts.held(conditions, judgement, claims)
        first = judgement.failing[0]
        found = conditions.conditions[first].rank - 1
        total = written(float(conditions.x[: self.count].sum()))
        summary, advice = f"the degree is {found}, not {degree}", ""
        if found < 0:
            summary = f"the weights sum to {total}, not {written(self.measure / self.factor)}"
            advice = "Check the domain. If weights are shares of its size, set normalised."
        lowest = [i for i in judgement.failing if conditions.conditions[i].rank == found + 1]
        mends = conditions.mends() if found < 2 else []  # one wrong entry shows by degree 2
        return verdicts.broken(conditions, judgement, summary, mends, len(lowest), advice)


def _power(term: Sequence[int] | Array) -> str:
    factors = (f"{name}^{k}" if k > 1 else name for name, k in zip("xyz", term, strict=False) if k)
    return "*".join(factors) or "1"


def _check_integrator(fields: Mapping[str, Any], region: Region, degree: int, tol: float) -> Result:
    args = fields.get("args", ["f", "a", "b"])
    names = args.values() if isinstance(args, Mapping) else args
    if region.dimension > 1 or not set(names) <= {"f", "a", "b"}:
        raise BadField("an integrator takes f, a and b, on an interval; or give its rule", "args")
    call = calling(fields["integrator"], args, fields.get("options", {}))
    # An interval of its own, as on [-1, 1] a lost midpoint or half-width does not show.
    a, width = (region.origin[0], region.edges[0, 0]) if "domain" in fields else (0.5, 3.0)

    def integral(f: Callable[[Any], Any]) -> Any:
        returned = call({"f": f, "a": float(a), "b": float(a + width)})
        value = as_numbers(returned[0] if isinstance(returned, tuple) else returned)
        if value is None or value.size != 1:
            raise BadOutput("not-numbers", "the integrator must return one number", "")
        return value.ravel()[0]

    misses = {}
    for k in range(degree + 1):
        value = integral(Legendre.basis(k, [a, a + width]))
        rounding = 16 * (k + 1) ** 2 * np.finfo(value.dtype).eps * (1 + abs(a / width))
        if not (miss := float(abs(value / width - (k == 0)))) <= max(tol, rounding):
            misses[k] = {"miss": miss}
    if not misses:
        return result_for("conditions-hold", f"degree {degree} from {a:g} to {a + width:g}")
    faults = {f"degree {k}": misses.get(k, {}) for k in range(degree + 1)}
    k = min(misses)
    with np.errstate(all="ignore"):  # a high power may overflow
        due = np.diff(_raised(k + 1, [a, a + width]))[0] / (k + 1)
        miss = float(integral(partial(_raised, k)).real - due)
    what = f"its integral of {_power([k])} from {a:g} to {a + width:g}"
    detail = verdicts.is_and_must_be(what, miss, due)
    summary = f"the degree is {k - 1}, not {degree}: " if k else ""
    evidence = {**misses[k], "failing": degree + 1 - k, "faults": faults}
    return result_for("conditions-broken", summary + detail, evidence=evidence)


def _raised(k: int, x: Any) -> Any:
    return np.asarray(x, float) ** k
