"""A Python study and `kind: ode` have the same guards, and so give the same verdicts."""

import diagnosis
import front_ends
import numpy as np
import pytest
from helpers.solvers import euler, rk4, solver

from physverify import reference_study, run_ode_checks
from physverify.core import job_options

NS = [100, 200, 400, 800]


@pytest.fixture(autouse=True)
def no_search(monkeypatch):
    monkeypatch.setattr(job_options, "search_timeout", 0)


def both(integrate, rhs, formula, y0, t_end, order=4, ns=NS):
    """The statuses from a Python study and from an entry."""

    def unforced(y0, t_end, n):
        return integrate(lambda t: 0.0, y0, t_end, n)

    keys = {"equations": {"y": formula}, "y0": [y0], "t_end": t_end, "order": order, "ns": ns}
    report = run_ode_checks(unforced, args=["y0", "t_end", "n"], **keys)
    return reference_study(integrate, rhs, [y0], t_end, ns, order).status, report.results[0].status


def cooling(rate):
    return lambda t, y: -rate * (y - 293)


@pytest.mark.parametrize(("rate", "status"), [(0.5, "PASS"), (1.0, "FAIL")])
def test_a_rate_shows_though_the_solution_has_reached_equilibrium(rate, status):
    found = both(solver(rk4, cooling(rate)), cooling(0.5), "-0.5*(y - 293)", 350, 100, ns=NS[:3])
    assert found == (status, status)


def test_so_it_does_in_a_state_too_large_for_eigenvalues():
    def study(rate):
        y0 = np.linspace(300, 350, 300)
        return reference_study(solver(euler, cooling(rate)), cooling(0.5), y0, 100, NS, 1).status

    assert (study(0.5), study(1.0)) == ("PASS", "FAIL")


@pytest.mark.parametrize(("rate", "verdicts"), [(1.5, {"PASS", "EXACT"}), (1.51, {"FAIL"})])
def test_single_precision_is_seen_in_doubles(rate, verdicts):
    def integrate(*arguments):
        return solver(rk4, lambda t, y: -rate * y, np.float32)(*arguments).astype(float)

    found = both(integrate, lambda t, y: -1.5 * y, "-1.5*y", 1, 2, ns=[5, 10, 20, 40])
    assert found[0] == found[1] and found[0] in verdicts


def test_a_solver_that_does_nothing_fails_over_a_whole_period():
    found = both(lambda s, y0, t, n: y0, lambda t, y: np.cos(t) * y, "cos(t)*y", 1, 2 * np.pi)
    assert found == ("FAIL", "FAIL")


def test_a_solution_at_rest_shows_nothing():
    found = both(solver(rk4, cooling(9)), cooling(0.5), "-0.5*(y - 293)", 293, 1)
    assert found == ("INCONCLUSIVE", "INCONCLUSIVE")


def test_a_fault_shows_before_the_equations_blow_up():
    def square(factor):
        return lambda t, y: factor * y * y

    assert both(solver(rk4, square(1.1)), square(1), "y^2", 1, 2, ns=NS[:3]) == ("FAIL", "FAIL")

    def broken(*arguments):
        raise KeyError("broken")

    with pytest.raises(KeyError):
        reference_study(broken, square(1), [1.0], 2, NS, 4)


def test_an_adapter_that_ignores_t_end_is_not_run_over_a_shorter_time():
    def physics(t, y):
        return np.array([-200 * (y[0] - y[1]), -y[1]])

    def integrate(source, y0, t_end, n):
        return solver(euler, physics)(source, y0, 1.0, n)

    assert reference_study(integrate, physics, [0, 1], 1.0, (400, 800, 1600), 1).status == "PASS"


def test_a_negative_span_has_the_same_guards():
    def study(rate):
        return reference_study(solver(rk4, cooling(-rate)), cooling(-0.5), [350], -100, NS, 4)

    assert (study(0.5).status, study(1.0).status) == ("PASS", "FAIL")


@pytest.mark.parametrize("folder", ["pendulum_rk4", "neuron_euler"])
def test_solvers_of_the_benchmark(folder):
    found = [
        pair
        for case in diagnosis.cases(diagnosis.FAULTS / folder)[:3]
        for pair in front_ends.pairs(case)
    ]
    assert {entry.status for _, entry, _ in found} == {"PASS", "FAIL"}
    assert [entry.reason for _, entry, _ in found] == [python.reason for *_, python in found]


@pytest.mark.parametrize(("rate", "status"), [(1.0, "PASS"), (1.3, "FAIL")])
def test_the_slow_rate_of_a_chain_that_has_decayed_shows_too(rate, status):
    def chain(slow):
        return lambda t, y: np.array([-30 * y[0], 30 * y[0] - slow * y[1], slow * y[1]])

    found = reference_study(solver(rk4, chain(rate)), chain(1.0), [1, 0, 0], 60, NS, 4)
    assert found.status == status


@pytest.mark.parametrize(("dose", "status"), [(1.0, "PASS"), (1.1, "FAIL")])
def test_so_does_a_late_pulse_that_has_passed(dose, status):
    def pulsed(size):
        return lambda t, y: size * np.exp(-((t - 10) ** 2)) - y

    assert reference_study(solver(rk4, pulsed(dose)), pulsed(1), [0], 60, NS, 4).status == status


def test_atol_is_for_the_error_at_t_end_alone():
    study = reference_study(solver(euler, cooling(1)), cooling(1), [350], 60, NS, 1, atol=1e-9)
    assert study.status == "PASS"


def test_an_adapter_that_refuses_a_shorter_time_does_not_fail_for_it():
    def integrate(source, y0, t_end, n):
        assert t_end == 100
        return solver(rk4, cooling(0.5))(source, y0, t_end, n)

    assert reference_study(integrate, cooling(0.5), [350], 100, NS, 4).status == "INCONCLUSIVE"
