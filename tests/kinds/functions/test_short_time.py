"""A slow function gets the same verdict as a fast one, or a result that says that time ran out."""

import contextvars
import re
import time

import numpy as np
import pytest

from physverify import (
    run_agree_checks,
    run_derivative_checks,
    run_ensemble_checks,
    run_symmetry_checks,
)
from physverify.core import clock
from physverify.identities import check_agree

LINE = {"variables": {"x": [1, 2]}}
SPACE = {"variables": {"x": {"min": 1, "max": 2, "shape": 3}}}
TURNS = {**SPACE, "rotation": ["x", "result"], "inversion": ["x", "result"]}
WITH_ZERO = {**SPACE, "derivative": lambda x: [x[1], x[0], 0]}
# The checker, its keys, a right function and a wrong one
CHECKS = {
    "agree": (run_agree_checks, {**LINE, "formula": "x^2"}, lambda x: x * x, lambda x: x**3),
    "slope": (run_derivative_checks, {**LINE, "derivative": lambda x: np.cos(x)}, np.sin, np.cos),
    "zeros": (run_derivative_checks, WITH_ZERO, lambda x: x[0] * x[1], lambda x: x[0] + x[1]),
    "symmetry": (run_symmetry_checks, TURNS, lambda x: 2 * x, lambda x: x**2),
    "ensemble": (run_ensemble_checks, {"mean": 5}, lambda r: r.normal(5), lambda r: r.normal(7)),
}


@pytest.fixture
def within(monkeypatch):
    """Run a checker under a timeout, on a clock that each call of its function moves by 1 s."""
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])

    def run(timeout, checker, function, *arguments, **keys):
        def slow(x):
            now[0] += 1
            return function(x)

        now[0], context = 0.0, contextvars.copy_context()
        context.run(clock.start, timeout)
        return context.run(checker, slow, *arguments, **keys), now[0]

    return run


def assert_that_the_advice_works(run, results, status):
    report, _ = run(float(re.search(r"A timeout of (\S+) would do", results[0].advice)[1]))
    assert {each.status for each in report.results} == {status}


@pytest.mark.parametrize("name", CHECKS)
def test_right_code_passes_or_says_that_time_ran_out(within, name):
    checker, keys, right, _ = CHECKS[name]
    report, whole = within(1e6, checker, right, **keys)
    assert all(each.ok and not each.is_hurried for each in report.results)
    assert within(1.4 * whole, checker, right, **keys)[0].results == report.results
    for timeout, reason in ((0.7 * whole, "cut-short"), (0.01 * whole, "timeout")):
        report, used = within(timeout, checker, right, **keys)
        for result in report.results:
            assert (result.reason, result.is_hurried) == (reason, True)
            assert result.tested == report.passed == (reason == "cut-short")
        assert reason == "timeout" or 0.65 * timeout < used < timeout
        assert_that_the_advice_works(
            lambda longer: within(longer, checker, right, **keys), report.results, "PASS"
        )


@pytest.mark.parametrize("name", CHECKS)
def test_a_fault_that_was_found_stays_a_failure(within, name):
    checker, keys, _, wrong = CHECKS[name]
    report, used = within(400, checker, wrong, **keys)
    result = report.results[0]
    assert (result.status, result.is_hurried) == ("FAIL", True) and used < 400
    assert "time ran out after" in result.message and "timeout" not in result.advice


def test_an_ensemble_that_is_too_rough_for_lack_of_time_closes_the_gate(within):
    def run(timeout):
        return within(timeout, run_ensemble_checks, lambda rng: rng.normal(0.5), mean=0.5)

    (result,) = run(60)[0].results
    assert result.reason == "timeout" and "too rough" in result.message
    assert_that_the_advice_works(run, [result], "PASS")


def test_listed_inputs_are_all_tried(within):
    result, _ = within(5, check_agree, abs, abs, range(1, 20))
    assert result.ok and result.evidence["inputs"] == 19 and not result.is_hurried
