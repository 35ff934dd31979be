"""A new fault does not hide behind a known one in the same result."""

from math import nan

import numpy as np
import pytest
from helpers.projects import principle

import physverify as pv
from physverify.numerics.factors import ratio_text
from physverify.tools.review.growth import growth
from physverify.tools.review.ratchet import weakenings

CARD = principle(
    validationEnvelopes={"y": [0, 1]},
    seriesConditions=[{"of": "y", "op": ">=", "value": 0}],
    crossMethodTolerances={"y": {"absolute": 0.1}},
)
X = {"variables": {"x": [0, 1]}}


def data(**claims):
    return lambda y: pv.run_data_checks({"y": y}, **claims)


def methods(values):
    return pv.run_agreement_checks({f"m{i}": {"y": y} for i, y in enumerate(values)}, CARD)


def clipped(top):
    def function(x):
        return -1.0 if x < 0.4 else top if x > 0.9 else x

    return pv.run_agree_checks(function=function, bounded={"result": [0, 1]}, **X)


def vector(errors):
    def function(x):
        return (1 + x) * (1 + np.array(errors))

    return pv.run_agree_checks(function=function, reference=lambda x: np.full(3, 1 + x), **X)


def gradient(errors):
    def derivative(x):
        return 2 * x * (1 + np.array(errors))

    variables = {"x": {"min": 1, "max": 2, "shape": 3}}
    return pv.run_derivative_checks(
        function=lambda x: x @ x, derivative=derivative, variables=variables
    )


def speed(power):
    def function(x, t):
        return x**2 / t**power

    units = {"x": "m", "t": "s", "result": "m/s"}
    return pv.run_symmetry_checks(
        function=function, units=units, variables={"x": [1, 2], "t": [1, 2]}
    )


def walkers(shifts, seed=0, lost=0.0):
    def draw(rng, n):
        return np.where(rng.random((n, 1)) < lost, nan, rng.normal(size=(n, len(shifts))) + shifts)

    return pv.run_ensemble_checks(draw, args=["rng", "n"], mean=0, seed=seed)


def rk4(slips):
    a21, a32 = slips
    table = {"A": [[a21], [0, a32], [0, 0, 1]], "b": ["1/6", "1/3", "1/3", "1/6"]}
    return pv.run_tableau_checks(**table, order=4)


def theta(weight):
    return pv.run_tableau_checks(A=[[weight]], b=[1], order=2, a_stable=True)


def gauss(slips):
    nodes, weights = [-(0.6**0.5), slips[0], 0.6**0.5], [5 / 9, 8 / 9, 5 / 9 + slips[1]]
    return pv.run_quadrature_checks(nodes=nodes, weights=weights, degree=5)


def simpson(shift):
    def integrate(f, a, b):
        return (b - a) / 5 * (f(a) + 4 * f((a + b) / 2 + shift) + f(b))

    return pv.run_quadrature_checks(integrator=integrate, degree=3)


def slope(edges):
    def derivative(u, h):
        return np.gradient(u, h, edge_order=2) * [*edges[:-1], *[1] * (len(u) - 3), edges[-1]]

    return pv.run_stencil_checks(function=derivative, args=["u", "h"], derivative=1, order=2)


@pytest.mark.parametrize(
    "check, known, more",
    [
        (data(bounded={"y": [0, 1]}), [-1, -1, 0.5], [-1, -1, 1.1]),
        (data(bounded={"y": [0, 1]}), [-9, -9, 1.1], [-9, -9, 1.5]),
        (data(bounded={"y": [0, 1]}), [nan, 0, 0.5], [nan, 0, 1.1]),
        (data(conserved="y"), [1, nan, 1], [1, nan, 2]),
        (data(conserved="y"), [1, 1, 1, 9], [1, 1, 2, 9]),
        (data(equals={"y": 1}), [1, 1, 1, 9], [1, 2, 1, 9]),
        (data(finite="y"), [nan, 1], [nan, nan]),
        (lambda z: pv.run_data_checks({"y": [nan, 1], "z": z}, finite="all"), [1, 1], [1, nan]),
        (lambda y: pv.run_series_checks({"y": y}, CARD), [-1, 1, 1], [-1, 1, nan]),
        (methods, [1, 1, 1, 9], [1, 1, 2, 9]),
        (methods, [1, 1, 1, nan], [1, 1, 2, nan]),
        (clipped, 1.0, 1.2),
        (clipped, 1.0, nan),
        (vector, [1, 1, 0], [1, 1, 0.1]),
        (gradient, [1, 1, 0], [1, 1, 0.1]),
        (speed, 1, 1.1),
        (walkers, [3, 0, 0], [3, 0, 0.5]),
        (walkers, [3, *[0] * 299], [3, *[0] * 298, -0.5]),
        (lambda shifts: walkers(shifts, lost=0.1), [0, 0], [0, 0.5]),
        (rk4, ["3/4", "1/2"], ["3/4", "51/100"]),
        (theta, "3/5", "2/5"),
        (gauss, [0, 0.1], [0.01, 0.1]),
        (simpson, 0, 0.01),
        (slope, [2, 2, 1], [2, 2, 1.1]),
    ],
)
def test_a_second_fault_is_new_and_its_repair_is_not(check, known, more):
    (before,), (after,) = check(known).results, check(more).results
    assert (before.status, before.reason) == ("FAIL", after.reason)
    assert growth(before, after)
    assert not growth(before, before) and not growth(after, before)


def test_other_draws_make_no_part_of_an_ensemble_grow():
    shifts = np.linspace(0, 0.3, 40)  # some are at their threshold
    known, *others = (walkers(shifts, seed).results[0] for seed in range(20))
    assert known.status == "FAIL" and not any(growth(known, each) for each in others)


def test_a_value_that_leaves_its_envelope_on_the_other_side_is_new():
    (old,), (new,) = (pv.run_usce_checks({"y": y}, CARD).results for y in (-1, 1.5))
    assert growth(old, new) == "not in the max"


def test_a_known_nan_may_follow_its_column_to_a_new_name():
    (old,), (new,) = (pv.run_data_checks({name: [nan]}, finite="all").results for name in "ab")
    assert not growth(old, new)


def test_words_show_what_differs():
    def stated(limit):
        return [{"kind": "data", "parameters": {"top": limit}, "bounded": {"y": {"max": "top"}}}]

    (words,) = weakenings(stated(1), stated(2), True)
    assert words == "the upper bound of y was top = 1, and is now top = 2"
    assert [ratio_text(x) for x in (1 + 2.8e-8, 1 - 2.8e-8, 2.5)] == [
        "1.000000028",
        "0.999999972",
        "2.5",
    ]
