"""What a pass says of each term, and terms that are too weak to show as the spec has them."""

import math

import numpy as np
import pytest

from physverify import run_ode_checks, run_pde_checks

SPRING = {
    "order": 2,
    "equations": {"x": "v", "v": "-k*x - c*v"},
    "y0": {"x": 1, "v": 0},
    "t_end": 1,
}
SOLUTE = {"order": 2, "domain": {"x": [0, 1]}, "periodic": ["x"], "t_end": 1}
CARRIED = {
    **SOLUTE,
    "parameters": {"Pe": 1e8},
    "equations": {"c": "-0.5*diff(c, x) + diff(c, x, 2)/Pe"},
}


def midpoint(slope, y, t_end, steps):
    dt = t_end / steps
    for k in range(steps):
        y = y + dt * slope((k + 0.5) * dt, y + dt / 2 * slope(k * dt, y))
    return y


def spring(source, y0, t_end, n_steps, c, factor=1.0):
    def slope(t, y):
        return np.array([y[1], -4 * y[0] - factor * c * y[1]]) + source(t)

    return midpoint(slope, y0, t_end, n_steps)


def solute(source, initial, t_end, n, Pe, speed=0.5, factor=1.0, longest=math.inf):
    x = np.arange(n) / n

    def slope(t, c):
        right, left = np.roll(c, -1), np.roll(c, 1)
        mixing = factor / Pe * (right - 2 * c + left) * n**2
        return mixing - speed * (right - left) * n / 2 + source(x, t)

    return x, midpoint(slope, initial(x), t_end, max(2 * n, math.ceil(t_end / longest)))


def damped(c, is_passed, factor=1.0):
    args = ["source", "y0", "t_end", "n_steps", *["c"] * is_passed]
    options = {"factor": factor} | ({} if is_passed else {"c": c})
    return run_ode_checks(spring, **SPRING, parameters={"k": 4, "c": c}, args=args, options=options)


def test_a_pass_gives_a_figure_for_each_term_and_a_fault_of_that_size_shows():
    result = damped(0.01, False).results[0]
    faults = {each["term"]: each["fault"] for each in result.evidence["least_faults"]}
    assert list(faults) == ["v", "-k*x", "-c*v"]
    assert faults["-k*x"] < faults["-c*v"] < 0.01
    assert "the weakest term is `-c*v`" in result.message
    assert not damped(0.01, False, factor=1 + 2 * faults["-c*v"]).passed


def test_a_weak_parameter_that_the_solver_takes_is_raised_until_it_shows():
    report = damped(1e-12, True)
    assert (report.severity, "also run with c = " in report.results[0].message) == ("NONE", True)
    (failure,) = (each for each in damped(1e-12, True, factor=-1).results if each.failed)
    assert failure.diagnosis[0]["factor"] == pytest.approx(-1, abs=1e-2)
    assert "found with c = " in failure.message


def test_a_weak_term_that_cannot_be_raised_is_named_in_a_warning():
    report = damped(1e-12, False, factor=-1)
    warning = report.results[-1]
    assert (report.severity, warning.reason) == ("LOW", "idle-term")
    assert warning.evidence["idle"] == [{"equation": "v", "term": "-c*v"}]
    assert "too weak to show" in warning.message


@pytest.mark.parametrize(("factor", "passes"), [(1, True), (-1, False), (0, False), (2, False)])
def test_a_parameter_in_a_denominator_is_lowered(factor, passes):
    args = ["source", "initial", "t_end", "n", "Pe"]
    report = run_pde_checks(solute, **CARRIED, args=args, options={"factor": factor})
    assert report.severity == ("NONE" if passes else "HIGH")


@pytest.mark.parametrize(("factor", "passes"), [(1, True), (-1, False), (1.1, False)])
def test_the_only_term_is_given_the_time_to_show(factor, passes):
    options = {"Pe": 1e10, "speed": 0, "factor": factor}
    report = run_pde_checks(
        solute, **SOLUTE, equations={"c": "1e-10*diff(c, x, 2)"}, options=options
    )
    assert report.severity == ("NONE" if passes else "HIGH")
    assert any("with t_end = " in result.message for result in report.results)


def test_a_solver_that_cannot_afford_that_time_has_tested_nothing():
    options = {"Pe": 1e10, "speed": 0, "longest": 0.05}
    report = run_pde_checks(
        solute, **SOLUTE, equations={"c": "1e-10*diff(c, x, 2)"}, options=options
    )
    assert [each.reason for each in report.results] == ["order-unmeasured", "idle-term"]
    assert not report.passed


def test_side_results_are_no_evidence_while_the_main_claim_is_undecided():
    def forced_only(source, initial, n, n_steps):
        x = np.arange(n) / n
        return x, midpoint(lambda t, c: source(x, t), initial(x), 1, n_steps)

    keys = {**SOLUTE, "args": ["source", "initial", "n", "n_steps"], "conserved": "c"}
    report = run_pde_checks(forced_only, **keys, equations={"c": "1e-10*diff(c, x, 2)"})
    assert not any(result.tested for result in report.results)
    assert not report.passed


def test_terms_inside_definitions_and_step_functions_get_their_figures():
    def valve(source, y0, t_end, n_steps):
        def slope(t, y):
            return -(1 + 0.2 * y**2) * y * np.sign(y + 3) + source(t)

        return midpoint(slope, y0, t_end, n_steps)

    report = run_ode_checks(
        valve,
        order=2,
        equations={"y": "-rate*y*sign(y + 3)"},
        definitions={"rate": "1 + 0.2*y^2"},
        y0={"y": -1},
        t_end=1,
    )
    faults = {each["term"]: each["fault"] for each in report.results[0].evidence["least_faults"]}
    assert faults["1"] < faults["0.2*y^2"] < 1e-2
    assert faults["3"] < 1e-2
