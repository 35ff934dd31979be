"""The checkers of principle cards, and how cards are loaded."""

import json
import math
import random
from decimal import Decimal

import card_cases
import jsonschema
import numpy as np
import pint
import pytest
import yaml
from helpers.projects import hypothesis, principle, shared

from physverify import (
    InputError,
    UnknownCardError,
    find_card,
    load_cards,
    parse_card,
    run_agreement_checks,
    run_convergence_check,
    run_formula_checks,
    run_series_checks,
    run_usce_checks,
)
from physverify.kinds.cards.schema import json_schema

UNITS = pint.UnitRegistry()


def test_the_outside_cases():
    assert card_cases.wrong_cases(shared("conformance/cards.json")) == ([], 50)


def envelope(value, bounds, key="x", **blocks):
    (result,) = run_usce_checks(
        {key: value}, principle(validationEnvelopes={key: bounds}, **blocks)
    ).results
    return result


@pytest.mark.parametrize(
    "value, bounds, reason",
    [
        (1, [0, 1], "within-bounds"),
        (np.int8(1), [0, 1], "within-bounds"),
        (np.array(0.5), [0, 1], "within-bounds"),
        (Decimal("0.5"), [0, 1], "within-bounds"),
        (1e300, {"min": 0}, "within-bounds"),
        (-1e-300, {"min": 0}, "out-of-bounds"),
        (-5, [0, 1e30], "out-of-bounds"),
        (2, {"max": 1}, "out-of-bounds"),
        (1 + 1e-12, [0, 1], "out-of-bounds"),
        (1 + 4e-16, [0, 1], "at-bound"),
        (-1e-17, [0, 1], "at-bound"),
        (np.float32(0.1), [0, 0.1], "at-bound"),
        (math.inf, {"min": 0}, "non-finite"),
        (math.nan, [0, 1], "non-finite"),
        (np.ma.masked, [0, 1], "non-finite"),
        (5, {"min": 0, "maxx": 1}, "invalid-check"),
        *[
            (5, {"min": 0, name: 1}, "invalid-check")
            for name in ("Maximum", "mx", "upper", "amx", "cap", "top")
        ],
        *[(5, {"max": 9, name: 6}, "invalid-check") for name in ("minimum", "mni", "low", "from")],
        (7, {"max": 9, "mid": 6, "bin": 2}, "within-bounds"),
        (5, {"max": 9, "mid": 6, "bin": 2}, "unread-bound"),
        (5, {"min": None, "max": 9, "mid": 6}, "within-bounds"),
        *[(5, {"min": 0, "safe": x}, "unread-bound") for x in (4, "4", "4 K", [0, 4], {"max": 4})],
        (3, {"min": 0, "safe": 4, "checked": True, "note": "see table 2"}, "within-bounds"),
        (5, {"range": [0, 1]}, "invalid-check"),
        (5, {"min": 0, "typical": 1, "updated": "2020-01-01", "max": None}, "within-bounds"),
        (5, {"min": "0", "max": "1e0"}, "out-of-bounds"),
        ("0.5", ["0", " 1 "], "within-bounds"),
        ("1.5D0", [0, 1], "out-of-bounds"),
        ("-Infinity", [0, 1], "non-finite"),
        (1, {"typical": 1}, "unusable-bound"),
        (1, {"min": 0, "max": "two"}, "invalid-check"),
        (-1, {"min": 0, "max": "two"}, "out-of-bounds"),
    ],
)
def test_envelopes(value, bounds, reason):
    assert envelope(value, bounds).reason == reason


@pytest.mark.parametrize(
    "value", [True, np.True_, "0,5", "half", 1j, [0.5], np.ones(1), None, 10**400], ids=range(9)
)
def test_what_is_no_real_number_is_refused(value):
    with pytest.raises(InputError, match="x"):
        envelope(value, [0, 1])


def test_a_miss_by_round_off_shows_its_digits():
    assert (
        "1.0000000000000004 is outside [0, 1] by 4.4e-16, which is round-off"
        in envelope(1 + 4e-16, [0, 1]).message
    )


def test_unchecked_keys_are_named_and_leave_the_severity_alone():
    card = principle(validationEnvelopes={"speed": [0, 1], "mass": [0, 1]})
    report = run_usce_checks({"mass": 0.5, "Speed": 9, "run": "a"}, card, require_checks=True)
    assert report.severity == "NONE"
    assert (
        "not given: speed; given but not on the card: Speed (did you mean speed?), run"
        in report.results[0].message
    )
    lenient, strict = (run_usce_checks({"Speed": 9}, card, require) for require in (False, True))
    assert (lenient.severity, lenient.passed, strict.severity, strict.passed) == (
        "LOW",
        True,
        "HIGH",
        False,
    )


@pytest.mark.parametrize(
    "value, key, bounds, reason",
    [
        ("511 keV", "x", {"min": 0.51, "max": 0.511, "unit": "MeV"}, "within-bounds"),
        (UNITS("511 keV"), "x", {"min": 8.1e-14, "max": 8.2e-14, "unit": "J"}, "within-bounds"),
        (
            {"value": 511, "unit": "eV"},
            "x",
            {"min": 0.51, "max": 0.52, "unit": "MeV"},
            "out-of-bounds",
        ),
        ("511 kg", "x", {"min": 0, "unit": "MeV"}, "wrong-dimension"),
        ("20 degC", "x", {"min": 293, "max": 294, "unit": "K"}, "within-bounds"),
        ("60 rpm", "x", {"min": 0.99, "max": 1.01, "unit": "Hz"}, "within-bounds"),
        ("1 Hz", "x", {"min": 6.2, "max": 6.3, "unit": "rad/s"}, "within-bounds"),
        ("1 Hz", "x", {"min": 0.99, "max": 1.01, "unit": "1/s"}, "within-bounds"),
        ("1 g cm-3", "x", {"min": 999, "max": 1001, "unit": "kg/m3"}, "within-bounds"),
        ("1235 km/h", "speed_m_per_s", [330, 350], "within-bounds"),
        ("-5 degC", "temperature_K", {"min": 0}, "within-bounds"),
        *[
            (f"2 {unit}", "x", {"min": 1.9, "max": 2.1, "unit": same}, "within-bounds")
            for unit, same in [
                ("W/m-K", "W/m/K"),
                ("J/kg K", "J/kg/K"),
                ("W/m2.K", "W/m**2/K"),
                ("W/m²·K", "W/m**2/K"),
                ("W/(m^2-K)", "W/m**2/K"),
                ("kN-m/s", "kW"),
                ("m3/kg-s2", "m**3/kg/s**2"),
                ("m/s*kg", "kg*m/s"),
                ("km/s Mpc-1", "km/s/Mpc"),
            ]
        ],
        ("4.2 kJ/kg-K", "heat_J_per_kg_K", [4100, 4300], "within-bounds"),
        ("30 %", "albedo", [0.29, 0.31], "within-bounds"),
        ("-200 GPa", "modulus", {"min": 0}, "out-of-bounds"),
    ],
)
def test_units(value, key, bounds, reason):
    assert envelope(value, bounds, key).reason == reason


@pytest.mark.parametrize(
    "value, key",
    [
        ("5 m", "x"),
        ("5 m", "temperature_K"),
        ("5 bananas", "x"),
        ("5 m**9**9**9", "x"),
        ("1,5 m", "x_m"),
    ],
)
def test_a_unit_that_cannot_be_used_is_refused(value, key):
    with pytest.raises(InputError):
        envelope(value, [1, 9], key)


@pytest.mark.parametrize(
    "factor, words",
    [
        (2, "too large by a factor of 2"),
        (1 / (2 * math.pi), "too small by a factor of 2 pi"),
        (1000, "too large by a factor of 1000"),
        (1.602e-19, "too small by a factor of 6.24e18 (eV and J)"),
        (-1, "the opposite sign"),
    ],
)
def test_a_telling_factor_is_named(factor, words):
    assert words in envelope(13.6 * factor, [13.5, 13.7]).message


def test_no_factor_is_named_where_one_would_fit_by_chance():
    assert all(
        "factor" not in envelope(v, b).message
        for v, b in [(1.07, [0, 1]), (12, [1, 10]), (17, [13.5, 13.7])]
    )


def agreement(values, **rule):
    outputs = {f"m{index}": {"x": value} for index, value in enumerate(values)}
    return run_agreement_checks(outputs, principle(crossMethodTolerances={"x": rule})).results[0]


@pytest.mark.parametrize(
    "values, rule, reason",
    [
        ([15.4, 14.9], {"absolute": 0.5}, "methods-agree"),
        ([0.1 + 0.2, 0.0], {"absolute": 0.3}, "methods-agree"),
        ([0, 0], {"relative": 1e-9}, "methods-agree"),
        ([1e308, 1.01e308], {"relative": 0.1}, "methods-agree"),
        (["1 eV", "1.6e-19 J"], {"relative": 0.01}, "methods-agree"),
        (["1 eV", "1 m"], {"relative": 0.01}, "wrong-dimension"),
        ([5, -5], {"relative": 0.1}, "methods-differ"),
        ([1e-20, 2e-20], {"relative": 0.1}, "methods-differ"),
        ([1, 2], {"relative": 0.1, "gating": False}, "not-gating"),
        ([1, math.nan], {"absolute": 1}, "non-finite"),
        ([math.inf, math.inf], {"absolute": 1}, "non-finite"),
    ],
)
def test_agreement_in_either_order(values, rule, reason):
    assert agreement(values, **rule).reason == agreement(values[::-1], **rule).reason == reason


def test_agreement_names_the_odd_method_and_needs_something_to_compare():
    assert (
        "m1 is the odd one out: too large by a factor of 2"
        in agreement([1, 2.003, 1.001], relative=0.01).message
    )
    card = principle(crossMethodTolerances={"x": {"relative": 0.1}})
    assert run_agreement_checks({"a": {"x": 1}, "b": {"y": 1}}, card).severity == "HIGH"
    with pytest.raises(InputError, match="two or more"):
        run_agreement_checks({"a": {"x": 1}}, card)


def series(y, op=">=", value=0, x=None, **keywords):
    condition = {"of": "y", "op": op, "value": value}
    condition |= {} if x is None else {"where": {"of": "x", "op": ">", "value": 0}}
    return run_series_checks({"y": y, "x": x}, principle(seriesConditions=[condition]), **keywords)


@pytest.mark.parametrize(
    "arguments, reason",
    [
        (([1, -1e-17],), "within-bounds"),
        (([1e-16, -1e-17],), "out-of-bounds"),
        (([1e20, -1],), "within-bounds"),
        (([1, -1e-9],), "out-of-bounds"),
        (([1.5, 0.5, -2, 1e20],), "out-of-bounds"),
        ((["1", "-2"], ">=", "0"), "out-of-bounds"),
        ((np.float32([1, -1e-7]),), "within-bounds"),
        (([1, -1e-17], ">"), "out-of-bounds"),
        (([1, 0], ">"), "out-of-bounds"),
        (([0.2, 1 + 2e-16], "<=", 1), "within-bounds"),
        (([1, math.nan],), "non-finite"),
        (([1, None],), "non-finite"),
        (([1, math.inf],), "non-finite"),
        (([1, -math.inf],), "non-finite"),
        (([math.inf, -50],), "out-of-bounds"),
        (([1, math.nan, -50],), "out-of-bounds"),
        (([math.nan, 1], ">=", 0, [-1, 1]), "within-bounds"),
        (([1e20, 1, -1], ">=", 0, [-1, 1, 2]), "out-of-bounds"),
        (([1, 1], ">=", 0, [math.nan, 1]), "non-finite"),
        (([1, 1], ">=", 0, [1]), "no-samples"),
        (([-1], ">=", 0, [-1]), "no-samples"),
        (([],), "no-samples"),
        ((UNITS.Quantity([1, -2], "1/eV"),), "out-of-bounds"),
    ],
)
def test_series(arguments, reason):
    assert series(*arguments).results[0].reason == reason


def test_series_agree_with_a_plain_loop():
    generator = random.Random(0)
    for _ in range(300):
        y, x = ([generator.randint(-2, 9) for _ in range(5)] for _ in range(2))
        op, bound = generator.choice(["<", "<=", ">", ">="]), generator.choice([-1, 0, 8])
        bad = [a for a, b in zip(y, x, strict=True) if b > 0 and not eval(f"{a}{op}{bound}")]
        (result,) = series(y, op, bound, x).results
        assert result.evidence.get("violations", 0) == len(bad)
        assert not bad or y[result.evidence["index"]] == (min if op[0] == ">" else max)(bad)


def test_series_options_and_refusals():
    assert "noise" in series([1, -1e-17]).results[0].message
    assert [series([], require_checks=r).severity for r in (False, True)] == ["LOW", "HIGH"]
    replaced = run_series_checks(
        {"g": [5]}, "density-of-states", [{"of": "g", "op": "<", "value": 1}]
    )
    assert replaced.severity == "HIGH"
    for samples in ([True, 2.0], ["one"], [1j], 3.0, [[1], [1, 2]], np.array([True])):
        with pytest.raises(InputError, match="y"):
            series(samples)


def study(errors, bounds=(1.8, 2.2), hs=None, **keywords):
    hs = hs or [0.2 / 2**level for level in range(len(errors))]
    card = principle(validationEnvelopes={"observedConvergenceOrder": bounds})
    return run_convergence_check(list(zip(hs, errors, strict=True)), card, **keywords)


def with_orders(*orders):
    return list(1e-5 * 2.0 ** -np.cumsum([0, *orders]))


def power_law(order, size=1.0, offset=0.0, levels=6):
    return [size * (0.2 / 2**level) ** order + offset for level in range(levels)]


@pytest.mark.parametrize(
    "errors, reason",
    [
        (power_law(2), "order-confirmed"),
        (power_law(2, 1e-20), "order-confirmed"),
        (power_law(2, 1e9), "order-confirmed"),
        (power_law(1), "order-too-low"),
        (power_law(1, 1e-20), "order-too-low"),
        ([8.9e-16, 4.4e-16, 2.2e-16], "order-unmeasured"),
        (with_orders(2, 2, 2, 2.3), "order-fitted"),
        (with_orders(2.4, 2.35, 2.3, 2.15, 2.15), "orders-spread"),
        (with_orders(2, 2, 2, 2, 2, 2, 2.22, 1.5, -0.3, -5.8), "levels-set-aside"),
        (power_law(3), "order-too-high"),
        (power_law(2, 1, 0.05), "error-plateau"),
        (power_law(2, 1e-5, 1e-7, 8), "error-plateau"),
        ([1e-2, 1e2, 1e7, 1e12], "error-grows"),
        ([1e-2, 2.5e-3, math.nan], "non-finite"),
        ([math.nan, *power_law(2)], "levels-set-aside"),
        ([0.05, *power_law(2)], "orders-spread"),
        ([3e-15, 2e-15, 4e-15], "order-unmeasured"),
        ([1e-2, -2.5e-3], "untestable"),
        ([], "unusable-steps"),
    ],
)
def test_convergence(errors, reason):
    assert study(errors).results[0].reason == reason


def test_a_round_off_tail_is_a_warning_that_names_the_levels_to_drop():
    hs = [10.0**-k for k in range(1, 9)]
    errors = [abs((math.sin(1 + h) - math.sin(1 - h)) / (2 * h) - math.cos(1)) for h in hs]
    report = study(errors, hs=hs, require_checks=True)
    (result,) = report.results
    assert (report.severity, result.reason) == ("LOW", "levels-set-aside")
    assert "h=1e-08" in result.advice and "per-level orders: 2.00, 2.00" in result.message
    assert study([0.0, 0.0], require_checks=True).severity == "HIGH"
    assert study(power_law(3), {"min": 1.8}).severity == "NONE"


PENDULUM = principle(
    formula={
        "expr": "2*pi*sqrt(l/g)",
        "symbols": {"l": {"L": 1}, "g": {"L": 1, "T": -2}},
        "relation": "period",
        "dims": {"T": 1},
        "constants": {"g": 9.80665},
        "ranges": {"l": [0.01, 100]},
    }
)


def period(length, g=9.80665):
    return math.tau * (length / g) ** 0.5


@pytest.mark.parametrize(
    "function, keywords, reason, words",
    [
        (period, {}, "matches-formula", "200 sampled inputs"),
        (lambda x: np.float32(period(x)), {}, "matches-formula", ""),
        (lambda x: UNITS.Quantity(period(x) * 1000, "ms"), {}, "matches-formula", ""),
        (lambda g, x: period(x, g), {"args": ["g", "l"]}, "matches-formula", ""),
        (lambda x: period(x, 9.81), {}, "rounded-constants", "value of g"),
        (lambda x: period(x, 9.81), {"rtol": 1e-3}, "matches-formula", ""),
        (lambda x: period(x) * x**2e-4, {}, "differs-from-formula", ""),
        (lambda x: period(x, 10), {}, "differs-from-formula", "0.990285 times"),
        (
            lambda x: period(x) / math.tau,
            {},
            "differs-from-formula",
            "too small by a factor of 2 pi",
        ),
        (lambda x: period(min(x, 50)), {}, "differs-from-formula", "of 200 sampled"),
        (lambda x: period(min(x, 50)), {"ranges": {"l": [1, 50]}}, "matches-formula", ""),
        (lambda x: math.nan, {}, "non-finite", "l = "),
        (lambda x: UNITS.Quantity(period(x), "m"), {}, "wrong-dimension", ""),
    ],
)
def test_a_function_against_a_formula(function, keywords, reason, words):
    (result,) = run_formula_checks(function, PENDULUM, **keywords).results
    assert result.reason == reason and words in result.message


def test_the_order_of_a_function_s_arguments_is_not_guessed():
    with pytest.raises(InputError, match="under args"):
        run_formula_checks(lambda p, q, r: 1.0, "kepler-third-law")


def test_a_card_may_be_an_object_a_dict_an_id_or_a_path(tmp_path):
    card = find_card("density-of-states")
    (tmp_path / "c.yaml").write_text(yaml.safe_dump(card.data))
    for form in (card, card.data, card.id, tmp_path / "c.yaml", str(tmp_path / "c.yaml")):
        assert run_series_checks({"g": [1, -1]}, form).severity == "HIGH"
    for wrong in (None, 3, hypothesis(), tmp_path / "none.json"):
        with pytest.raises(InputError):
            run_series_checks({"g": [1]}, wrong)


def test_an_unknown_id_lists_the_valid_ones_nearest_first():
    with pytest.raises(UnknownCardError) as caught:
        find_card("Density-of-state")
    assert caught.value.valid_ids[0] == "density-of-states"
    assert sorted(caught.value.valid_ids) == [card.id for card in load_cards()]


def test_own_cards_win_whatever_their_files_are_called(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep/other.json").write_text(json.dumps(principle(id="joint-dos")))
    assert find_card("joint-dos", [tmp_path]).name == "Own"
    (tmp_path / "twin.json").write_text(json.dumps(principle(id="joint-dos")))
    with pytest.raises(InputError, match="is also that of"):
        find_card("joint-dos", [tmp_path])


OTHER_KINDS = [
    {
        "kind": "unidentified",
        "id": "none",
        "version": "0.0.0",
        "name": "None",
        "reason": "No match.",
    },
    {
        "kind": "ops",
        "id": "job",
        "version": "1.0.0",
        "name": "Job",
        "description": "",
        "validation": [],
        "parameters": [{"key": "n", "label": "Nodes", "defaultValue": "1", "required": True}],
        "references": [],
        "metadata": {"authors": [{"name": "a group", "role": "curator"}], "tier": "gold"},
    },
]
MALFORMED = [
    (principle(id="Own"), "id must be"),
    (principle(kind="law"), "kind must be"),
    (principle(version=1.0), "version must be"),
    (principle(validationEnvelope={}), "did you mean validationEnvelopes"),
    (principle(validationEnvelopes={"x": [0]}), r"validationEnvelopes.x must be \[min, max\]"),
    (principle(validationEnvelopes={"x": [0, True]}), r"x\[1\] must be a number"),
    (principle(crossMethodTolerances={"x": {"relative": 0}}), "above zero"),
    (
        principle(seriesConditions=[{"of": "x", "op": "=>", "value": 0}]),
        r"seriesConditions\[0\].op",
    ),
    (principle(seriesConditions=[{"of": "x", "op": ">"}]), r"\[0\].value is missing"),
]
CONTRADICTORY = [
    (principle(validationEnvelopes={"x": [1, 0]}), "above its max"),
    (principle(validationEnvelopes={"x": {"min": 1, "max": 0}}), "above its max"),
    (principle(validationEnvelopes={"x": [math.nan, 0]}), "must be a number"),
    (principle(crossMethodTolerances={"x": {"relative": 1, "absolute": 1}}), "exactly one"),
]


@pytest.mark.parametrize("data, words", MALFORMED + CONTRADICTORY)
def test_a_malformed_card_is_refused_with_its_field(data, words):
    with pytest.raises(InputError, match=words):
        parse_card(data)


def test_the_published_schema_is_the_one_that_we_enforce():
    published = json_schema()
    jsonschema.Draft7Validator.check_schema(published)
    validator = jsonschema.Draft7Validator(published)
    for card in [*load_cards(), *map(parse_card, OTHER_KINDS)]:
        validator.validate(card.data)
    assert not any(validator.is_valid(data) for data, _ in MALFORMED)


def test_a_refinement_may_be_rows_with_counts_and_takes_its_scale_beside_it(project):
    rows = [{"n": n, "error": 1e-18 / n**2, "seconds": 1} for n in (20, 40, 80)]
    project.write("rows.json", json.dumps(rows))
    project.write("nested.json", json.dumps({"study": rows}))
    entry = (
        "  - {{name: {0}, kind: card, card: second-order-convergence, refinement: {1}}}\n".format
    )
    entries = (entry(x, f"{{file: {x}.json}}, scale: 1e-18") for x in ("rows", "nested"))
    project.write("verify_it.yaml", "checks:\n" + "".join(entries))
    assert project.run().statuses == ["PASS", "PASS"]
    project.edit("verify_it.yaml", "}, scale: 1e-18", ", scale: 1e-18}")
    assert "write scale beside refinement" in project.run().out
