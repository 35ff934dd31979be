"""Vector calculus in each geometry, against sympy working in Cartesian coordinates."""

import random

import numpy as np
import pytest
import sympy

from physverify.checks import BadField
from physverify.formulas.compiled import Compiled
from physverify.formulas.equations import Scope, System, texts
from physverify.formulas.expressions import symbol, symbols_in
from physverify.formulas.geometry import volume_weight
from physverify.formulas.terms import TERM, suspects
from physverify.inputs.equation_units import check_units

pytestmark = pytest.mark.slow

Q = sympy.symbols("q0:3", positive=True)
POSITIONS = {
    "cartesian": Q,
    "cylindrical": (Q[0] * sympy.cos(Q[1]), Q[0] * sympy.sin(Q[1]), Q[2]),
    "spherical": (
        Q[0] * sympy.sin(Q[1]) * sympy.cos(Q[2]),
        Q[0] * sympy.sin(Q[1]) * sympy.sin(Q[2]),
        Q[0] * sympy.cos(Q[1]),
    ),
}
POSITIONS["axisymmetric"] = POSITIONS["cylindrical"]
# The geometry, the direction of each axis, and the directions of a vector's components.
LAYOUTS = [
    ("cartesian", {"x": 0}, [0]),
    ("cartesian", {"x": 0}, [0, 1, 2]),
    ("cartesian", {"z": 2, "x": 0}, [0, 2]),
    ("cartesian", {"x": 0, "y": 1, "z": 2}, [0, 1, 2]),
    ("cylindrical", {"x": 0}, [0]),
    ("cylindrical", {"r": 0}, [0, 1]),
    ("cylindrical", {"x": 0, "y": 1}, [0, 1]),
    ("cylindrical", {"r": 0, "z": 2}, [0, 2]),
    ("cylindrical", {"r": 0, "z": 2}, [0, 1, 2]),
    ("cylindrical", {"z": 2, "phi": 1, "r": 0}, [0, 1, 2]),
    ("axisymmetric", {"x": 0, "y": 2}, [0, 2]),
    ("spherical", {"r": 0}, [0]),
    ("spherical", {"r": 0, "theta": 1}, [0, 1]),
    ("spherical", {"x": 0, "y": 1}, [0, 1, 2]),
    ("spherical", {"r": 0, "theta": 1, "phi": 2}, [0, 1, 2]),
]


def scope_of(axes, geometry="cartesian", kind=Scope, **definitions):
    fields = {"equations": {"f": 0}, "definitions": definitions, "geometry": geometry}
    return kind(System(fields, axes), {name: [symbol(name)] for name in [*axes, "f"]})


def values(scope, text, point):
    return Compiled([symbol(name) for name in scope.system.axes], scope.of(texts(text)))(*point)


def random_field(rng, axes):
    a, b, c = (rng.choice(list(axes)) for _ in range(3))
    wave = " + ".join(f"{rng.uniform(0.3, 1.5):.2f}*{name}" for name in axes)
    return f"{rng.uniform(0.5, 2):.2f}*{a}*{b} + sin({wave})*{c}"


@pytest.mark.parametrize(("geometry", "axes", "directions"), LAYOUTS)
def test_operators_agree_with_cartesian_ones(geometry, axes, directions):
    rng = random.Random(f"{geometry} {axes} {directions}")
    p, U, M = (
        random_field(rng, axes),
        *([random_field(rng, axes) for _ in directions] for _ in "UM"),
    )
    scope = scope_of(list(axes), geometry, p=p, U=U, M=M)

    jacobian = sympy.Matrix(POSITIONS[geometry]).jacobian(Q)
    lengths = [sympy.sqrt(sympy.trigsimp(jacobian[:, k].dot(jacobian[:, k]))) for k in range(3)]
    basis = jacobian * sympy.diag(*(1 / h for h in lengths))
    names = {name: Q[k] for name, k in axes.items()}

    def cartesian(parts):
        parts = dict(zip(directions, parts, strict=True))
        return basis * sympy.Matrix([sympy.sympify(parts.get(k, "0"), names) for k in range(3)])

    def d(f, i):
        return sum(basis[i, k] * f.diff(Q[k]) / lengths[k] for k in range(3))

    def div(tensor):
        return sympy.Matrix([sum(d(x, i) for i, x in enumerate(c)) for c in tensor.T.tolist()])

    def grad(vector):
        return sympy.Matrix(3, len(vector), lambda i, k: d(vector[k], i))

    def curl(g):
        return sympy.Matrix([g[1, 2] - g[2, 1], g[2, 0] - g[0, 2], g[0, 1] - g[1, 0]])

    u, m, s = cartesian(U), cartesian(M), sympy.Matrix([sympy.sympify(p, names)])
    g = grad(u)
    scalars = {
        "div(U)": div(u)[0],
        "laplacian(p)": div(grad(s))[0],
        "dot(M, grad(p))": m.dot(grad(s)),
        "norm(grad(U))^2": sum(x**2 for x in g),
        "dot(M, dot(dot(grad(U), outer(U, M)), U))": (m.T * g * u * m.T * u)[0],
    }
    vectors = {
        "dot(M, grad(U))": g.T * m,
        "dot(grad(U), M)": g * m,
        "laplacian(U)": div(g),
        "div(outer(M, U) + p*identity)": div(m * u.T + s[0] * sympy.eye(3)),
        "div(p*transpose(grad(U)))": div(s[0] * g.T),
        "cross(M, curl(U))": m.cross(curl(g)),
        "curl(cross(M, U))": curl(grad(m.cross(u))),
    }
    point = [rng.uniform(0.4, 1.4) for _ in range(3)]
    at, ours = dict(zip(Q, point, strict=True)), [point[k] for k in axes.values()]
    for text, exact in scalars.items():
        assert values(scope, text, ours) == pytest.approx([float(exact.xreplace(at))]), text
    for text, exact in vectors.items():
        expected = np.array(basis.xreplace(at).T * exact.xreplace(at), float).ravel()
        found = scope.algebra.in_space(scope.of(texts(text))).full
        found = Compiled([symbol(name) for name in axes], found)(*ours)
        assert found == pytest.approx(expected, abs=1e-10), text


@pytest.mark.parametrize(("geometry", "axes", "directions"), LAYOUTS)
def test_the_volume_weight_makes_a_divergence_a_plain_derivative(geometry, axes, directions):
    """The weight times each factor in front of a derivative must not vary along its axis."""

    class Marked(Scope):
        def partial(self, operand, axis):
            return symbol(f"d {axis}")

    scope = scope_of(list(axes), geometry, Marked, U=["f"] * len(directions))
    weight = volume_weight({"geometry": geometry}, list(axes))
    (root,) = scope.of(texts(f"({weight})*div(U)"))
    marks = [symbol(f"d {name}") for name in axes]
    assert symbols_in(root) <= {*marks, *map(symbol, axes)}
    program, unit = Compiled([*map(symbol, axes), *marks], [root]), np.eye(len(axes))
    for step in unit:
        assert program(*(0.5 + 0.4 * step), *step) == pytest.approx(program(*0.5 + 0 * step, *step))


@pytest.mark.parametrize(
    ("geometry", "axes", "weight"),
    [
        ("cartesian", ["x"], "1"),
        ("cylindrical", ["r", "z"], "2*pi*r"),
        ("cylindrical", ["x", "y"], "x"),
        ("axisymmetric", ["x", "y"], "2*pi*x"),
        ("spherical", ["y"], "4*pi*y^2"),
        ("spherical", ["r", "theta"], "2*pi*r^2*sin(theta)"),
    ],
)
def test_volume_weights(geometry, axes, weight):
    assert volume_weight({"geometry": geometry}, axes) == weight


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("curl(U)", [3 * 0.09 - 0.3]),
        ("curl(x*y^2)", [2 * 0.21, -0.49]),
        ("dot(K, grad(x*y))", [0.7 + 0.6, 2.1 + 1.2]),
        ("where(x < y, x, y) + where(0 < y <= x, 10, 0)", [0.3]),
        ("where(x >= 0.3 and y != 1, 1, 2) + where(x > 0.3, 10, 0) + where(x == 0.3, 5, 0)", [6]),
        ("diff(where(x > 1, sqrt(x - 1), x^2), x)", [0.6]),
        ("where(x < y, grad(x*y), 0)", [0.7, 0.3]),
    ],
)
def test_forms_in_a_plane(text, expected):
    scope = scope_of(["x", "y"], K=[[1, 2], [3, 4]], U=["x*y", "x^3"])
    assert values(scope, text, (0.3, 0.7)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("div(outer(U, U) + x)", "write p\\*identity"),
        ("grad(x) + y", "a scalar cannot be added to a vector"),
        ("U*grad(U)", "say which product"),
        ("x/grad(y)", "only a scalar can divide"),
        ("div(x)", "a vector is needed here.*this is a scalar"),
        ("grad(grad(U))", "only a scalar or a vector"),
        ("transpose(U)", "a tensor is needed"),
        ("grad(U)^2", "no meaning for a tensor"),
        ("where(U > 0, 1, 2)", "compares scalars"),
        ("x*I", "for the unit tensor identity"),
    ],
)
def test_a_misfit_is_pointed_at(text, words):
    with pytest.raises(BadField, match=words) as caught:
        scope_of(["x", "y"], U=["x", "y"]).of(texts(text, "equations", "f"))
    assert str(caught.value).count("\n") == 2 and str(caught.value).endswith("^")


@pytest.mark.parametrize(
    ("geometry", "axes", "words"),
    [
        ("polar", ["r"], "must be one of"),
        ("cylindrical", ["theta", "z"], "must be the radius"),
        ("axisymmetric", ["x", "y", "z"], "its axes are r, z"),
    ],
)
def test_a_geometry_must_fit_the_axes(geometry, axes, words):
    with pytest.raises(BadField, match=words):
        scope_of(axes, geometry)


FLOW = {
    "definitions": {"U": ["u", "v", "w"]},
    "parameters": {"nu": 0.1},
    "equations": {"c": "-div(c*U)", "U": "-grad(c) + nu*laplacian(U)"},
}


def test_a_vector_s_equation_is_that_of_its_components():
    system = System(FLOW, ["x", "t"])
    assert system.unknowns == ["c", "u", "v", "w"]
    x = symbol("x")
    given = {"x": [x], "t": [symbol("t")], "c": [x * x]} | {k: [x**3] for k in "uvw"}
    slopes = Compiled([x], system.slopes(given))(1.0)
    assert slopes == pytest.approx([-5, -1.4, 0.6, 0.6])
    first = [str(each) for each in suspects(system) if each.rank == TERM]
    assert first[1:] == [f"`{x}` in the equation for `U`" for x in ("-grad(c)", "nu*laplacian(U)")]
    assert not any(each.name == "U" for each in suspects(system))


def test_a_short_vector_is_filled_up_and_a_long_one_refused():
    given = {name: [symbol("x")] for name in "xtuvw"}
    system = System({**FLOW, "equations": {"U": "grad(u)"}}, ["x", "t"], ["u", "v", "w"])
    assert len(Scope(system, given).of(system.equations["U"])) == 3
    fields = {"definitions": {"U": ["u"], "B": ["u", "u", "u"]}, "equations": {"U": "curl(B)"}}
    with pytest.raises(BadField, match="it has 3 components, and U has 1"):
        System(fields, ["x", "t"]).slopes(given)


def test_only_a_list_of_unknowns_may_have_an_equation():
    with pytest.raises(BadField, match="list a vector's unknowns"):
        System({"definitions": {"m": "2*u"}, "equations": {"m": 0}}, ["x", "t"])


def test_units_of_vector_equations():
    fields = {**FLOW, "geometry": "cylindrical"}
    units = {"U": "m/s", "c": "m^2/s^2", "r": "m", "nu": "m^2/s"}
    check_units(System(fields, ["theta", "r", "t"]), units)
    with pytest.raises(BadField, match="cannot be added"):
        check_units(System(fields, ["theta", "r", "t"]), {**units, "nu": "m/s"})
    flux = "-div(outer(U, U) + where(c > 0, c, 0)*identity)"
    check_units(System({**FLOW, "equations": {"c": 0, "U": flux}}, ["r", "t"]), units)
