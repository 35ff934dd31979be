import math
import time

import numpy as np
import pytest

from physverify.numerics import reference


def solve(rhs, y0, t_end, seconds=60):
    def as_array(t, y):
        return np.array(rhs(t, y), float)

    return reference.solve(as_array, np.array(y0, float), t_end, 4, time.monotonic() + seconds)


def test_the_tableau_has_order_twelve():
    a, c = reference.lobatto_iiic(7)
    assert a.sum(axis=1) == pytest.approx(c, abs=1e-15)
    assert [a[-1] @ c**k for k in range(12)] == pytest.approx(1 / np.arange(1, 13), abs=1e-15)


@pytest.mark.parametrize(
    ("rhs", "y0", "t_end", "exact"),
    [
        (lambda t, y: [y[1], -y[0]], [1, 0], 20, [math.cos(20), -math.sin(20)]),
        (lambda t, y: -y, [1], -2, [math.exp(2)]),
        (lambda t, y: -1e9 * (y - math.cos(t)) - math.sin(t), [3], 1, [math.cos(1)]),
        (lambda t, y: [14 * t**13, 1], [0, 1], 1, [1, 2]),
        (
            lambda t, y: [-y[0], 4e-14 * math.cos(40 * t)],
            [1e9, 0],
            1,
            [1e9 / math.e, 1e-15 * math.sin(40)],
        ),
        (lambda t, y: [1.0 if t < 0.3137 else -2.0], [0], 1, [0.3137 - 2 * 0.6863]),
        (lambda t, y: [-math.sqrt(y[0])], [1], 1.99, [0.005**2]),
    ],
    ids=["long", "backward", "stiff", "flat start", "tiny and fast", "jump", "edge of domain"],
)
def test_known_solutions_and_an_honest_estimate(rhs, y0, t_end, exact):
    solved = solve(rhs, y0, t_end)
    error = np.abs(solved.final - exact)
    assert np.all(error <= 1e-12 * solved.size)
    assert np.all(error <= 10 * solved.error + 1e-13 * solved.size)


def test_random_linear_systems_match_their_eigenvectors():
    rng = np.random.default_rng(3)
    for _ in range(8):
        basis = np.linalg.qr(rng.normal(size=(4, 4)))[0]
        rates, y0 = -(10 ** rng.uniform(-1, 3, 4)), rng.normal(size=4)
        matrix = basis @ np.diag(rates) @ basis.T
        solved = solve(lambda t, y, matrix=matrix: matrix @ y, y0, 1.0)
        assert solved.final == pytest.approx(basis @ (np.exp(rates) * (basis.T @ y0)), abs=1e-12)


def test_a_stiff_field_with_a_node_on_the_grid():
    x = np.arange(1, 100) / 100
    solved = solve(lambda t, u: 1e4 * np.diff(np.r_[0, u, 0], 2), np.sin(2 * np.pi * x), 0.05)
    decay = math.exp(-4e4 * math.sin(math.pi / 100) ** 2 * 0.05)
    assert solved.final == pytest.approx(decay * np.sin(2 * np.pi * x), abs=1e-13)


def test_a_chaotic_run_admits_its_error():
    def lorenz(t, y):
        return [10 * (y[1] - y[0]), y[0] * (28 - y[2]) - y[1], y[0] * y[1] - 8 / 3 * y[2]]

    assert solve(lorenz, [1, 1, 20], 15).error.max() > 1e-11


def test_a_solution_that_blows_up_is_refused():
    with pytest.raises(reference.NoReference, match=r"at t = (1|0\.9999)"):
        solve(lambda t, y: y * y, [1], 2)


def test_it_stops_at_its_deadline():
    with pytest.raises(reference.NoReference, match="time ran out"):
        solve(lambda t, y: [y[1], -1e14 * y[0] + 1e14 * math.sin(1e6 * t)], [1, 0], 1e3, 0.2)
