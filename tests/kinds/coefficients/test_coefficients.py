import math
import random
import sys
from fractions import Fraction

import findiff
import numpy as np
import pytest
import tables
from numpy.polynomial.legendre import leggauss
from scipy.integrate import DOP853, RK23, RK45, fixed_quad, newton_cotes
from scipy.integrate._ivp.rk import rk_step
from scipy.optimize import fsolve
from skfem.quadrature import get_quadrature_tet, get_quadrature_tri

from physverify import InputError, run_quadrature_checks, run_stencil_checks, run_tableau_checks
from physverify.butcher import check_tableau, stability_function, tableau_order
from physverify.numerics.coefficients import coefficient, written
from physverify.numerics.trees import as_sum, trees
from physverify.stencils import check_stencil

RK4 = {
    "A": [[], [0.5], [0, 0.5], [0, 0, 1]],
    "b": [1 / 6, 1 / 3, 1 / 3, 1 / 6],
    "c": [0, 0.5, 0.5, 1],
}
FEHLBERG = {
    "A": [
        ["1/4"],
        ["3/32", "9/32"],
        ["1932/2197", "-7200/2197", "7296/2197"],
        ["439/216", -8, "3680/513", "-845/4104"],
        ["-8/27", 2, "-3544/2565", "1859/4104", "-11/40"],
    ],
    "b": ["16/135", 0, "6656/12825", "28561/56430", "-9/50", "2/55"],
}
FOURTH_ORDER_WEIGHTS = ["25/216", 0, "1408/2565", "2197/4104", "-1/5", 0]
GAMMA = 1 - 0.5**0.5
SDIRK = {"A": [[GAMMA, 0], [1 - GAMMA, GAMMA]], "b": [1 - GAMMA, GAMMA]}


def only(report):
    (result,) = report.results
    return result


def table(**keys):
    return only(run_tableau_checks(**keys))


def stencil(**keys):
    return only(run_stencil_checks(**keys))


def rule(**keys):
    return only(run_quadrature_checks(**keys))


def mend(result):
    assert result.status == "FAIL"
    return result.diagnosis[0]["name"], result.diagnosis[0]["text"]


def gauss(stages):
    x, w = leggauss(stages)
    c, k = (x + 1) / 2, np.arange(1, stages + 1)
    return {"A": (c[:, None] ** k / k) @ np.linalg.inv(c[:, None] ** (k - 1)), "b": w / 2, "c": c}


def rounded(keys, digits):
    s = len(keys["b"])
    square = [[*row, *[0] * (s - len(row))] for row in keys["A"]]
    return {
        key: np.round(np.array(value, float), digits)
        for key, value in {**keys, "A": square}.items()
    }


@pytest.fixture(scope="module")
def published():
    return tables.published()


def test_the_trees_are_counted_and_named_as_in_the_literature():
    counts = np.bincount([tree.order for tree in trees(10)])
    assert counts.tolist() == [0, 1, 1, 2, 4, 9, 20, 48, 115, 286, 719]
    named = {as_sum("b", i): tree.density for i, tree in enumerate(trees(4)) if tree.order == 4}
    assert named == {"sum(b*c^3)": 4, "sum(b*c*A(c))": 8, "sum(b*A(c^2))": 12, "sum(b*A(A(c)))": 24}


def test_every_published_table_gets_nodepy_s_order(published):
    for name, keys in published.items():
        assert tableau_order(keys["A"], keys["b"], max_order=10) == keys["order"], name
        assert table(**keys).status == "PASS", name
    assert len(published) > 50


def test_scipy_s_other_tables_hold_too():
    for method, order in ((RK23, 3), (RK45, 4)):
        keys = {"A": method.A, "b": method.B, "order": method.order, "dense": method.P.copy()}
        assert table(**keys, dense_order=order).status == "PASS"
        assert table(**keys, dense_order=order + 1).status == "FAIL"
        keys["dense"][2, 1] *= 1.01
        assert mend(table(**keys, dense_order=order))[0] == "dense[2][1]"
    keys = {"A": DOP853.A, "b": DOP853.B, "order": 8, "error": DOP853.E3}
    assert [table(**keys, embedded_order=p).status for p in (3, 4)] == ["PASS", "FAIL"]


def test_mistyped_entries_are_all_caught_and_nine_in_ten_named(published):
    trials = list(tables.trials(published, 200, seed=7))
    assert [trial for trial in trials if not trial.is_caught] == []
    assert sum(trial.named == trial.entry and trial.is_mended for trial in trials) >= 180


@pytest.mark.parametrize("as_floats", [False, True])
@pytest.mark.parametrize(
    ("row", "column", "typed", "right"),
    [(4, 2, "-3554/2565", "-3544/2565"), (3, 3, "-845/410", "-845/4104")],
)
def test_a_slip_in_a_fraction_is_mended_with_no_nodes_given(row, column, typed, right, as_floats):
    a = [list(each) for each in FEHLBERG["A"]]
    assert table(**FEHLBERG, order=5).evidence["exact"]
    a[row][column] = typed
    a = [[float(Fraction(x)) for x in each] for each in a] if as_floats else a
    assert mend(table(A=a, b=FEHLBERG["b"], order=5)) == (f"A[{row}][{column}]", right)


def test_fourth_order_weights_in_a_method_labelled_fifth():
    keys = {"A": FEHLBERG["A"], "order": 5, "embedded_order": 4}
    assert table(**keys, b=FEHLBERG["b"], embedded=FOURTH_ORDER_WEIGHTS).status == "PASS"
    result = table(**keys, b=FOURTH_ORDER_WEIGHTS, embedded=FEHLBERG["b"])
    assert result.message.startswith("the order is 4, not 5; the embedded weights have that order")
    assert result.diagnosis == []


def test_fractions_are_judged_exactly_unless_a_tolerance_is_written():
    a, b = [[0, 0], [1, 0]], [Fraction(1, 2), Fraction(1, 2) + Fraction(1, 10**25)]
    assert check_tableau(a, b, claimed=2).status == "FAIL"
    assert check_tableau(a, b, claimed=2, tol=1e-12).status == "PASS"
    assert check_tableau(a, [0.5, 0.5 + 1e-10], claimed=2).status == "PASS"
    assert check_tableau(a, [0.5, 0.5 + 1e-10], claimed=2, tol=1e-12).status == "FAIL"
    assert check_tableau(a, [0.5, 0.500001], claimed=2, label="Heun").message.startswith("Heun: ")
    assert mend(check_tableau(a, [0.5, 0.500001], claimed=2)) == ("b[1]", "1/2")


def test_a_rounded_table_is_never_red_and_its_slips_still_are(published):
    for name in ("NodePy RK44", "NodePy GL3", "NodePy SDIRK34", "NodePy RadauIIA3", "NodePy DP5"):
        keys, order = {key: published[name][key] for key in "Abc"}, published[name]["order"]
        statuses = [table(**rounded(keys, digits), order=order).status for digits in range(3, 13)]
        assert "FAIL" not in statuses and statuses[0] == "INCONCLUSIVE", name
        assert set(statuses[5:]) == {"PASS"}, name
        assert table(**rounded(keys, 7), order=order + 1).status == "FAIL", name
        slipped = rounded(keys, 8)
        slipped["A"][1, 0] = round(slipped["A"][1, 0] + 1e-5, 8)
        assert mend(table(**slipped, order=order))[0] == "A[1][0]", name
        single = {key: value.astype("float32") for key, value in rounded(keys, 15).items()}
        assert table(**single, order=order).verdict != "fail", name


def test_an_exact_short_decimal_excuses_nothing(published):
    keys = {key: np.array(published["NodePy Tsit5"][key], float) for key in "Ab"}
    assert keys["A"][1, 0] == 0.161
    assert table(**keys, order=6).status == "FAIL"
    keys["A"][4, 2] += 1e-5
    assert mend(table(**keys, order=5))[0] == "A[4][2]"


def test_a_value_mends_a_table_only_if_it_keeps_the_claimed_properties():
    claims = {"order": 2, "l_stable": True, "stiffly_accurate": True}
    right, wrong = 1 - 0.5**0.5, (3 + 3**0.5) / 6
    other = {"A": [[wrong, 0], [1 - wrong, wrong]], "b": [1 - wrong, wrong]}
    assert "would mend it" in table(**other, order=2).message
    assert not table(**other, **claims).diagnosis
    slip = table(A=[[0.5, 0], [1 - right, right]], b=[1 - right, right], **claims)
    assert slip.diagnosis[0]["expected"] == pytest.approx(right)


def test_order_ten_and_the_properties_of_implicit_methods():
    claims = {"a_stable": True, "l_stable": False, "symplectic": True, "stiffly_accurate": False}
    assert table(**gauss(5), order=10, stage_order=5, linear_order=10, **claims).status == "PASS"
    assert tableau_order(gauss(4)["A"], gauss(4)["b"], max_order=10) == 8
    for digits in (6, 9, 15):
        claims = {"order": 2, "l_stable": True, "stiffly_accurate": True}
        assert table(**rounded(SDIRK, digits), **claims).status == "PASS"
        assert table(**rounded(gauss(3), digits), order=6, a_stable=True).status == "PASS"


@pytest.mark.parametrize(
    ("keys", "claim", "words"),
    [
        (RK4, {"a_stable": True}, "it is not A-stable: |R(-3)| is 1.375"),
        (RK4, {"symplectic": True}, "it is not symplectic"),
        (RK4, {"stage_order": 2}, "the stage order is 1, not 2"),
        (RK4, {"linear_order": 5}, "the linear order is 4, not 5"),
        (RK4, {"stiffly_accurate": True}, "it is not stiffly accurate"),
        (gauss(2), {"l_stable": True}, "it is not L-stable: |R| tends to 1 for"),
        (SDIRK, {"a_stable": False}, "it is A-stable, and is claimed not to be"),
        ({"A": [[0.499]], "b": [1]}, {"a_stable": True, "tol": 1e-9}, "it is not A-stable"),
        ({"A": [[-1]], "b": [1]}, {"a_stable": True}, "it is not A-stable"),
    ],
)
def test_a_false_claim_is_named(keys, claim, words):
    result = table(**keys, order=1, **claim)
    assert result.status == "FAIL" and result.message.startswith(words)


def test_a_stability_agrees_with_nodepy_s_functions(published):
    z = np.concatenate([1j * np.logspace(-2, 5, 300), -np.logspace(-2, 5, 300)])
    for name, keys in published.items():
        if np.triu(np.array(keys["A"], float)).any():
            is_stable = np.abs(stability_function(keys["A"], keys["b"])(z)).max() < 1 + 1e-9
            assert table(A=keys["A"], b=keys["b"], order=1, a_stable=bool(is_stable)).ok, name
    assert stability_function(RK4["A"], RK4["b"])(1j) == pytest.approx(
        1 + 1j - 1 / 2 - 1j / 6 + 1 / 24
    )
    assert stability_function([[1]], [1])(1) == math.inf


def test_multistep_methods():
    adams = {"alpha": [0, 0, 0, -1, 1], "beta": ["-9/24", "37/24", "-59/24", "55/24", 0]}
    assert table(**adams, order=4, a_stable=False).status == "PASS"
    assert table(**adams, order=5).message.startswith("the order is 4, not 5")
    assert mend(
        table(alpha=adams["alpha"], beta=[-9 / 24, 37 / 24, -95 / 24, 55 / 24, 0], order=4)
    ) == ("beta[2]", "-59/24")
    assert table(alpha=[0.5, -2, 1.5], beta=[0, 0, 1], order=2, a_stable=True).status == "PASS"
    assert table(alpha=[-1, 1], beta=[0.5, 0.5], order=2, a_stable=True).status == "PASS"
    assert table(alpha=[-2, 9, -18, 11], beta=[0, 0, 0, 6], order=3, a_stable=True).status == "FAIL"
    assert table(alpha=[-1, 0, 1], beta=[0, 2, 0], order=2).status == "PASS"
    assert table(alpha=[-5, 4, 1], beta=[2, 4, 0], order=3).reason == "not-stable"
    assert "newest level first" in table(alpha=[1.5, -2, 0.5], beta=[1, 0, 0], order=2).message


STEPPER = """
def step(f, t, y, h):
    k1 = f(t, y)
    k2 = f(t + h/2, y + h/2*k1)
    k3 = f(t + h/2, y + h/2*k2)
    k4 = f(t + h, y + h*k3)
    return y + h/6*(k1 + 2*k2 + 2*k3 + k4)
"""


def stepper(*change):
    names = {}
    exec(STEPPER.replace(*change or ("", "")), names)
    return names["step"]


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("t + h/2, y + h/2*k2", "t + h, y + h/2*k2", "c[2] is 1, and 1/2 would mend it"),
        ("2*k3", "k3", "b[2] is 1/6, and 1/3 would mend it"),
        ("h/2*k2", "h/2*k1", "the order is 2, not 4"),
        ("h*k3", "k3", "A[3][2] is 1 with h = 1, and 4 with h = 1/4"),
        ("f(t + h,", "f(h,", "stage 4 is evaluated at 1/4, and not at 9/4"),
        ("y + h/2*k1", "h/2*k1", "stage 2 starts from 0 times y"),
    ],
)
def test_a_stepper_gives_up_its_table(right, wrong, words):
    assert table(stepper=stepper(), order=4).status == "PASS"
    result = table(stepper=stepper(right, wrong), order=4)
    assert result.status == "FAIL" and words in result.message


def test_steppers_of_other_forms():
    def scipys(f, t, y, h):
        return rk_step(f, t, y, f(t, y), h, RK45.A, RK45.B, RK45.C, np.empty((7, y.size)))

    def in_place(f, y, dt):
        y += dt * f(y + dt / 2 * f(y))

    def with_error(f, t, y, h):
        first = f(t, y)
        second = f(t + h, y + h * first)
        return y + h * (first + second) / 2, h * (second - first) / 2

    def iterated(f, t, y, h):
        new = y
        while np.abs(new - (new := y + h * f(t + h, new))).max() > 1e-12:
            pass
        return new

    assert table(stepper=scipys, order=5).status == "PASS"
    assert table(stepper=in_place, args=["f", "y", "h"], order=2).status == "PASS"
    assert table(stepper=with_error, order=2, embedded_order=1).status == "PASS"
    assert table(stepper=iterated, order=1).reason == "unreadable-method"
    assert (
        table(stepper=lambda f, t, y, h: y + h * np.tanh(f(t, y)), order=1).status == "INCONCLUSIVE"
    )


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"A": [[0]], "b": [0.5, 0.25, 0.25]}, "A needs that many rows"),
        ({"A": [[0]], "b": [math.nan]}, r"b\[0\] must be a finite real number"),
        ({"A": [["1/0"]], "b": [1]}, r"A\[0\]\[0\] must be a finite"),
        ({"A": [["__import__('os')"]], "b": [1]}, "not a function that we know"),
        ({"A": [[0]], "b": [1], "c": [0, 1, 2]}, "c has 3"),
        ({"A": [[0]], "b": [1], "embedded": [1]}, "together with"),
        ({"A": [[0]], "b": [1], "order": 11}, "from 0 to 10"),
        ({"A": [[0]], "b": range(1000)}, "may have 100 entries"),
        ({"b": [1]}, "give one of"),
        ({"alpha": [-1, 1], "beta": [1, 0], "symplectic": True}, "does not go with"),
    ],
)
def test_a_table_that_cannot_be_read(keys, words):
    with pytest.raises(InputError, match=words):
        table(**{"order": 1, **keys})


def test_fractions_come_back_from_their_floats():
    rng = random.Random(3)
    for _ in range(500):
        value = Fraction(rng.randint(-(10**5), 10**5), rng.randint(1, 10**5))
        assert coefficient(float(value)).value == coefficient(written(value)).value == value


def test_findiff_s_stencils_pass_and_a_changed_weight_is_named():
    for derivative in (1, 2, 3, 4):
        for order in (2, 4, 6, 8, 10):
            for scheme in findiff.coefficients(derivative, acc=order).values():
                offsets, weights = scheme["offsets"], scheme["coefficients"].copy()
                assert check_stencil(offsets, weights, derivative, claimed=order).status == "PASS"
                assert (
                    check_stencil(offsets, weights, derivative, claimed=order + 1).status == "FAIL"
                )
                weights[-1] *= 1.5
                assert (
                    mend(check_stencil(offsets, weights, derivative, claimed=order))[0]
                    == f"weights[{len(offsets) - 1}]"
                )


@pytest.mark.parametrize("unit", [1, 1e-9, 1e6])
def test_weights_on_uneven_offsets_have_the_order_of_their_number(unit):
    rng = np.random.default_rng(1)
    for points in range(3, 8):
        x = np.sort(rng.uniform(-2, 2, points))
        weights = np.linalg.solve(x ** np.arange(points)[:, None], 2 * np.eye(points)[2])
        results = [
            check_stencil(x * unit, weights / unit**2, 2, claimed=points - k) for k in (2, 1)
        ]
        assert [result.status for result in results] == ["PASS", "FAIL"]


def test_a_stencil_s_fault_is_named():
    keys = {"offsets": range(-2, 3), "weights": [1, -8, 0, 8, -1], "derivative": 1, "order": 4}
    assert stencil(**keys, divisor=12).evidence["exact"]
    assert mend(stencil(**keys, divisor=10)) == ("divisor", "12")
    assert stencil(**keys).message.startswith("it gives 12 times derivative 1")
    assert check_stencil([-1, 0, 1], [-0.5, 0, 0.5], 2).message.startswith(
        "it gives derivative 1, not 2"
    )
    assert check_stencil(
        range(-2, 3), [0.083333, -0.666667, 0, 0.666667, -0.083333], 1, claimed=4
    ).ok


def curvature(u, x, width):
    result = np.zeros_like(u)
    for i in range(len(x)):
        near = slice(start := min(max(i - 1, 0), len(x) - width), start + width)
        result[i] = 2 * np.polyfit(x[near] - x[i], u[near], width - 1)[-3]
    return result


def test_a_stencil_one_point_short_on_an_irregular_grid():
    keys = {"function": curvature, "derivative": 2, "order": 2}
    assert stencil(**keys, options={"width": 3}, boundary_order=1).status == "PASS"
    result = stencil(**keys, options={"width": 3}, grid="uneven", boundary_order=1)
    assert "the order is 1, not 2; 3 points placed like these can give no more" in result.message
    assert stencil(**keys, options={"width": 4}, grid="uneven").status == "PASS"


def test_the_weights_of_a_function_are_read_at_every_point():
    def short_loop(u, h):
        result = np.zeros_like(u)
        result[1:-2] = (u[2:-1] - u[:-3]) / (2 * h)
        return result

    def wrapped(u, h):
        return (np.roll(u, -1) - np.roll(u, 1)) / (2 * h)

    first = {"derivative": 1, "order": 2}
    assert stencil(function=np.gradient, options={"edge_order": 2}, grid="uneven", **first).ok
    assert "Only the edges fail" in stencil(function=np.gradient, **first).advice
    assert stencil(function=np.gradient, boundary_order=1, **first).ok
    assert "h^1" in stencil(function=np.gradient, args=["u"], **first).advice
    first["args"] = ["u", "h"]
    assert stencil(function=lambda u, h: np.diff(u) / h, **first).ok
    assert stencil(function=lambda u, h: (np.diff(u) / h).astype("float32"), **first).ok
    assert stencil(function=wrapped, periodic=True, **first).ok
    assert stencil(function=wrapped, **first).status == "FAIL"
    assert stencil(function=short_loop, **first).message.startswith("point 22 of 0 to 23 is left")
    assert stencil(function=lambda u, h: 0 * u, **first).status == "FAIL"
    matrix = {**first, "args": ["n", "h"], "derivative": 2}
    assert stencil(function=lambda n, h: np.diff(np.eye(n), 2, axis=0) / h**2, **matrix).ok


def minmod(u, h):
    left, right = np.diff(u)[:-1], np.diff(u)[1:]
    return np.sign(left) * np.minimum(abs(left), abs(right)) * (left * right > 0) / h


@pytest.mark.parametrize(
    ("function", "derivative", "status"),
    [
        (minmod, 1, "INCONCLUSIVE"),
        (lambda u, h: np.clip(np.diff(u) / h, -0.05, 0.05), 1, "INCONCLUSIVE"),
        (lambda u, h: np.diff([1, *u, 2], 2) / h**2, 2, "INCONCLUSIVE"),
        (lambda u, h: minmod(u, 1), 1, "FAIL"),
        (lambda u, h: abs(np.diff(u)) / h, 1, "FAIL"),
        (lambda u, h: u[2:] * u[:-2] / h**2, 2, "FAIL"),
    ],
)
def test_a_function_that_is_not_linear_must_still_give_the_derivative(function, derivative, status):
    result = stencil(function=function, args=["u", "h"], derivative=derivative, order=2)
    assert (result.status, "not linear" in result.message) == (status, True)


def test_rules_on_an_interval_have_exactly_their_degree():
    for n in (1, 2, 5, 30, 100):
        nodes, weights = leggauss(n)
        assert rule(nodes=nodes, weights=weights, degree=2 * n - 1).status == "PASS"
        assert rule(nodes=nodes, weights=weights, degree=2 * n).message.startswith(
            f"the degree is {2 * n - 1}, not"
        )
    for n in range(1, 9):
        keys = {"nodes": range(n + 1), "weights": newton_cotes(n, 1)[0], "domain": [0, n]}
        assert [rule(**keys, degree=d).status for d in (n | 1, (n | 1) + 1)] == ["PASS", "FAIL"]


def test_scikit_fem_s_rules_on_simplices_and_one_a_degree_short():
    for degree in range(2, 12):
        nodes, weights = get_quadrature_tri(degree)
        assert rule(nodes=nodes, weights=weights, domain="triangle", degree=degree).status == "PASS"
    nodes, weights = get_quadrature_tet(2)
    assert rule(nodes=nodes, weights=weights, domain="tetrahedron", degree=2).status == "PASS"
    assert rule(nodes=nodes, weights=weights, domain="tetrahedron", degree=3).status == "FAIL"
    keys = {"nodes": [[0.5, 0.5, 0], [0, 0.5, 0.5], [0.5, 0, 0.5]], "weights": ["1/3"] * 3}
    keys |= {"domain": "triangle", "vertices": [[1, 1], [4, 2], [2, 5]]}
    assert rule(**keys, normalised=True, degree=2).status == "PASS"
    assert rule(**keys, normalised=True, degree=3).message.startswith("the degree is 2, not 3")
    assert "normalised" in rule(**keys, degree=2).advice


def test_a_rule_s_slip_is_named_and_its_rounding_is_not():
    nodes, weights = (np.round(each, 7) for each in leggauss(4))
    assert rule(nodes=nodes, weights=weights, degree=7).status == "PASS"
    nodes[3] = 0.8611633
    assert mend(rule(nodes=nodes, weights=weights, degree=7))[0] == "nodes[3]"
    square = {"nodes": [[x, y] for x in ("-1/sqrt(3)", "1/sqrt(3)") for y in (0, 1, 2)]}
    square |= {"weights": ["1/3", "4/3", "1/3"] * 2, "domain": [[-1, 1], [0, 2]]}
    assert rule(**square, degree=3).status == "PASS"
    assert "its integral of x^4 is 4/9, and must be 4/5" in rule(**square, degree=4).message


def test_a_rule_or_an_integrator_is_called():
    def forgetful(f, a, b):
        return (b - a) / 2 * (f(-(3**-0.5)) + f(3**-0.5))

    assert rule(rule=leggauss, options={"deg": 3}, degree=5).status == "PASS"
    statuses = [rule(integrator=fixed_quad, options={"n": 3}, degree=d).status for d in (5, 6)]
    assert statuses == ["PASS", "FAIL"]
    assert rule(integrator=forgetful, degree=3).message.startswith("the degree is 0, not 3")


def test_a_table_in_a_module_is_checked_under_another_python_and_its_line_is_named(project):
    table = "class Heun:\n    A = [[0, 0], [1, 0]]\n    b = [1 / 2, 1 / 2]\n"
    entry = "{kind: tableau, name: Heun, A: 'methods:Heun.A', b: 'methods:Heun.b', order: 2}"
    project.write("verify_it.yaml", f"checks: [{entry}]")
    project.write("methods.py", table)
    python = project.write("python", f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    python.chmod(0o755)
    assert project.run("--python", python).statuses == ["PASS"]
    project.write("methods.py", table.replace("[1, 0]", "[2, 0]"))
    for flags in ([], ["--python", python]):
        (check,) = project.run(*flags).checks
        assert (check["status"], check["diagnosis"][0]["name"]) == ("FAIL", "A[1][0]")
        assert check["location"] == {"file": "methods.py", "line": 2}


def test_rounding_is_not_blamed_on_a_zero_or_on_one_of_many_equal_entries(published):
    for name, keys in (("NodePy Zonneveld43", "Abc"), ("NodePy SSP104", "Ab")):
        assert table(**rounded({key: published[name][key] for key in keys}, 7), order=4).ok


@pytest.mark.parametrize("column", [4, 5, 7])
def test_a_small_slip_is_blamed_on_the_entry_that_removes_it(column):
    a = DOP853.A.copy()
    a[8, column] += 1e-6
    assert mend(table(A=a, b=DOP853.B, order=8))[0] == f"A[8][{column}]"


def test_a_fixed_number_of_iterations_is_held_to_its_order_alone():
    def theta(f, t, y, h, share=1.0):
        new = y
        for _ in range(5):
            new = y + h * f(t + share * h, y + share * (new - y))
        return new

    assert table(stepper=theta, order=1).status == "PASS"
    assert table(stepper=theta, options={"share": 0.5}, order=2).status == "PASS"
    assert table(stepper=theta, order=1, a_stable=True).reason == "unreadable-method"
    assert table(stepper=theta, order=2).message.startswith("the order is 1, not 2")
    assert table(stepper=stepper(), order=4, a_stable=True).status == "FAIL"
    late = table(stepper=lambda f, t, y, h: y + h * f(t + h, y), order=1)
    assert late.reason == "stage-differs"


@pytest.mark.parametrize(
    ("start", "stop", "status"),
    [(1, 1, "PASS"), (3, 3, "PASS"), (8, 8, "INCONCLUSIVE"), (1, 3, "FAIL"), (9, 1, "FAIL")],
)
def test_points_that_a_loop_leaves_out(start, stop, status):
    def returning(u, h):
        return np.pad(np.diff(u, 2)[start - 1 : len(u) - stop - 1] / h**2, (start, stop))

    def in_place(u, h):
        u[start:-stop] = returning(u, h)[start:-stop]

    for function in (returning, in_place):
        assert stencil(function=function, args=["u", "h"], derivative=2, order=2).status == status


def test_compact_and_spectral_derivatives():
    def pade(u, h, alpha=0.25):
        neighbours = np.roll(np.eye(len(u)), 1, 0) + np.roll(np.eye(len(u)), -1, 0)
        differences = 0.75 * (np.roll(u, -1) - np.roll(u, 1)) / h
        return np.linalg.solve(np.eye(len(u)) + alpha * neighbours, differences)

    def closed(u, h):
        left = np.eye(len(u)) + (np.eye(len(u), k=1) + np.eye(len(u), k=-1)) / 4
        left[0, 1] = left[-1, -2] = 0
        right = np.gradient(u, h, edge_order=2)
        right[1:-1] *= 1.5
        return np.linalg.solve(left, right)

    def spectral(u, h, turn=2 * np.pi):
        return np.fft.ifft(1j * turn * np.fft.fftfreq(len(u), h) * np.fft.fft(u)).real

    def status(function, order=4, periodic=True, **keys):
        keys |= {"args": ["u", "h"], "derivative": 1, "periodic": periodic}
        return stencil(function=function, order=order, **keys).status

    assert status(pade) == status(spectral, 12) == "PASS"
    assert status(lambda u, h: pade(u, h).astype("float32")) == "PASS"
    assert status(pade, 5) == status(pade, options={"alpha": 0.2501}) == "FAIL"
    assert status(spectral, options={"turn": 1}) == status(spectral, periodic=False) == "FAIL"
    assert status(closed, periodic=False, boundary_order=2) == "INCONCLUSIVE"


def test_single_precision_in_a_list_and_huge_numbers_in_a_message():
    nodes, weights = (each.astype("float32").tolist() for each in leggauss(5))
    assert rule(nodes=nodes, weights=weights, degree=9).status == "PASS"
    assert rule(nodes=nodes, weights=weights, degree=10).status == "FAIL"
    nodes[0] += 1e-4
    assert mend(rule(nodes=nodes, weights=weights, degree=9))[0] == "nodes[0]"
    for n in (3, 8):
        keys = {"domain": [1e30, 2e30], "degree": 2 * n}
        x, w = leggauss(n)
        for form in (
            {"integrator": fixed_quad, "options": {"n": n}},
            {"nodes": (x + 3) * 5e29, "weights": w * 5e29},
        ):
            result = rule(**form, **keys)
            assert result.status == "FAIL" and len(result.message) < 160
            assert "nan" not in result.message


def trapezium(f, t, y, h):
    first = f(t, y)
    return y + h / 2 * (first + f(t + h, y + h * first))


def implicit(f, t, y, h, sign=1):
    return fsolve(lambda new: new - y - sign * h * f(t + h / 2, (y + new) / 2), y)


@pytest.mark.parametrize(
    "stepper",
    [
        implicit,
        lambda *step: np.maximum(trapezium(*step), 0).astype("float32"),
        lambda *step: trapezium(*step) / np.linalg.norm(trapezium(*step)),
        lambda *step: np.pad(trapezium(*step)[2:-2], 2),
    ],
    ids=["implicit", "clipped", "normalised", "ghost cells"],
)
def test_a_method_that_follows_no_table_is_a_warning(stepper):
    assert only(run_tableau_checks(stepper=stepper, order=2)).reason == "unreadable-method"


@pytest.mark.parametrize(
    ("stepper", "words"),
    [
        (lambda f, t, y, h: trapezium(f, t, y, h) - y, "about 0 y + 1 h f(y)"),
        (lambda f, t, y, h: None, "about 1 y + 0 h f(y)"),
        (lambda *step: implicit(*step, sign=-1), "about 1 y - 1 h f(y)"),
        (lambda f, t, y, h: y + h * abs(f(t, y)), "no method"),
        (lambda f, t, y, h: y + np.nan * f(t, y), "NaN"),
        (lambda *step: trapezium(*step).sum(), "for a state of 67 numbers"),
    ],
)
def test_a_stepper_that_is_no_method_fails(stepper, words):
    result = only(run_tableau_checks(stepper=stepper, order=1))
    assert (result.status, words in result.message) == ("FAIL", True), result.message


def test_a_pair_whose_two_methods_are_one_estimates_no_error():
    heun = {"A": [1], "b": [0.5, 0.5], "order": 2, "embedded_order": 1}
    assert only(run_tableau_checks(**heun, embedded=[1, 0])).ok
    for keys in ({"embedded": [0.5, 0.5]}, {"error": [0, 0]}):
        assert "always zero" in only(run_tableau_checks(**heun, **keys)).message


HUGE = 1.2345678901234567e19


@pytest.mark.parametrize(
    ("check", "keys"),
    [
        (run_tableau_checks, {"A": [[0.5], [0.5, 0]], "b": [0.3, HUGE, -HUGE]}),
        (run_tableau_checks, {"A": [[0.5], [0.5, 0]], "b": [0.3, 1e20, -1e20]}),
        (run_tableau_checks, {"alpha": [-1, 1], "beta": [HUGE, -HUGE]}),
        (run_stencil_checks, {"offsets": [-1, 0, 1], "weights": [HUGE, -2 * HUGE, HUGE]}),
        (run_stencil_checks, {"function": lambda u, x: HUGE * np.diff(u, 2)}),
    ],
)
def test_huge_entries_that_cancel_excuse_no_miss(check, keys):
    claims = {"derivative": 1} if check is run_stencil_checks else {}
    assert only(check(order=1, **claims, **keys)).status == "FAIL"


def by_fourier(u, h):
    return np.fft.ifft(2j * np.pi * np.fft.fftfreq(len(u), h) * np.fft.fft(u)).real


@pytest.mark.parametrize(
    ("function", "status"),
    [
        (by_fourier, "PASS"),
        (lambda u, h: by_fourier(u, h).astype("float32"), "PASS"),
        (lambda u, h: np.clip(by_fourier(u, h), -3, 3), "INCONCLUSIVE"),
        (lambda u, h: by_fourier(u, h) + u.mean(), "FAIL"),
        (lambda u, h: by_fourier(u, h) + HUGE * u.mean(), "FAIL"),
        (lambda u, h: by_fourier(u * u, h), "FAIL"),
    ],
)
def test_a_spectral_derivative_that_is_broken_beside_its_waves_fails(function, status):
    keys = {"args": ["u", "h"], "periodic": True, "derivative": 1, "order": 4}
    assert stencil(function=function, **keys).status == status


def second_derivative(u, h, last=(-1, 4, -5, 2)):
    first = np.dot([2, -5, 4, -1], u[:4])
    return np.array([first, *np.diff(u, 2), np.dot(last, u[-4:])]) / h**2


def test_an_end_that_is_unset_beside_one_with_a_closure_is_a_warning():
    keys = {"function": second_derivative, "args": ["u", "h"], "derivative": 2, "order": 2}
    assert stencil(**keys).ok
    unset = {**keys, "options": {"last": (0, 0, 0, 0)}}
    assert stencil(**unset).status == "INCONCLUSIVE"
    assert stencil(**unset, boundary_order=0).ok
    upwind = {"function": lambda u, h: np.append(0, np.diff(u) / h), "derivative": 1, "order": 1}
    assert stencil(**keys | upwind).ok


def test_weights_are_shown_in_units_of_the_spacing():
    keys = {"function": second_derivative, "args": ["u", "h"], "derivative": 2, "order": 2}
    message = stencil(**keys, options={"last": (-1, 4, -6, 2)}).message
    assert "offsets: -3, -2, -1, 0\nweights: -1, 4, -6, 2" in message
    assert "the weight of u[22] is -6, and -5 would mend it" in message


@pytest.mark.parametrize(
    ("run", "keys"),
    [
        (run_quadrature_checks, {"nodes": [0, 1e30], "weights": [1, 5e-324], "degree": 0}),
        (run_tableau_checks, {"alpha": ["1/6", 0, 5e-324], "beta": [0, 0.25, 0], "order": 1}),
        (
            run_stencil_checks,
            {"offsets": [-1e60, 1e60], "weights": [1, 1], "derivative": 8, "order": 12},
        ),
    ],
)
def test_entries_at_the_ends_of_a_floats_range_fail_as_any_others(run, keys):
    assert only(run(**keys)).reason == "conditions-broken"


def test_a_pole_beyond_a_floats_range_hides_no_other():
    result = table(A=[[0, -1e-310], [2, -1]], b=[1, 0], order=1, a_stable=True)
    assert result.reason == "property-differs"


def test_sizes_that_no_float_holds_are_refused():
    with pytest.raises(InputError, match="give them in units of the spacing"):
        run_stencil_checks(offsets=[0, 1e-200], weights=[1, 0], derivative=3, order=4)
    with pytest.raises(InputError, match="too small for a float"):
        run_quadrature_checks(nodes=[[0, 0]], weights=[1], degree=1, domain=[[0, 1e-200]] * 2)
    for a in (np.diag([9e99] * 4), np.diag([9e99] * 4, -1)):
        with pytest.raises(InputError, match="too large to work out its stability"):
            table(A=a, b=np.eye(len(a))[-1], order=1, a_stable=True)
    with pytest.raises(InputError, match=r"under 1e\+100 in size"):
        table(A=[[1e300]], b=[1], order=1)
