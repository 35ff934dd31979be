"""A weak form has the value of the equation that it came from."""

import random
from functools import reduce

import numpy as np
import pytest

from physverify.formulas.compiled import Compiled
from physverify.formulas.equations import Scope, System, texts
from physverify.formulas.expressions import derivative, substituted, symbol, total
from physverify.formulas.terms import suspects
from physverify.formulas.weak_form import WeakForms

X, Y = symbol("x"), symbol("y")
FIELDS = {"u": "2 + sin(x + 2*y)", "v": "3 + x*cos(y)"}
SHAPES = ("{} + {}", "({}) - ({})", "({})*({})", "({})/(4 + ({})^2)", "diff({}, x)*({})")
SHAPES += (
    "diff(({})*({}), y)",
    "sqrt(2*u)*({}) + {}",
    "exp(({})/99) + {}",
    "x*diff({}, x, y) + {}",
)


def formula(rng, depth):
    if not depth:
        return rng.choice(["u", "v", "x", "y", "k", "2", "u/v", "u^2", "(k*v)^-1.5", "sin(x)"])
    return rng.choice(SHAPES).format(formula(rng, depth - 1), formula(rng, depth - 1))


def strong(forms, root, fields):
    """Put the fields into an expression, and work its slopes out exactly."""
    for slope in forms.slopes_in(root):
        operand, axis = forms.slopes[slope]
        root = substituted(root, slope, derivative(strong(forms, operand, fields), symbol(axis)))
    return reduce(lambda each, name: substituted(each, symbol(name), fields[name]), fields, root)


@pytest.mark.parametrize("seed", range(40))
def test_a_random_formula_keeps_its_value_with_any_factor(seed):
    rng = random.Random(seed)
    entry = {"constraints": {"c": formula(rng, rng.randint(1, 3))}, "parameters": {"k": 0.7}}
    system = System(entry, ["x", "y", "t"], ["u", "v"])
    places = {"x": [X], "y": [Y]}
    fields = {name: Scope(system, places).of(texts(text))[0] for name, text in FIELDS.items()}
    forms, scaling = WeakForms(system), rng.choice(suspects(system)).times(1.3)
    (form,) = forms.residuals(scaling)["c"]
    found = total(strong(forms, forms.expression(k), fields) * size for k, size in form.items())
    given = places | {name: [value] for name, value in fields.items()}
    (wanted,) = Scope(system, given, scaling).of(system.constraints["c"])
    ours, theirs = Compiled([X, Y], [found, wanted])(*np.random.default_rng(0).random((2, 5)))
    assert ours == pytest.approx(theirs, rel=1e-8, abs=1e-8)


def test_a_known_coefficient_moves_inside_so_that_no_slope_is_taken_of_the_output():
    entry = {"equations": {"u": "laplacian(u) + sin(r)*diff(u^2, r)"}, "geometry": "spherical"}
    forms = WeakForms(System(entry, ["r", "t"], ["u"]))
    (form,) = forms.residuals()["u"]
    assert len(form) > 4
    assert not any(forms.slopes_in(forms.expression(k._replace(orders=()))) for k in form)
