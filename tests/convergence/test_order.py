import doctest
import math
import random

import numpy as np
import order_judge
import pytest
from generated_studies import generate
from helpers.projects import shared

import physverify.mms
import physverify.order
from physverify import (
    InputError,
    check_exact,
    check_order,
    fit_order,
    pairwise_orders,
    run_refinement_checks,
)

NAN = math.nan
HS = [0.1 / 2**k for k in range(5)]


def from_orders(*orders, first=1e-2):
    """A study of halved steps with these pairwise orders."""
    errors = [first]
    for order in orders:
        errors.append(errors[-1] / 2**order)
    return [0.1 / 2**k for k in range(len(errors))], errors


@pytest.mark.parametrize(
    ("study", "status", "reason"),
    [
        (from_orders(2, 2, 2), "PASS", "order-confirmed"),
        (from_orders(0.6, 1.4, 1.9, 1.97), "PASS", "order-confirmed"),
        (from_orders(2), "PASS", "order-confirmed"),
        (from_orders(4, 4, 4), "PASS", "order-above-claim"),
        (from_orders(2.3, 1.7, 2.4, 1.8, 2.3, 1.6, first=0.1), "PASS", "order-fitted"),
        (from_orders(1, 1, 1), "FAIL", "order-too-low"),
        (from_orders(1, 1, 1, first=1e-7), "FAIL", "order-too-low"),
        (from_orders(0.7, 0.85, 0.93), "FAIL", "order-too-low"),
        (from_orders(1.95, 1.82, 1.4), "FAIL", "order-too-low"),
        (from_orders(1.8, 0.8, 0.1, 0), "FAIL", "error-plateau"),
        (from_orders(6, -6, -0.5, -0.1), "FAIL", "error-plateau"),
        (from_orders(-1, -1, -1), "FAIL", "error-grows"),
        (from_orders(1.2, 0.7, 1.3, 0.8, 1.4, 0.7), "FAIL", "order-too-low"),
        (from_orders(0.8, 1.2, 1.55), "INCONCLUSIVE", "order-climbing"),
        (from_orders(2.1, 2.6, 4.5), "INCONCLUSIVE", "order-unsteady"),
        (from_orders(2, 2, 0.5), "INCONCLUSIVE", "order-unsteady"),
        (from_orders(2, 2, -8), "FAIL", "error-grows"),
        (from_orders(2, 2, -90), "FAIL", "error-grows"),
        (from_orders(1), "INCONCLUSIVE", "too-few-levels"),
        (from_orders(2, 1, 0.1, 0, first=1e-5), "INCONCLUSIVE", "small-plateau"),
        (from_orders(0.1, 0.9, 0.4, first=1), "INCONCLUSIVE", "unresolved"),
        (from_orders(3, -1, 4, 0, 3, 1, first=0.5), "INCONCLUSIVE", "order-scattered"),
        ((HS, [1e-16, 0, 3e-16, 2e-15, 0]), "EXACT", "round-off"),
        ((HS[:3], [1e-3, 1e-16, 1e-16]), "INCONCLUSIVE", "too-few-levels"),
        ((HS, [NAN, 1e30, 4e-3, 1e-3, 2.5e-4]), "PASS", "order-confirmed"),
        ((HS, [1e40, None, 4e-3, 2e-3, 1e-3]), "FAIL", "order-too-low"),
        ((HS, [64e-3, 16e-3, 4e-3, 1e-3, NAN]), "FAIL", "non-finite"),
        ((HS, [64e-3, math.inf, 4e-3, 1e-3, 2.5e-4]), "FAIL", "non-finite"),
        ((HS, [NAN] * 5), "FAIL", "non-finite"),
        ((HS[:3], [4e-3, -1e-3, 2.5e-4]), "FAIL", "negative-error"),
        ((HS[:3], [-1e-20] * 3), "FAIL", "negative-error"),
        ((HS[:3], [4e-3, 1e-3, 2.5e-4j]), "FAIL", "imaginary-part"),
        ((HS[:3], np.ones((3, 2))), "FAIL", "wrong-shape"),
        (([], []), "INCONCLUSIVE", "unusable-steps"),
        ((HS, [0.0]), "INCONCLUSIVE", "unusable-steps"),
        (([0.1, 0.1, 0.05], [4e-3, 4e-3, 1e-3]), "INCONCLUSIVE", "unusable-steps"),
        (([0.1, 0.0, -1], [4e-3, 1e-3, 0]), "INCONCLUSIVE", "unusable-steps"),
        (([0.1, 0.1], [NAN, 1e-3]), "FAIL", "non-finite"),
    ],
)
def test_verdict_on_a_claim_of_second_order(study, status, reason):
    result = check_order(*study, 2)
    assert (result.status, result.reason) == (status, reason)


def test_message_gives_each_order_and_names_each_level_set_aside():
    result = check_order(HS, [NAN, 1.6e-10, 4e-11, 1e-11, 1e-16], 2)
    assert result.message == (
        "observed order 2.00 (expected 2)\nper-level orders: n/a, 2.00, 2.00, 16.61; "
        "set aside h=0.1 (blew up); set aside h=0.00625 (round-off)"
    )
    assert result.fitted == pytest.approx(2)


def test_exact_says_that_the_order_went_unmeasured():
    assert "order went unmeasured" in check_order(HS, [0.0] * 5, 7).message


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("forward", "status"), [(False, "PASS"), (True, "FAIL")])
def test_the_v_of_a_real_difference_quotient(dtype, forward, status):
    hs = [dtype(0.4 / 4**k) for k in range(9 if dtype is np.float32 else 16)]
    x = dtype(0.7)
    slopes = [
        (np.exp(x + h) - np.exp(x)) / h if forward else (np.exp(x + h) - np.exp(x - h)) / (2 * h)
        for h in hs
    ]
    errors = [abs(float(slope) - math.exp(x)) for slope in slopes]
    result = check_order(hs, errors, 2, scale=2.0, dtype=dtype)
    assert result.status == status
    assert result.evidence["set_aside"]


def test_a_plateau_inside_a_v_is_not_round_off():
    hs, errors = from_orders(2.1, 2.4, 5, -3, -0.1, 0, 0, -2, -2, first=0.5)
    assert check_order(hs, errors, 2, dtype="float32").reason == "error-plateau"


def test_dtype_sets_the_round_off():
    errors = [3e-7, 1e-7, 4e-7, 2e-7, 3e-7]
    assert check_order(HS, errors, 2, dtype="float32").status == "EXACT"
    assert check_order(HS, np.array(errors, "float32"), 2).status == "EXACT"
    assert not check_order(HS, errors, 2).ok
    assert check_order(HS, [2e-4] * 5, 2, dtype="float32").status == "FAIL"


def test_a_small_plateau_after_the_right_order_counts_as_tested():
    assert check_order(*from_orders(2, 1, 0.1, 0, first=1e-5), 2).tested
    assert not check_order(*from_orders(0, 0, 0, first=1e-6), 2, scale=1).tested


def test_tolerances():
    high, low = from_orders(4, 4, 4), from_orders(1.6, 1.6, 1.6)
    assert check_order(*high, 2, tol_high=1.0).reason == "order-too-high"
    assert check_order(*from_orders(2.3, 2.3), 2, tol=0.1).reason == "order-too-high"
    assert check_order(*low, 2).status == "FAIL"
    assert check_order(*low, 2, tol_low=0.5).status == "PASS"
    assert check_order(*high, 4, atol=1e-9).reason == "over-atol"
    assert check_order(*from_orders(0.02, 0.01, 0.01), 0.25).status == "FAIL"


@pytest.mark.parametrize(
    "keywords",
    [
        {"expected": NAN},
        {"expected": 0},
        {"scale": 0},
        {"scale": math.inf},
        {"scale": NAN},
        {"floor": -1},
        {"tol_low": 2},
        {"fit_points": 1},
        {"dtype": "floaty"},
        {"errors": ["a"] * 5},
        {"hs": 0.1},
        {"hs": range(1, 2000), "errors": range(1, 2000)},
    ],
)
def test_bad_arguments_raise_input_error(keywords):
    with pytest.raises(InputError):
        check_order(**{"hs": HS, "errors": HS, "expected": 1, **keywords})


def test_check_exact():
    assert check_exact(HS[:2], [1e-13, 0]).status == "EXACT"
    assert check_exact(HS[:2], [1e-13, 1e-11]).status == "FAIL"
    assert check_exact(HS[:2], [1e-13, 0], scale=1e-15).status == "FAIL"
    assert check_exact(HS[:2], [1e-7, 0], scale=1e6).status == "EXACT"
    assert check_exact(HS[:2], [0, NAN]).reason == "non-finite"
    assert check_exact(HS[:2], [0, -1]).reason == "negative-error"
    assert not check_exact([], []).ok


def test_slopes_agree_with_numpy():
    hs, errors = [0.3, 0.17, 0.05, 0.04], [0.2, 0.05, 0.004, 0.003]
    assert fit_order(hs, errors) == pytest.approx(np.polyfit(np.log(hs), np.log(errors), 1)[0])
    assert pairwise_orders(hs, errors) == pytest.approx(
        np.diff(np.log(errors)) / np.diff(np.log(hs))
    )


@pytest.fixture(scope="module")
def generated():
    return generate(seed=2026, count=200)


def test_generated_studies(generated):
    counts = order_judge.tally(generated)
    assert counts["correct", True, "fail"] == counts["buggy", True, "pass"] == 0
    assert counts["correct", True, "pass"] >= 19 * counts["correct", True, "warn"]
    assert counts["buggy", True, "fail"] >= 12 * counts["buggy", True, "warn"]


def test_units_and_the_order_of_levels_change_no_verdict(generated):
    rng = random.Random(1)
    for study in generated:
        length, unit = 2.0 ** rng.randint(-60, 60), 2.0 ** rng.randint(-60, 60)
        levels = rng.sample(list(zip(study["h"], study["error"], strict=True)), len(study["h"]))
        scaled = {
            "h": [h * length for h, _ in levels],
            "error": [error and error * unit for _, error in levels],
            "scale": study["scale"] * unit,
        }
        assert order_judge.judged({**study, **scaled}).reason == order_judge.judged(study).reason


def test_any_numbers_get_a_verdict_and_a_nan_at_the_finest_level_never_passes():
    rng = random.Random(2)
    specials = [0.0, NAN, math.inf, 1e-320, 1e308, 1.0, 1e-12]
    for _ in range(4000):
        count, reach = rng.randint(1, 9), rng.choice([1, 8, 200])
        hs = sorted((10 ** rng.uniform(-reach, reach) for _ in range(count)), reverse=True)
        errors = [
            rng.choice(specials) if rng.random() < 0.15 else 10 ** rng.uniform(-17, 2) for _ in hs
        ]
        result = check_order(hs, errors, rng.choice([0.5, 2, 8]), dtype=rng.choice(["f4", "f8"]))
        assert result.message
        assert math.isfinite(errors[-1]) or result.status == "FAIL"


def test_outside_studies():
    counts = order_judge.tally(order_judge.read(shared("conformance/refinement.jsonl")))
    assert counts["correct", True, "fail"] == counts["buggy", True, "pass"] == 0
    assert counts["correct", True, "pass"] >= 19 * counts["correct", True, "warn"]
    assert counts["buggy", True, "fail"] >= 19 * counts["buggy", True, "warn"]
    assert counts["correct", False, "fail"] <= 2


@pytest.mark.parametrize("module", [physverify.order, physverify.mms])
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


def test_an_error_that_never_shows_its_order_needs_a_scale_or_a_floor():
    flat = from_orders(0, 0, 0, first=1e-7)
    result = check_order(*flat, 2)
    assert (result.status, "give its size as scale" in result.advice) == ("FAIL", True)
    assert check_order(*flat, 2, scale=1e-6).reason == "error-plateau"
    assert check_order(*flat, 2, scale=1).reason == "small-plateau"
    assert check_order(*flat, 2, floor=1e-6).status == "EXACT"


@pytest.mark.parametrize("orders", [(2.9, 2.9, 2.9), (3.3, 3.0, 2.8), (3.1, 2.7, 3.0)])
@pytest.mark.parametrize("first", [1e-2, 1e-6])
def test_a_steady_low_order_fails_however_small_the_errors(orders, first):
    assert check_order(*from_orders(*orders, first=first), 4, scale=1).reason == "order-too-low"


@pytest.mark.parametrize(
    ("errors", "keys"),
    [
        ([1e178, 1e170, 1e163, 1e155], {}),
        ([1e12, 1e9, 1e7, 1e5], {"scale": 1}),
        ([NAN, NAN, 1e30, 1e8], {}),
    ],
)
def test_errors_that_dwarf_the_solution_at_every_level_fail(errors, keys):
    assert check_order(HS[:4], errors, 2, **keys).reason == "blown-up"


def test_large_errors_with_a_clean_order_may_be_in_large_units():
    assert check_order(*from_orders(2, 2, 2, first=1e25), 2).status == "PASS"


def test_an_order_a_little_above_its_claim_is_settled():
    assert check_order(*from_orders(4.6, 5.4, 5.22), 5).reason == "order-confirmed"


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (lambda n: math.exp(-n / 3), "PASS"),
        (lambda n: max(math.exp(-2 * n), 1e-15), "PASS"),
        (lambda n: math.exp(-3 * math.sqrt(n)), "PASS"),
        (lambda n: n**-4.0, "FAIL"),
        (lambda n: math.exp(-n / 3) + 1e-3, "FAIL"),
    ],
)
def test_a_spectral_order_keeps_growing(error, status):
    ns = [8, 16, 32, 64, 128]
    assert check_order([1 / n for n in ns], list(map(error, ns)), "spectral").status == status


def test_tiny_errors_that_fall_steadily_at_a_low_order_are_no_round_off():
    slow, right = (from_orders(p, p + 0.01, p, first=3.1e-15) for p in (1, 2))
    assert check_order(*slow, 2).reason == "order-too-low"
    assert check_order(*slow, 2, scale=1).status == check_order(*right, 2).status == "EXACT"


def test_an_error_that_crosses_zero_and_then_grows_twice_is_not_climbing():
    errors = [abs(0.0053 - 3 * h**2) for h in HS[:4]]
    assert check_order(HS[:4], errors, 2).status == "FAIL"


def trapezoid(slip, n):
    """Integrate exp from 0 to 1, with the last point's weight too large by that share."""
    values = np.exp(np.linspace(0, 1, n + 1))
    return float(values.sum() - values[0] / 2 - values[-1] * (1 - slip) / 2) / n


@pytest.mark.parametrize("exact", [{"exact": math.e - 1}, {}])
@pytest.mark.parametrize("slip", [0, 1e-4, -1e-4, 3e-4, -3e-4, -5e-4, -1e-3])
def test_a_small_first_order_fault_does_not_pass_for_a_bend_or_a_dip(slip, exact):
    keys = {"ns": [16, 32, 64, 128, 256], "order": 2, "quantity": "q", **exact}
    (result,) = run_refinement_checks(lambda n: trapezoid(slip, n), **keys).results
    assert result.ok == (not slip), result.message
    assert result.ok or result.status == "FAIL" or "falls only at order 1" in result.message
    assert slip or not result.evidence["added_levels"]


def test_two_low_orders_of_a_noisy_floor_are_no_failure():
    hs, noisy = HS[:4], [1.1e-5, 7.1e-7, 2.4e-7, 8.3e-8]
    assert check_order(hs, noisy, 4, scale=1).reason == "small-plateau"
    result = check_order(HS, [1e-7 * (16.0**-k * 30 + 2.0**-k) for k in range(5)], 4, scale=1)
    assert result.reason == "order-too-low"
