"""Bumps, the limit of many numbers, and lattices, on seeded random cases."""

import numpy as np
import pytest
from numpy.polynomial import Polynomial

from physverify.numerics.bumps import apart, spread
from physverify.numerics.interpolation import slopes_along
from physverify.numerics.lattices import lattice_of
from physverify.numerics.limits import Metric, limit_of
from physverify.numerics.meshes import Mesh


def uneven(rng, count):
    return np.cumsum(rng.uniform(0.5, 1.5, count)) / count


@pytest.mark.parametrize("seed", range(8))
def test_a_polynomial_is_integrated_exactly_on_any_points_in_any_order(seed):
    rng = np.random.default_rng(seed)
    points = uneven(rng, int(rng.integers(12, 900)))
    bumps = spread(points, rng.random(points.size), 5, (8, points.size), 6)
    curve, shuffled = Polynomial(rng.normal(size=6)), rng.permutation(points)
    s, shares = np.polynomial.legendre.leggauss(20)
    shares = shares * (1 - s * s) ** 6 / (shares * (1 - s * s) ** 6).sum()
    places = bumps.lows[:, None] + bumps.widths[:, None] * (s + 1) / 2
    for order in range(3):
        found = bumps.weights(shuffled, order) @ curve(shuffled)
        assert found == pytest.approx(curve.deriv(order)(places) @ shares, rel=1e-5, abs=1e-5)


def test_a_jump_gives_the_height_of_the_bump_there():
    points = (np.arange(400) + 0.5) / 400
    bumps = spread(points, 0 * points, 1, (400, 400), 4)
    (found,) = bumps.weights(points, 1) @ (points > 0.5)
    assert found == pytest.approx(315 / 128 / bumps.widths[0], rel=1e-4)


def test_a_bump_beyond_the_points_is_marked_and_a_crowded_point_is_dropped():
    bumps = spread(np.arange(20.0), np.zeros(20), 1, (19, 19), 4)
    assert np.isnan(bumps.weights(np.arange(15.0), 0)).all()
    assert apart(np.array([3, 0, 1, 2, 2, 3.001])).tolist() == [1, 2, 3, 0]


@pytest.mark.parametrize("seed", range(4))
def test_slopes_are_exact_for_a_quartic(seed):
    rng = np.random.default_rng(seed)
    points, curve = uneven(rng, 15), Polynomial(rng.normal(size=5))
    found = slopes_along(np.outer([1, 2], curve(points)), 1, points, 5)
    assert found == pytest.approx(np.outer([1, 2], curve.deriv()(points)), abs=1e-9)


def misfit(levels, hs):
    limit = limit_of(levels, hs, np.ones(levels.shape[1]))
    return Metric(limit.scatter + 1e-12, limit.doubts).length(limit.of(levels))


@pytest.mark.parametrize("seed", range(40))
def test_errors_that_vanish_have_no_limit_and_an_offset_has_one(seed):
    rng = np.random.default_rng(seed)
    hs = rng.choice([1.5, 2, 3]) ** -np.arange(rng.integers(3, 6))
    order = rng.choice([0.5, 1, 2, 4])
    leading, next_one, offset = rng.normal(size=(3, 60))
    errors = np.outer(hs**order, leading) + np.outer(hs ** (order + 1), next_one) * rng.random()
    errors *= 1 + 0.05 * rng.random() * rng.normal(size=errors.shape)
    assert misfit(errors, hs) < 2
    assert misfit(errors + 30 * hs[-2] ** order * offset, hs) > 3


@pytest.mark.parametrize("aspect", [1, 1000])
def test_a_lattice_finds_a_hole_and_keeps_a_quadratic(aspect):
    x, y = np.random.default_rng(0).uniform(-1, 1, (2, 4000))
    x, y = x[np.hypot(x, y) > 0.3], y[np.hypot(x, y) > 0.3]
    lattice = lattice_of(Mesh(x.shape, {"x": aspect * x, "y": y}))
    across, up = lattice.grid.coordinates["x"] / aspect, lattice.grid.coordinates["y"]
    radius = np.hypot(across, up)
    assert (
        lattice.is_outside[radius < 0.2].all() and lattice.is_outside[radius > 0.35].mean() < 0.002
    )
    misses = lattice.values(x * y - x * x) - (across * up - across**2)
    assert np.abs(misses[~lattice.is_outside]).max() < 1e-6
