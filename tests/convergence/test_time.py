"""The machine's speed never decides: a verdict is the same, or says that time ran out."""

import contextvars
import math
import time

import numpy as np
import pytest
from helpers.pde_solvers import burgers
from helpers.solvers import euler, midpoint, oscillator, rk4, solver

from physverify import (
    patch_study,
    reference_study,
    run_ode_checks,
    run_pde_checks,
    run_refinement_checks,
)
from physverify.core import clock, job_options

NS = (20, 40, 80, 160)
DECAY = {"equations": {"y": "-1.5*y"}, "y0": {"y": 1}, "t_end": 1, "order": 1}


class SlowClock:
    """Stands still but for the work that a solver reports, and a tick at each look."""

    def __init__(self):
        self.now = self.cost = self.tick = 0.0

    def __call__(self):
        self.now += self.tick
        return self.now

    def work(self, amount):
        self.now += self.cost * amount

    def run(self, study, cost, timeout=60.0, tick=0.0):
        self.cost, self.tick = cost, tick

        def check():
            clock.start(timeout)
            found = study(self.work)
            return getattr(found, "results", [found])

        return contextvars.copy_context().run(check)


@pytest.fixture
def slow(monkeypatch):
    monkeypatch.setattr(time, "monotonic", fake := SlowClock())
    monkeypatch.setattr(job_options, "search_timeout", 0)
    return fake


def stepping(step, damping, order, ns=NS, stiffness=4.0):
    def study(work):
        def integrate(source, y0, t_end, n):
            work(n)
            return solver(step, oscillator(damping, stiffness))(source, y0, t_end, n)

        return reference_study(integrate, oscillator(0.4, stiffness), [1, 0], 2.0, ns, order)

    return study


def patch(damping):
    def study(work):
        def integrate(source, y0, t_end, n):
            work(n)
            return solver(midpoint, oscillator(damping))(source, y0, t_end, n)

        return patch_study(integrate, oscillator(), [1, 1], [1, 1], 1.0, NS)

    return study


def decay(rate):
    def study(work):
        def integrate(y0, t_end, n):
            work(n)
            return y0 * (1 - rate * t_end / n) ** n

        return run_ode_checks(integrate, args=["y0", "t_end", "n"], **DECAY)

    return study


def adaptive(rate):
    def study(work):
        def integrate(y0, t_end, tol):
            work(n := math.ceil(0.1 / tol**0.5))
            return y0 * (1 - rate * t_end / n + (rate * t_end / n) ** 2 / 2) ** n

        return run_ode_checks(integrate, args=["y0", "t_end", "tol"], **{**DECAY, "order": 2})

    return study


def shock(flux):
    def study(work):
        def error(n):
            work(n * n / 300)
            x, steps = (np.arange(n) + 0.5) / n, n // 2
            u = np.where(x < 0.25, 2.0, 1.0)
            for _ in range(steps):
                u = u - 0.2 / steps * n * np.diff(flux * np.r_[u[0], u] ** 2)
            return np.abs(u - np.where(x < 0.55, 2, 1)).mean()

        return run_refinement_checks(error, ns=[32, 64, 128, 256], order=1, error="e")

    return study


def viscous(nu):
    def study(work):
        def solve(source, initial, t_end, n):
            work(n * n / 30)
            return burgers(source, initial, t_end, n)

        keys = {"domain": {"x": [0, "2*pi"]}, "periodic": ["x"], "t_end": 0.5, "order": 2}
        return run_pde_checks(solve, equations={"u": f"-u*diff(u, x) + {nu}*diff(u, x, 2)"}, **keys)

    return study


STUDIES = {
    "right": stepping(rk4, 0.4, 4),
    "hidden fault": stepping(euler, 0.4004, 1),
    "gross fault": stepping(midpoint, 0.44, 2),
    "too coarse": stepping(midpoint, 0.4, 2, (4, 8, 16), 150.0),
    "patch": patch(0.4),
    "patch fault": patch(0.4000001),
    "entry": decay(1.5),
    "entry with a hidden fault": decay(1.5015),
    "adaptive": adaptive(1.5),
    "adaptive fault": adaptive(1.5001),
    "shock": shock(0.5),
    "fast shock": shock(0.515),
    "pde": viscous(0.1),
    "pde fault": viscous(0.1003),
}


def verdicts(results):
    return [(result.status, result.reason, getattr(result, "hs", ())) for result in results]


@pytest.mark.parametrize("name", STUDIES)
def test_a_verdict_is_the_same_or_says_that_time_ran_out(slow, name):
    study, rng = STUDIES[name], np.random.default_rng(len(name))
    unhurried = slow.run(study, cost=0)
    assert not any(result.is_hurried for result in unhurried)
    for cost, tick in zip(10 ** rng.uniform(-2.5, 0, 6), (0, 0, 0, 0, 1e-3, 2), strict=True):
        results = slow.run(study, cost, tick=tick)
        if not (late := [result for result in results if result.is_hurried]):
            assert verdicts(results) == verdicts(unhurried)
        for result in late:
            assert "time ran out" in result.message
            assert result.reason in ("timeout", "cut-short") or result.status == "FAIL"
            assert result.status != "FAIL" or "FAIL" in [each.status for each in unhurried]


@pytest.mark.parametrize("name", ["hidden fault", "entry with a hidden fault", "fast shock"])
def test_the_timeout_that_is_advised_does(slow, name):
    (late, *_) = slow.run(STUDIES[name], cost=0.15)
    assert f"A timeout of {late.evidence['timeout']:g} would do" in late.advice
    again = slow.run(STUDIES[name], cost=0.15, timeout=late.evidence["timeout"])
    assert (again[0].status, again[0].is_hurried) == ("FAIL", False)


def test_only_a_search_for_a_smaller_fault_is_a_warning_that_counts_as_tested(slow):
    (chasing,) = slow.run(STUDIES["hidden fault"], cost=0.1)
    assert (chasing.reason, chasing.severity, chasing.tested) == ("cut-short", "LOW", True)
    (unsettled,) = slow.run(STUDIES["too coarse"], cost=1)
    assert (unsettled.reason, unsettled.severity, unsettled.tested) == ("timeout", "HIGH", False)


def test_a_level_is_run_if_its_measured_growth_lets_it_fit(slow):
    (result,) = slow.run(STUDIES["fast shock"], cost=0.01)  # 2.2 s for the finest level asked for
    assert (result.status, result.is_hurried) == ("FAIL", False)


def test_one_slow_run_does_not_stop_a_claim_from_being_settled(slow, capsys):
    def study(work):
        def error(n):
            work(6 if n == 80 else 0.01)
            return {10: 0.12, 20: 0.079, 40: 0.033}.get(n, 47 / n**2)

        return run_refinement_checks(error, ns=[10, 20, 40, 80], order=2, error="e")

    (result,) = slow.run(study, cost=1)
    assert (result.status, result.is_hurried) == ("PASS", False)
    assert "n = 160 may not fit. A timeout of" in capsys.readouterr().err


def test_a_hurried_result_is_not_cached(repository):
    above = """
        import time
        def integrate(source, y0, t_end, n):
            time.sleep(n / 300)
            return y0 * (1 - 1.001 * t_end / n) ** n
    """
    study = "reference_study(integrate, lambda t, y: -y, [1.0], 1, (20, 40, 80, 160), 1)"
    repository.spec(study, above=above)
    for _ in range(2):
        (check,) = repository.run("--cached", "--timeout", "2.5").checks
        assert (check["reason"], check["cached"]) == ("cut-short", False)


def test_a_program_that_overruns_an_added_level_does_not_pass(project):
    script = (
        '#!/bin/sh\n[ $1 -gt 40 ] && exec sleep 60\nawk "BEGIN {print 1/$1^2 + ($1 < 30)/50}"\n'
    )
    project.write("sim", script).chmod(0o755)
    entry = "{kind: refinement, name: n, command: './sim {n}', ns: [10, 20, 40], order: 2}"
    project.write("verify_it.yaml", f"checks: [{entry}]")
    run = project.run("--timeout", "1")
    assert (run.code, run.reasons) == (1, ["timeout"])
    assert "time ran out before n = 80" in run.out


def test_levels_that_were_asked_for_also_say_which_timeout_would_do(slow):
    (late,) = slow.run(STUDIES["right"], cost=0.25)
    assert late.reason == "timeout" and "before 160 steps" in late.message
    (again,) = slow.run(STUDIES["right"], cost=0.25, timeout=late.evidence["timeout"])
    assert again.status == "PASS"


def test_a_reference_that_time_cut_short_leaves_no_part_untested(slow):
    def study(work):
        def rhs(t, y):
            work(1)
            return oscillator(0.0, 400.0)(t, y)

        integrate = solver(rk4, oscillator(0.0, 400.0))
        return reference_study(integrate, rhs, [1, 0], 8.0, (1000, 2000, 4000), 4)

    reasons = {slow.run(study, cost)[0].reason for cost in (0, 3e-4, 1e-3, 3e-3, 1e-2)}
    assert reasons == {"order-confirmed", "timeout"}
