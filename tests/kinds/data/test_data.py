"""Assertions on tables."""

import numpy as np
import pytest
from helpers.projects import shared

from physverify import InputError, run_data_checks

T = np.linspace(0, 6, 61)
X = np.linspace(-5, 5, 101)
GAUSSIAN = np.exp(-(X**2) / 2) / np.sqrt(2 * np.pi)
KINETIC, POTENTIAL = 3.7 * np.sin(T) ** 2, 3.7 * np.cos(T) ** 2
HEIGHTS, EDGES = np.histogram(np.random.default_rng(0).exponential(size=999), 20, density=True)
CENTRES = (EDGES[1:] + EDGES[:-1]) / 2
NOISE = 1e-17 * np.sin(7 * T)


def printed(values, form):
    return np.array([float(form % value) for value in values])


def energies(form):
    return {"K": printed(KINETIC, form), "U": printed(POTENTIAL, form)}


@pytest.mark.parametrize(
    "table, claims, reason",
    [
        ({"a": [1, 2], "name": ["x", "y"]}, {"finite": "all"}, "finite"),
        ({"a": [1, 2], "b": [1, np.inf]}, {"finite": True}, "non-finite"),
        ({"a": [1, -1]}, {"finite": "log(a)"}, "non-finite"),
        ({"a": []}, {"finite": "a"}, "nothing-checked"),
        ({"a": [1, -1e-17]}, {"bounded": {"a": [0, 1]}}, "within-bounds"),
        ({"a": [1e-19, -1e-21]}, {"bounded": {"a": {"min": 0}}}, "out-of-bounds"),
        ({"a": [1, -1e-3]}, {"bounded": {"a": {"min": 0, "atol": 1e-2}}}, "within-bounds"),
        ({"a": [1, 3], "b": [2, 2]}, {"bounded": {"a": {"max": "b"}}}, "out-of-bounds"),
        ({"a": [1, 7]}, {"bounded": {"a": [0, "2*pi"]}}, "out-of-bounds"),
        (
            {"a": [-1, 1], "t": [0, 1]},
            {"bounded": {"a": [0, 1]}, "where": "0 < t < 2"},
            "within-bounds",
        ),
        ({"a": [1], "t": [0]}, {"bounded": {"a": [0, 1]}, "where": "t > 0"}, "nothing-checked"),
        ({"a": [1, 1], "t": [1, np.nan]}, {"finite": "a", "where": "t > 0"}, "non-finite"),
        ({"a": [9, 1], "t": [-1, 1]}, {"finite": "a", "where": "sqrt(t) > 0"}, "non-finite"),
        ({"a": np.array([1, np.nan], object), "t": [0, 1]}, {"finite": "all"}, "non-finite"),
        ({"a": [1, 1, 2]}, {"monotone": {"a": "increasing"}}, "monotone"),
        ({"a": [1, 1, 2]}, {"monotone": {"a": "strictly increasing"}}, "not-monotone"),
        (
            {"a": 1 - T / 600},
            {"monotone": {"a": {"direction": "increasing", "atol": 1e-3}}},
            "not-monotone",
        ),
        ({"a": [2, np.nan, 1]}, {"monotone": {"a": "decreasing"}}, "non-finite"),
        ({"K": KINETIC, "U": POTENTIAL}, {"conserved": "K + U"}, "conserved"),
        ({"K": KINETIC, "U": POTENTIAL + 1e-7 * T}, {"conserved": "K + U"}, "not-conserved"),
        (
            {"K": 1e-30 * KINETIC, "U": 1.01e-30 * POTENTIAL},
            {"conserved": "K + U"},
            "not-conserved",
        ),
        (
            {"K": np.float32(KINETIC), "U": np.float32(POTENTIAL)},
            {"conserved": "K + U"},
            "conserved",
        ),
        (energies("%g"), {"conserved": "K + U"}, "conserved"),
        (energies("%g"), {"conserved": "K + U", "rtol": 1e-12}, "too-few-digits"),
        (energies("%.3e"), {"conserved": "K + U"}, "too-few-digits"),
        ({"m": [1.0, 1.0, 1.1]}, {"conserved": "m"}, "not-conserved"),
        ({"n": [1234567, 1234567, 1234566]}, {"conserved": "n"}, "not-conserved"),
        ({"m": [1.0, 2.0]}, {"conserved": "m"}, "not-conserved"),
        ({"m": [1.0, 1.0, 1.001]}, {"conserved": "m"}, "not-conserved"),
        ({"n": [1000000, 1000000, 999996]}, {"conserved": "n"}, "not-conserved"),
        ({"m": [500.08563, 500.08566, 500.0847]}, {"conserved": "m"}, "too-few-digits"),
        ({"m": [500.08563, 500.0847]}, {"conserved": "m", "rtol": 1e-6}, "not-conserved"),
        ({"p": NOISE, "t": T}, {"equals": {"p": 0}}, "no-scale"),
        ({"p": T, "t": T}, {"equals": {"p": 0}}, "differs-from-formula"),
        ({"p": HEIGHTS, "x": CENTRES}, {"normalised": {"p": {"over": "x"}}}, "normalised"),
        (
            {"p": 1.5 * HEIGHTS, "x": CENTRES},
            {"normalised": {"p": {"over": "x"}}},
            "not-normalised",
        ),
        ({"m": [1.0]}, {"conserved": "m"}, "nothing-checked"),
        ({"p": np.sin(T), "q": NOISE - np.sin(T)}, {"conserved": "p + q"}, "conserved"),
        ({"p": NOISE, "t": T}, {"conserved": "p"}, "no-scale"),
        ({"p": NOISE, "t": T}, {"conserved": {"p": {"scale": 1}}}, "conserved"),
        ({"p": NOISE, "t": T}, {"conserved": "p", "atol": "1e-15"}, "conserved"),
        ({"p": T / 10, "t": T}, {"conserved": "p"}, "not-conserved"),
        ({"p": [0.1] * 10}, {"normalised": "p"}, "normalised"),
        ({"p": [0.1] * 9}, {"normalized": "p"}, "not-normalised"),
        ({"p": GAUSSIAN, "x": X}, {"normalised": {"p": {"over": "x"}}}, "normalised"),
        ({"p": GAUSSIAN * 1.001, "x": X}, {"normalised": {"p": {"over": "x"}}}, "not-normalised"),
        ({"p": np.exp(-T), "x": T}, {"normalised": {"p": {"over": "x"}}}, "coarse-grid"),
        ({"y": np.sin(T), "t": T}, {"equals": {"y": "cos(t - pi/2)"}}, "matches-formula"),
        ({"y": printed(np.sin(T), "%.6f"), "t": T}, {"equals": {"y": "sin(t)"}}, "matches-formula"),
        ({"y": np.sin(1.001 * T), "t": T}, {"equals": {"y": "sin(t)"}}, "differs-from-formula"),
        (
            {"a b": [1, 2], "lambda": [2, 4]},
            {"equals": {"lambda": "k*`a b`"}, "parameters": {"k": 2}},
            "matches-formula",
        ),
    ],
)
def test_assertions(table, claims, reason):
    assert [result.reason for result in run_data_checks(table, **claims).results] == [reason]


def test_a_constant_ratio_is_named():
    (result,) = run_data_checks({"K": T**2, "v": T}, equals={"K": "v^2/2"}).results
    assert result.message.startswith("is 2 times v^2/2: too large by a factor of 2")


@pytest.mark.parametrize(
    "claims, words",
    [
        ({}, "nothing is asserted"),
        ({"conserve": "mass"}, "did you mean conserved"),
        ({"conserved": "mas"}, "did you mean mass"),
        ({"conserved": "2*pi"}, "uses no column"),
        ({"conserved": "mass + short"}, "differ in length"),
        ({"conserved": "mass", "rtol": -1}, "zero or more"),
        ({"conserved": "mass", "parameters": {"mass": 1}}, "rename the parameter"),
        ({"bounded": {"mass": [1, 0]}}, "swap them"),
        ({"bounded": {"mass": {"min": np.inf}}}, "no column inf"),
        ({"bounded": {"mass": {}}}, "min, max or both"),
        ({"finite": "all", "where": "mass"}, "comparison is needed"),
    ],
)
def test_a_faulty_assertion_is_refused(claims, words):
    with pytest.raises(InputError, match=words):
        run_data_checks({"mass": [1, 1], "short": [1]}, **claims)


def test_real_output():
    blast = shared("conformance/files/castro_grid_diag.out")
    report = run_data_checks(blast, conserved=["MASS", "GAS ENERGY", "XMOM", "KIN. ENERGY"])
    assert [result.verdict for result in report.results] == ["pass", "pass", "warn", "fail"]
    assert "castro_grid_diag.out:13" in report.results[3].message
    single = shared("conformance/files/gromacs_energy.xvg")
    assert run_data_checks(single, equals={"Total Energy": "Potential + `Kinetic En.`"}).passed
