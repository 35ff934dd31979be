import math

import numpy as np
import pytest

from physverify.studies import balance_check, residual_check, size_sweep_check, time_grid_check


@pytest.mark.parametrize("total", [1e-15, 1.0, 1e12])
def test_balance_is_relative_unless_a_tolerance_is_written(total):
    def summed(cells):
        return lambda n: sum([total / n] * cells(n))

    assert balance_check(summed(lambda n: n), total, (7, 70)).status == "PASS"
    assert balance_check(summed(lambda n: n - 1), total, (7, 70)).status == "FAIL"
    assert balance_check(summed(lambda n: n - 1), total, (7, 70), tol=total).status == "PASS"
    assert balance_check(lambda n: math.nan, total, (7,)).status == "FAIL"
    assert balance_check(lambda n: [total, total], total, (7,)).reason == "wrong-shape"


@pytest.mark.parametrize("stop", [1e-12, 1.0])
def test_time_grid(stop):
    def check(times):
        return time_grid_check(times, 0, stop, (10, 49))

    assert check(lambda n: np.cumsum([0] + [stop / n] * n)).status == "PASS"
    assert "10 times, not 11" in check(lambda n: np.linspace(0, stop, n)).message
    assert "ends at" in check(lambda n: np.arange(n + 1) * stop / (n + 1)).message
    assert "starts at" in check(lambda n: np.linspace(stop / n, stop, n + 1)).message
    assert check(lambda n: [math.nan] * n + [stop]).status == "FAIL"


def test_size_sweep_names_the_size_and_the_line():
    def even_only(n):
        return np.fft.fft(np.ones(n)) * np.r_[0 : n // 2, -(n // 2) : 0]

    result = size_sweep_check(even_only)
    assert (result.status, result.evidence["failed"]) == ("FAIL", [15, 31, 63])
    assert result.location == (__file__, even_only.__code__.co_firstlineno + 1)
    assert size_sweep_check(even_only, (16, 32)).status == "PASS"
    assert size_sweep_check(lambda n: None).status == "PASS"
    assert size_sweep_check(lambda n: np.float64(n) < 64).status == "FAIL"
    assert size_sweep_check(lambda n: np.full(n, math.nan)).status == "FAIL"


def test_residual():
    def heron(tol, most=50):
        x = 1.0
        for _ in range(most):
            x = x if abs(x * x - 2) < tol else (x + 2 / x) / 2
        return x

    assert residual_check(heron, lambda x: x * x - 2).status == "PASS"
    assert residual_check(lambda tol: heron(tol, 3), lambda x: 2 - x * x).status == "FAIL"
    assert residual_check(heron, lambda x: math.nan).status == "FAIL"


def test_a_sweep_over_nothing_is_not_a_pass():
    assert not balance_check(lambda n: 1, 1, ()).tested
    assert not size_sweep_check(lambda n: True, ()).tested
