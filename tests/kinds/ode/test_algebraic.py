"""Algebraic unknowns: a circuit of index 1, and a pendulum of index 3."""

import numpy as np
import pytest
from helpers.dae_solvers import pendulum, radau, rectifier
from scipy.integrate import solve_ivp

from physverify import InputError, run_ode_checks

pytestmark = pytest.mark.slow

DIODE = {
    "order": 2,
    "parameters": {"k": 0.5, "a": 2},
    "definitions": {"current": "0.1*(exp(a*d) - 1)"},
    "equations": {"v": "current - k*v"},
    "constraints": {"d": "2 + sin(3*t) - v - d - current"},
    "y0": {"v": 0},
    "t_end": 1,
}
SWING = {
    "order": 2,
    "parameters": {"g": 9.81},
    "equations": {"x": "u", "y": "v", "u": "-T*x", "v": "-T*y - g"},
    "constraints": {"T": "x^2 + y^2 - 1"},
    "y0": {"x": 0.6, "y": -0.8, "u": 0, "v": 0},
    "t_end": 0.7,
}


def outcomes(report):
    return {result.family: result.status for result in report.results}


def factors(report):
    found = report.results[0].diagnosis
    return [(x.get("term") or x["name"], pytest.approx(x["factor"], 1e-3)) for x in found]


def test_a_circuit_passes_with_its_own_physics_and_with_ours():
    expected = dict.fromkeys(("mms", "reference", "steps"), "PASS")
    assert outcomes(run_ode_checks(rectifier, **DIODE)) == expected
    keys = {**DIODE, "order": 5, "args": ["f", "y0", "t_end", "n_steps"], "options": {"driven": 1}}
    assert outcomes(run_ode_checks(radau, **keys)) == expected


@pytest.mark.parametrize(
    ("fault", "found"), [({"leak": 0.55}, [("-k*v", 1.1)]), ({"steepness": 2.2}, [("a", 1.1)])]
)
def test_a_fault_in_an_equation_or_in_a_constraint_is_named(fault, found):
    assert factors(run_ode_checks(rectifier, **DIODE, options=fault)) == found


def test_a_constraint_at_the_wrong_time_loses_the_order():
    assert (
        run_ode_checks(rectifier, **DIODE, options={"lag": 1}).results[0].reason == "order-too-low"
    )


@pytest.mark.parametrize("keys", [{}, {"order": 3, "options": {"method": radau}}])
def test_a_tension_need_only_converge(keys):
    report = run_ode_checks(pendulum, **{**SWING, **keys})
    assert (report.severity, outcomes(report)["multiplier"]) == ("NONE", "PASS")


def test_a_wrong_tension_fails_though_the_motion_is_right():
    found = outcomes(run_ode_checks(pendulum, **SWING, options={"pull": 2}))
    assert (found["reference"], found["multiplier"]) == ("PASS", "FAIL")


def test_an_adaptive_solver_may_reduce_the_index_itself():
    def reduced(y0, t_end, tol, g=9.81):
        def tension(x, y, u, v):
            return (u * u + v * v - g * y) / (x * x + y * y)

        def slope(t, state):
            return np.r_[state[2:], -tension(*state) * state[:2] - [0, g]]

        last = solve_ivp(slope, (0, t_end), y0[:4], rtol=tol, atol=tol).y[:, -1]
        return [*last, tension(*last)]

    keys = {**SWING, "args": ["y0", "t_end", "tol"]}
    assert run_ode_checks(reduced, **keys).severity == "NONE"
    assert factors(run_ode_checks(reduced, **keys, options={"g": 9.0})) == [("-g", 9 / 9.81)]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"y0": [0.7071, -0.7071, 0, 0]}, "it misses the constraint for T"),
        ({"y0": [0.6, -0.8, 1, 0]}, "it misses the time derivative of the constraint for T"),
        ({"constraints": {"T": "T^2 + 1"}}, "we find no T"),
        ({"constraints": {"T": "x^2 + y^2 - 1", "S": "u*x + v*y"}}, "name it by the unknown"),
        ({"constraints": {"T": "T + S - x", "S": "2*T + 2*S"}}, "they do not fix T, S"),
        (
            {"equations": {"x": "y", "y": "u", "u": "v", "v": "T"}, "constraints": {"T": "x - t"}},
            "lower index",
        ),
        ({"patch": True}, "no straight line"),
    ],
)
def test_what_cannot_be_judged_is_refused(keys, words):
    with pytest.raises(InputError, match=words):
        run_ode_checks(pendulum, **{**SWING, **keys})
