import numpy as np
import pytest

from physverify.numerics.precision import Digits


@pytest.mark.parametrize("seed", range(5))
def test_nine_digits_tell_doubles_from_singles_and_six_do_not(seed):
    doubles = np.random.default_rng(seed).uniform(280, 500, 20)

    def may_be_single(values, form):
        return Digits.of(float(form % value) for value in values).may_be_single

    assert may_be_single(doubles.astype(np.float32), "%.6f")
    assert not may_be_single(doubles, "%.6f")
    assert may_be_single(doubles, "%.6g")
