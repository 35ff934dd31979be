"""Correct schemes that need more than a plain order at points, each with a fault that must show."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import cg, spsolve

from physverify import run_pde_checks
from physverify.kinds.pde.cells import Cells
from physverify.kinds.pde.domain import Axis

pytestmark = pytest.mark.slow

RING = {"domain": {"x": [0, 2]}, "periodic": ["x"], "t_end": 0.6}
WAVE = {**RING, "equations": {"u": "-1.5*diff(u, x)"}}
STEPPED = ["source", "initial", "t_end", "n", "n_steps"]
PLATE = {"order": 2, "domain": {"x": [0, 1], "y": [0, 1]}, "equations": {"u": "laplacian(u)"}}


def by_family(report):
    return {result.family: result for result in report.results}


def maccormack(source, initial, t_end, n, n_steps, second=1.0):
    x, dx = np.linspace(0, 2, n, endpoint=False, retstep=True)
    u, dt = initial(x), t_end / n_steps
    for k in range(n_steps):
        guess = u - 1.5 * dt / dx * (np.roll(u, -1) - u) + dt * source(x, k * dt)
        slope = -1.5 / dx * (guess - np.roll(guess, 1)) + source(x, (k + second) * dt)
        u = (u + guess + dt * slope) / 2
    return x, u


def friedrichs(source, initial, t_end, n, n_steps):
    x, dx = np.linspace(0, 2, n, endpoint=False, retstep=True)
    u, dt = initial(x), t_end / n_steps
    for k in range(n_steps):
        right, left = np.roll(u, -1), np.roll(u, 1)
        u = (right + left) / 2 - 0.75 * dt / dx * (right - left) + dt * source(x, k * dt)
    return x, u


def test_an_order_in_time_may_hold_only_at_a_fixed_courant_number():
    report = run_pde_checks(maccormack, **WAVE, order=2, args=STEPPED)
    assert report.severity == "NONE"
    assert "fixed Courant number" in by_family(report)["time"].message
    assert run_pde_checks(friedrichs, **WAVE, order=1, args=STEPPED).passed


def test_a_stage_at_the_wrong_time_fails_at_a_fixed_courant_number_too():
    report = run_pde_checks(maccormack, **WAVE, order=2, args=STEPPED, options={"second": 0.0})
    assert by_family(report)["time"].reason == "order-too-low"


def volumes(source, initial, t_end, n, takes_means=True, weight=7):
    """Fourth-order finite volumes, whose unknowns are cell averages."""
    dx = 2 / n
    x, dt = (np.arange(n) + 0.5) * dx, t_end / n

    def mean(function, *t):
        sides = function(x - dx / 2, *t) + function(x + dx / 2, *t)
        return (sides + 4 * function(x, *t)) / 6 if takes_means else function(x, *t)

    def slope(t, u):
        face = (weight * (u + np.roll(u, -1)) - np.roll(u, 1) - np.roll(u, -2)) / (2 * weight - 2)
        return -1.5 * (face - np.roll(face, 1)) / dx + mean(source, t)

    u = mean(initial)
    for t in dt * np.arange(n):
        a = slope(t, u)
        b = slope(t + dt / 2, u + dt / 2 * a)
        c = slope(t + dt / 2, u + dt / 2 * b)
        u = u + dt / 6 * (a + 2 * b + 2 * c + slope(t + dt, u + dt * c))
    return x, u


@pytest.mark.parametrize("written", ["points", "averages"])
@pytest.mark.parametrize("takes_means", [True, False])
def test_results_pass_as_points_or_as_averages_and_the_message_says_which(written, takes_means):
    options, real = {"takes_means": takes_means}, "averages" if takes_means else "points"
    (result,) = run_pde_checks(volumes, **WAVE, order=4, sampling=written, options=options).results
    assert result.status == "PASS"
    assert (f"write sampling: {real}" in result.message) == (written != real)


def test_a_wrong_reconstruction_fails_as_either():
    (result,) = run_pde_checks(volumes, **WAVE, order=4, options={"weight": 9}).results
    assert result.reason == "order-too-low"


@pytest.mark.parametrize("seed", range(5))
def test_cells_are_found_from_their_centres_and_average_polynomials_exactly(seed):
    chance = np.random.default_rng(seed)
    axes = [Axis("x", -1.0, 2.0, False, ("", "")), Axis("y", 0.0, 1e-6, False, ("", ""))]
    edges = [
        np.r_[a.low, np.sort(chance.uniform(a.low, a.high, chance.integers(2, 9))), a.high]
        for a in axes
    ]
    centres = np.meshgrid(*((e[1:] + e[:-1]) / 2 for e in edges), indexing="ij")
    cells = Cells.around(axes, np.array([each.ravel() for each in centres]))
    assert cells.is_tiling
    assert cells.volumes == pytest.approx(np.outer(*map(np.diff, edges)).ravel())
    total = cells.means(lambda x, y: x**4 * y**2) @ cells.volumes
    assert total == pytest.approx(33 / 5 * 1e-18 / 3, rel=1e-9, abs=0)


def limited(source, initial, t_end, n):
    dx, steps = 2 / n, 2 * n
    x, dt = (np.arange(n) + 0.5) * dx, t_end / steps

    def slope(t, u):
        left, right = u - np.roll(u, 1), np.roll(u, -1) - u
        face = u + np.median([left, right, 0 * u], axis=0) / 2
        return -1.5 * (face - np.roll(face, 1)) / dx + source(x, t)

    u = initial(x)
    for t in dt * np.arange(steps):
        first = slope(t, u)
        u = u + dt / 2 * (first + slope(t + dt, u + dt * first))
    return x, u


def test_a_limiter_passes_in_l1_and_its_failure_says_so():
    keys = {**WAVE, "order": 2, "solution": "2 + sin(pi*(x - 1.5*t))"}
    (result,) = run_pde_checks(limited, **keys).results
    assert result.status == "FAIL"
    assert "write norm: l1" in result.message
    assert run_pde_checks(limited, **keys, norm="l1").severity == "NONE"
    wrong = {**keys, "equations": {"u": "-1.6*diff(u, x)"}, "solution": "sin(pi*(x - 1.6*t))"}
    (result,) = run_pde_checks(limited, **wrong).results
    assert (result.status, "would pass" in result.message) == ("FAIL", False)


def collocation(source, boundary, n, reaction=2.0):
    x = -np.cos(np.pi * np.arange(n + 1) / n)
    basis = np.polynomial.chebyshev
    values = basis.chebvander(x, n)
    second = np.transpose([basis.chebval(x, basis.chebder(row, 2)) for row in np.eye(n + 1)])
    matrix, rhs = reaction * values - second, source(x)
    matrix[[0, -1]], rhs[[0, -1]] = values[[0, -1]], boundary(x[[0, -1]])
    return x, values @ np.linalg.solve(matrix, rhs)


def differences(source, boundary, n):
    x, dx = np.linspace(-1, 1, n + 1, retstep=True)
    matrix = (2 + 2 / dx**2) * np.eye(n + 1) - (np.eye(n + 1, k=1) + np.eye(n + 1, k=-1)) / dx**2
    rhs = source(x)
    matrix[[0, -1]], rhs[[0, -1]] = np.eye(n + 1)[[0, -1]], boundary(x[[0, -1]])
    return x, np.linalg.solve(matrix, rhs)


@pytest.mark.parametrize("solution", [{}, {"solution": "1/(1 + 9*(x - 0.1)^2)"}])
def test_a_spectral_order_holds_for_collocation_alone(solution):
    keys = {"domain": {"x": [-1, 1]}, "equations": {"u": "diff(u, x, 2) - 2*u"}, **solution}
    assert run_pde_checks(collocation, **keys, order="spectral").severity == "NONE"
    assert not run_pde_checks(differences, **keys, order="spectral").passed
    off = run_pde_checks(collocation, **keys, order="Spectral", options={"reaction": 2.01})
    assert off.results[0].reason == "error-plateau"


def split_step(source, initial, t_end, n, n_steps):
    x, dt = 2 * np.arange(n) / n, t_end / n_steps
    shift = np.exp(-0.75j * np.pi * np.fft.rfftfreq(n, 1 / n) * dt)
    u = initial(x)
    for k in range(n_steps):
        u = np.fft.irfft(shift * np.fft.rfft(u), n) + dt * source(x, (k + 0.5) * dt)
        u = np.fft.irfft(shift * np.fft.rfft(u), n)
    return x, u


@pytest.mark.parametrize("order", ["spectral", {"space": "spectral", "time": 2}])
def test_a_spectral_method_may_take_time_steps_of_a_low_order(order):
    report = run_pde_checks(split_step, **WAVE, order=order, args=STEPPED)
    assert report.severity == "NONE"
    assert ("time" in by_family(report)) == (order != "spectral")
    assert "which time steps or an iteration can leave" in report.results[0].message
    assert "round-off" not in report.results[0].message


def creeping(source, boundary, n, pressure=1.0):
    """Steady flow along a line, with the pressure zero in the first cell."""
    faces, dx = np.linspace(0, 3, n + 1, retstep=True)
    centres = faces[1:] - dx / 2
    u = boundary(0.0)[0] - dx * np.r_[0, np.cumsum(source(centres)[1])]
    forces = 0.4 * np.diff(u, 2) / dx**2 + source(faces[1:-1])[0]
    return centres, (u[1:] + u[:-1]) / 2, dx * np.r_[0, np.cumsum(forces)] / pressure


def test_a_pressure_is_compared_up_to_a_constant_unless_its_ends_are_given():
    equations = {"u": "0.4*diff(u, x, 2) - diff(p, x)", "p": "diff(u, x)"}
    keys = {"order": 2, "domain": {"x": [0, 3]}, "equations": equations}
    (result,) = run_pde_checks(creeping, **keys).results
    assert (result.status, "p was compared up to a constant" in result.message) == ("PASS", True)
    assert not run_pde_checks(creeping, **keys, options={"pressure": 1.02}).passed
    assert not run_pde_checks(creeping, **keys, boundaries={"p": {"x": "given"}}).passed


def plate(source, boundary, n, is_outside=lambda x, y: x > 9, keeps_outside=True, solve=None):
    """The five-point stencil on a part of the unit square."""
    x, y = (each.ravel() for each in np.mgrid[0 : 1 : (n + 1) * 1j, 0 : 1 : (n + 1) * 1j])
    line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (n + 1, n + 1)) * n**2
    matrix = sparse.kronsum(line, line).tocsr()
    inner = ~is_outside(x, y) & (np.maximum(abs(x - 0.5), abs(y - 0.5)) < 0.5 - 1e-9)
    kept = keeps_outside | (abs(matrix) @ inner > 0)
    u = np.zeros(x.size)
    u[kept & ~inner] = boundary(x[kept & ~inner], y[kept & ~inner])
    rhs = (source(x, y) - matrix @ u)[inner]
    exact = lambda: boundary(x[inner], y[inner])  # noqa: E731
    u[inner] = (solve or (lambda a, b, exact: spsolve(a, b)))(matrix[inner][:, inner], rhs, exact)
    return x[kept], y[kept], u[kept]


@pytest.mark.parametrize("keeps_outside", [True, False])
@pytest.mark.parametrize(
    "is_outside",
    [
        lambda x, y: (x < 0.5 + 1e-9) & (y > 0.5 - 1e-9),
        lambda x, y: np.maximum(abs(x - 0.5), abs(y - 0.5)) < 1 / 6 + 1e-9,
    ],
    ids=["L", "hole"],
)
def test_a_domain_may_be_a_part_of_the_box(is_outside, keeps_outside):
    options = {"is_outside": is_outside, "keeps_outside": keeps_outside}
    (result,) = run_pde_checks(plate, **PLATE, options=options).results
    assert result.status == "PASS"
    assert ("hold our own values" in result.message) == keeps_outside

    def one_sweep(matrix, rhs, exact):
        return exact() + (rhs - matrix @ exact()) / matrix.diagonal()

    assert not run_pde_checks(plate, **PLATE, options={**options, "solve": one_sweep}).passed


def jacobi(tolerance):
    def solve(matrix, rhs, exact):
        u, change = 0 * rhs, 1.0
        while np.max(np.abs(change)) > tolerance:
            change = (rhs - matrix @ u) / matrix.diagonal()
            u = u + change
        return u

    return solve


def conjugate_gradients(tolerance):
    return lambda matrix, rhs, exact: cg(matrix, rhs, rtol=tolerance)[0]


@pytest.mark.parametrize(
    ("iteration", "tolerance"), [(jacobi, 1e-5), (jacobi, 1e-6), (conjugate_gradients, 1e-5)]
)
def test_an_iteration_with_floor_at_its_tolerance_passes_unless_a_term_is_wrong(
    iteration, tolerance
):
    keys = {**PLATE, "floor": tolerance, "options": {"solve": iteration(tolerance)}}
    assert run_pde_checks(plate, **keys).passed
    wrong = {**keys, "equations": {"u": "1.1*laplacian(u)"}, "ns": [3, 6, 12, 24]}
    assert not run_pde_checks(plate, **wrong).passed


def test_an_iteration_that_stops_far_short_of_its_floor_fails_and_no_wall_is_blamed():
    keys = {**PLATE, "floor": 1e-9, "ns": [4, 8, 16, 32], "options": {"solve": jacobi(3e-5)}}
    (result,) = run_pde_checks(plate, **keys).results
    assert (result.status, result.diagnosis) == ("FAIL", [])


@pytest.mark.parametrize(("order", "late"), [(2, 0.5), (1, 1.0)])
def test_a_spectral_method_gets_enough_steps_on_its_coarsest_grid_too(order, late):
    def fibre(source, initial, t_end, n, n_steps):
        x, dt = 2 * np.arange(n) / n, t_end / n_steps
        half = np.exp(-0.005j * dt * (np.pi * np.fft.fftfreq(n, 1 / n)) ** 2)
        a = initial(x)
        for k in range(n_steps):
            kick = dt / 2 * source(x, (k + late) * dt)
            a = np.fft.ifft(half * np.fft.fft(a)) + kick
            a = np.fft.ifft(half * np.fft.fft(a * np.exp(1j * dt * abs(a) ** 2) + kick))
        return x, a

    keys = {**RING, "equations": {"a": "0.01j*diff(a, x, 2) + 1j*abs(a)^2*a"}, "args": STEPPED}
    report = run_pde_checks(fibre, **keys, order={"space": "spectral", "time": order})
    assert report.severity == "NONE"
