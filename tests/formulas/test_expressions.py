import math
import random

import numpy as np
import pytest

from physverify import InputError
from physverify.formulas.compiled import Compiled
from physverify.formulas.equations import Scope, System, texts
from physverify.formulas.expressions import apply, derivative, ordered, symbol
from physverify.formulas.formula import evaluate, parse
from physverify.numerics import collocation
from physverify.numerics.factors import factor_in_words, plainest
from physverify.numerics.richardson import limit_and_doubt, limit_weights, observed_order

X, Y = symbol("x"), symbol("y")
ANYWHERE = [
    "sin",
    "cos",
    "tan",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "sech",
    "asinh",
    "exp",
    "expm1",
    "erf",
    "erfc",
    "cbrt",
    "abs",
]
BELOW_ONE = [
    "asin",
    "acos",
    "atanh",
    "sqrt",
    "log",
    "log1p",
    "log2",
    "log10",
    "cot",
    "csc",
    "sec",
    "coth",
    "csch",
]


def lowered(text, **fields):
    system = System({"equations": {"u": 0}, **fields}, ["x", "y"])
    return Scope(system, {"x": [X], "y": [Y]}).of(texts(text))


def random_formula(rng, depth):
    if not depth:
        return rng.choice(["x", "y", "x", "y", f"{rng.uniform(0.2, 2):.3f}", "pi"])
    a, b = random_formula(rng, depth - 1), random_formula(rng, rng.randrange(depth))
    return rng.choice(
        [
            f"({a} {rng.choice('+-*')} {b})",
            f"({a})/(2 + cos({b}))",
            f"(-{a})^{rng.choice([2, 3])}",
            f"(1.5 + sin({a}))^cos({b})",
            f"{rng.choice(ANYWHERE)}(sin({a}) + 0.1)",
            f"{rng.choice(BELOW_ONE)}(0.5 + 0.3*sin({a}))",
            f"{rng.choice(['min', 'max', 'hypot', 'atan2'])}({a}, 0.1 + {b})",
        ]
    )


@pytest.mark.parametrize("seed", range(4))
def test_values_and_derivatives_of_random_formulas(seed):
    rng = random.Random(seed)
    x, y = np.random.default_rng(seed).uniform(0.1, 0.9, (2, 9))
    for _ in range(60):
        text = random_formula(rng, 3)
        (root,) = lowered(text)
        value, slope = Compiled([X, Y], [root, derivative(root, X)])(x, y)
        plain = [evaluate(parse(text), {"x": x + step, "y": y}) for step in (0, 1e-6, -1e-6)]
        assert value == pytest.approx(plain[0] + 0 * x, rel=1e-10, abs=1e-12), text
        assert slope == pytest.approx((plain[1] - plain[2]) / 2e-6 + 0 * x, rel=1e-5, abs=1e-6), (
            text
        )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("diff(x^3*y^2, x, 2, y)", 12 * 0.3 * 0.7),
        ("diff(x^3*y^2, x, x)", 6 * 0.3 * 0.49),
        ("laplacian(x^3*y^2)", 6 * 0.3 * 0.49 + 2 * 0.027),
        ("diff(y*diff(x*y, y), y)", 0.3),
        ("diff(abs(x + 2j*y)^2, y)", 8 * 0.7),
        ("diff(arg(x + 1j*y), x)", -0.7 / 0.58),
        ("norm(a) + dot(a, b) + norm(cross(a, b))", 3 + 2 + math.sqrt(5)),
    ],
)
def test_calculus_and_vectors(text, expected):
    root = lowered(text, parameters={"a": [1, 2, 2], "b": [0, 0, 1]})
    assert Compiled([X, Y], root)(0.3, 0.7)[0] == pytest.approx(expected)


def test_cross_is_right_handed():
    product = lowered("cross(a, b)", parameters={"a": [1, 2, 3], "b": [4, 6, 5]})
    assert [part.value for part in product] == np.cross([1, 2, 3], [4, 6, 5]).tolist()


def test_a_high_derivative_stays_small_and_a_huge_one_is_refused():
    assert len(ordered(lowered("diff(exp(sin(x*y))/(2 + x), x, 4)"))) < 300
    with pytest.raises(InputError, match="operations"):
        lowered("diff(diff(exp(sin(x*y))/(2 + x), x, 6, y, 6), x, 6, y, 6)")


def test_only_equations_may_use_calculus_and_imaginary_numbers():
    for text in ("diff(x, x)", "2j"):
        with pytest.raises(InputError):
            parse(text)


def test_a_kept_grid_is_noticed_when_it_changes_in_place():
    program = Compiled([X, Y], lowered("sin(x)*y + cos(x)"), steady=1)
    x = np.linspace(0, 1, 5)
    for y in (1.0, 2.0, 3.0):
        result = program(x, y)[0]
        assert result == pytest.approx(np.sin(x) * y + np.cos(x))
        result[:] = 0
        x += y - 1


@pytest.mark.parametrize("seed", range(20))
def test_richardson_with_uneven_ratios(seed):
    rng = random.Random(seed)
    order, hs = rng.uniform(0.5, 6), np.cumprod([1 / rng.uniform(1.2, 3) for _ in range(4)])
    assert observed_order(hs[:3], 5 - 2 * hs[:3] ** order) == pytest.approx(order, rel=1e-7)
    series = 5 + hs**order * (2 - hs + 3 * hs**2)
    assert limit_weights(hs, order) @ series == pytest.approx(5)


def test_a_lost_order_is_not_taken_for_a_limit():
    hs = np.array([8, 4, 2, 1]) / 100
    limit, doubt = limit_and_doubt(hs, hs[:, None], 2)
    assert doubt > abs(limit[0]) / 2
    limit, doubt = limit_and_doubt(hs, 1e-3 + hs[:, None] ** 2, 2)
    assert limit[0] == pytest.approx(1e-3)
    assert doubt < 1e-15


def test_collocation_solves_short_problems_and_declines_long_ones():
    def solved(spans):
        return collocation.solve(lambda y: y * y, np.ones((2, 1)), np.array(spans), np.ones((2, 1)))

    assert solved([0.1, 0.2]).ravel() == pytest.approx([1 / 0.9, 1 / 0.8], rel=1e-13)
    assert solved([0.1, 0.95]) is None


@pytest.mark.parametrize(
    ("factor", "words"),
    [
        (1.1, "were 1.10 times too large"),
        (1.001, "were 1.001 times too large"),
        (0.9, "were 0.90 times as large as written"),
        (-1, "had the opposite sign"),
        (2, "were twice as large as written"),
        (-0.5, "had the opposite sign, and were half as large as written"),
        (1 / (2 * math.pi), "were 2 pi times too small (cycles and radians, or h and hbar)"),
        (1e6, "were 1e6 times too large (a power of ten)"),
        (0, "were left out"),
    ],
)
def test_a_factor_in_words(factor, words):
    assert factor_in_words(factor) == words


def test_a_factor_is_rounded_only_within_its_doubt():
    assert plainest(1.0999997, 1e-6) == 1.1
    assert plainest(6.28319, 1e-5) == 2 * math.pi
    assert plainest(9.8 / 9.81, 1e-9) == pytest.approx(9.8 / 9.81, abs=1e-9)
    assert plainest(1.0012, 0.01) == pytest.approx(1.0012, abs=3e-5)


def test_one_state_gives_what_an_array_of_them_does_outside_the_domain_too():
    t, y = symbol("t"), symbol("y")
    formulas = [apply(name, t * y) for name in ("sin", "cos", "exp", "log", "sqrt", "abs")]
    edges = [0.0, -1.0, 800.0, -800.0, 1e300, np.inf, np.nan]
    values = [*edges, *np.random.default_rng(0).normal(size=8)]
    for formula in [*formulas, y**t, t / y, -y - t]:
        program = Compiled([t, y], [formula])
        for time in values:
            singly = [program.at(time, np.array([state]))[0] for state in values]
            np.testing.assert_allclose(singly, program(time, np.array(values))[0], rtol=1e-14)
