"""Totals that the equations conserve."""

import numpy as np
import pytest
from helpers.pde_solvers import burgers

from physverify import InputError, run_pde_checks

TRACER = {
    "order": 1,
    "domain": {"x": [0, 1]},
    "periodic": ["x"],
    "equations": {"c": "-diff((2 + cos(2*pi*x))*c, x)"},
    "t_end": 0.2,
}
BAR = {
    "order": 2,
    "domain": {"x": [0, 1]},
    "boundaries": {"x": "insulated"},
    "equations": {"T": "0.02*diff(T, x, 2)"},
    "t_end": 0.5,
}


def upwind(source, initial, t_end, n, is_in_flux_form=True, dtype=float):
    x, dt = (np.arange(n) + 0.5) / n, t_end / n
    c = initial(x).astype(dtype)
    for k in range(n):
        flux = (2 + np.cos(2 * np.pi * (x + 0.5 / n))) * c
        slope = -n * (flux - np.roll(flux, 1))
        if not is_in_flux_form:
            carried = (2 + np.cos(2 * np.pi * x)) * n * (c - np.roll(c, 1))
            slope = 2 * np.pi * np.sin(2 * np.pi * x) * c - carried
        c = (c + dt * (slope + source(x, k * dt))).astype(dtype)
    return x, c


def bar(source, initial, t_end, n, stretch=0.0, has_nodes=False):
    """Finite volumes with insulated ends, on cells or around nodes."""
    even = np.linspace(0, 1, n + 1)
    edges = even + stretch * even * (1 - even)
    x = edges if has_nodes else (edges[1:] + edges[:-1]) / 2
    widths = np.diff(np.r_[0, (x[1:] + x[:-1]) / 2, 1] if has_nodes else edges)
    steps = n**2 // 8
    T, dt = initial(x), t_end / steps
    for k in range(steps):
        flux = np.r_[0, 0.02 * np.diff(T) / np.diff(x), 0]
        T = T + dt * (np.diff(flux) / widths + source(x, k * dt))
    return x, T


@pytest.mark.parametrize("dtype", [float, np.float32])
def test_a_scheme_in_flux_form_keeps_its_total_to_round_off(dtype):
    report = run_pde_checks(upwind, **TRACER, conserved=["c"], options={"dtype": dtype})
    assert [result.reason for result in report.results] == ["order-confirmed", "conserved"]
    assert "total" not in run_pde_checks(upwind, **TRACER).results[0].message


def test_a_leak_fails_if_the_total_is_claimed_and_is_noted_if_not():
    keys = {**TRACER, "options": {"is_in_flux_form": False}}
    order, total = run_pde_checks(upwind, **keys, conserved={"mass": "2*c"}).results
    assert (order.status, total.reason, total.label) == ("PASS", "not-conserved", "mass")
    assert total.evidence["drift"] > 1e-3
    (order,) = run_pde_checks(upwind, **keys).results
    assert (order.status, "write conserved: [c]" in order.message) == ("PASS", True)


@pytest.mark.parametrize(
    ("solver", "keys", "solution"),
    [
        (upwind, {**TRACER, "options": {"is_in_flux_form": False}}, {"c": "sin(2*pi*x)*sin(3*t)"}),
        (bar, {**BAR, "ns": [8, 16, 32, 64]}, {"T": "2 + cos(pi*x)*t"}),
    ],
)
def test_a_run_that_stays_at_rest_proves_no_total(solver, keys, solution):
    total = run_pde_checks(solver, **keys, solution=solution, conserved=[*solution]).results[-1]
    assert (total.status, total.reason) == ("INCONCLUSIVE", "all-zero")


@pytest.mark.parametrize("stretch", [0.0, 0.2])
@pytest.mark.parametrize("has_nodes", [False, True])
def test_insulated_walls_keep_the_heat_on_any_grid(stretch, has_nodes):
    options = {"stretch": stretch, "has_nodes": has_nodes}
    report = run_pde_checks(bar, **BAR, conserved="T", ns=[8, 16, 32, 64], options=options)
    assert report.results[-1].reason == "conserved"


def test_a_wave_that_steepens_until_the_solver_gives_up_is_run_for_less_time():
    def fragile(source, initial, t_end, n):
        x, u = burgers(source, initial, t_end, n)
        if t_end > 0.3 and not source(x, 0.1).any():
            raise FloatingPointError("too steep")
        return x, u

    equations = {"u": "-u*diff(u, x) + 0.1*diff(u, x, 2)"}
    keys = {**TRACER, "domain": {"x": [0, "2*pi"]}, "equations": equations, "t_end": 0.5}
    total = run_pde_checks(fragile, **keys, conserved="u").results[-1]
    assert (total.reason, total.evidence["t_end"]) == ("conserved", 0.0625)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({**TRACER, "conserved": "c^2"}, "do not conserve the total of c"),
        ({**BAR, "boundaries": {"x": 0}, "conserved": "T"}, "do not conserve the total of T"),
        ({**TRACER, "conserved": "c + diff(c, x)"}, "no derivative"),
        ({**TRACER, "conserved": "q"}, "q is not defined"),
    ],
)
def test_a_total_that_no_solver_could_keep_is_refused(keys, words):
    with pytest.raises(InputError, match=words):
        run_pde_checks(upwind, **keys)


@pytest.mark.parametrize("has_exact_volumes", [False, True])
@pytest.mark.parametrize(("leak", "reason"), [(0, "conserved"), (0.1, "not-conserved")])
def test_a_total_may_have_a_weight(has_exact_volumes, leak, reason):
    def shell(source, initial, t_end, n):
        edges, dr = np.linspace(1, 2, n + 1, retstep=True)
        r, steps = edges[1:] - dr / 2, n**2 // 8
        volumes = np.diff(edges**3) / 3 if has_exact_volumes else r**2 * dr
        c, dt = initial(r), t_end / steps
        for k in range(steps):
            flux = edges**2 * np.r_[0, 0.02 * np.diff(c) / dr, 0]
            c = c + dt * (np.diff(flux) / volumes + source(r, k * dt) - leak * dr**2 * c)
        return r, c

    keys = {**BAR, "domain": {"r": [1, 2]}, "boundaries": {"r": "insulated"}, "ns": [8, 16, 32, 64]}
    keys["equations"] = {"c": "0.02*diff(r^2*diff(c, r), r)/r^2"}
    assert run_pde_checks(shell, **keys, conserved="r^2*c").results[-1].reason == reason
