"""An adaptive solver must end at t_end, however small its steps are."""

import math

import numpy as np
import pytest

from physverify import run_ode_checks


def step(y, h):
    a = -y
    b = -(y + h / 2 * a)
    c = -(y + h / 2 * b)
    return y + h / 6 * (a + 2 * b + 2 * c - (y + h * c))


def adaptive(ending, longest=math.inf):
    def solve(y0, t_end, tol):
        t, y, h = 0.0, y0, tol**0.25 / 10
        while t < t_end:
            if t + h > t_end and ending != "late":
                return y if ending == "early" else step(y, t_end - t)
            t, y, h = t + h, step(y, h), min(1.5 * h, tol**0.25, longest)
        return y

    return solve


def results(solver, t_end, **keys):
    keys = {"equations": {"y": "-y"}, "y0": {"y": 1}, "args": ["y0", "t_end", "tol"], **keys}
    return run_ode_checks(solver, t_end=t_end, **keys).results


@pytest.mark.parametrize("ending", ["late", "early"])
@pytest.mark.parametrize(("t_end", "longest"), [(1, math.inf), (9, 0.03), (11, 0.07), (40, 0.07)])
def test_a_last_step_that_is_not_clipped_fails(ending, t_end, longest):
    last = results(adaptive(ending, longest), t_end)[-1]
    assert (last.reason, last.diagnosis[0]["kind"]) == ("wrong-steps", "end")
    assert all(each.ok for each in results(adaptive("clipped", longest), t_end))


@pytest.mark.parametrize(("ending", "is_named"), [("late", True), ("wrong", False)])
def test_steps_that_move_with_t_end_hide_no_missed_end(ending, is_named):
    def solve(f, y0, t_end, tol):
        t, y, h = 0.0, y0, t_end * tol**0.25 / 3.7
        while t < t_end - 1e-12:
            h = h if ending == "late" else min(h, t_end - t)
            a = f(t, y)
            b = f(t + h / 2, y + h / 2 * a)
            c = f(t + h / 2, y + h / 2 * b)
            weight = 2 if ending == "late" else 2.01
            t, y = t + h, y + h / 6 * (a + weight * b + 2 * c + f(t + h, y + h * c))
        return y

    found = results(solve, 2, args=["f", "y0", "t_end", "tol"])
    assert found[0].status == "FAIL"
    assert ("wrong-steps" in [each.reason for each in found]) == is_named


@pytest.mark.parametrize("count", [round, lambda x: math.ceil(x - 1e-6), lambda x: int(x + 1e-6)])
def test_fixed_steps_may_divide_t_end(count):
    def solve(y0, t_end, tol):
        h = 2.0 ** math.floor(math.log2(tol) / 4)
        return step(1.0, h) ** count(t_end / h) * y0

    assert all(each.ok for each in results(solve, 2))


@pytest.mark.parametrize("rounded", [lambda y: np.round(y, 4), np.float32, np.float16])
def test_a_rounded_result_is_no_missed_end(rounded):
    found = results(lambda *given: rounded(adaptive("clipped")(*given)), 5)
    assert "wrong-steps" not in [each.reason for each in found]
