"""The formula grammar, dimensions, and the JSON and YAML readers."""

import json
import math
import random

import numpy as np
import pytest
import yaml

from physverify import InputError
from physverify.formulas import dimensions
from physverify.formulas.evaluation import with_error
from physverify.formulas.formula import FUNCTIONS, evaluate, parse
from physverify.formulas.symbolic import _Algebra
from physverify.inputs import documents


def random_formula(generator, depth):
    if not depth:
        return generator.choice(["x", "y", "2.0", "0.7", "1.5e0"])
    a, b = (random_formula(generator, generator.randrange(depth)) for _ in range(2))
    forms = [
        "{} + {}",
        "{} - {}",
        "{} * {}",
        "{} / {}",
        "-{}",
        "({})",
        "sin({})",
        "{} ** 2.0",
        "y ** -{}",
    ]
    return generator.choice(forms).format(a, b)


def test_precedence_is_python_s():
    generator, compared = random.Random(1), 0
    for _ in range(500):
        text = random_formula(generator, 5)
        try:
            expected = eval(text, {"x": 0.3, "y": 1.7, "sin": math.sin})
        except (ArithmeticError, TypeError):
            continue
        if isinstance(expected, float):
            assert evaluate(parse(text), {"x": 0.3, "y": 1.7}) == pytest.approx(expected, 1e-6)
            compared += 1
    assert compared > 400


@pytest.mark.parametrize("name", FUNCTIONS)
def test_numpy_and_sympy_mean_the_same_by_each_function(name):
    x = "1.6" if name in ("acosh", "acoth") else "0.6"
    text = f"{name}({x})" if FUNCTIONS[name][0] == 1 else f"{name}(3, {x})"
    exact = _Algebra({"declared": []}, positive=False).read(text)
    assert evaluate(parse(text), {}) == pytest.approx(float(exact), rel=1e-12)


@pytest.mark.parametrize(
    "text, words",
    [
        ("2x", "operator is missing"),
        ("a +", "ends too soon"),
        ("(a", "ends too soon"),
        ("sqr(x)", "did you mean sqrt"),
        ("len('abc')", "not a function"),
        ("__import__('os')", "not a function"),
        ("a.b", "cannot stand here"),
        ("sin(a, b)", "takes 1 argument"),
        ("(" * 100 + "a" + ")" * 100, "nested"),
        ("-" * 5000 + "a", "nested"),
        ("a+" * 20_000, "20,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_no_formula_is_refused(text, words):
    with pytest.raises(InputError, match=words):
        parse(text)


def test_any_text_parses_or_is_refused():
    generator, parsed = random.Random(2), 0
    for _ in range(3000):
        text = "".join(
            generator.choices([*"x1.e+-*/^(),<`'_ ", "sin", "²"], k=generator.randrange(7))
        )
        try:
            formula = parse(text)
        except InputError:
            continue
        assert np.ndim(evaluate(formula, dict.fromkeys(formula.names, 2.0))) == 0
        parsed += 1
    assert parsed > 50


def test_names_that_other_languages_reserve_are_ordinary():
    values = {"lambda": 2, "gamma": 3, "E": 5, "I": 7, "pi": 11, "a b": 13}
    assert evaluate(parse("lambda*gamma*E*I*pi*`a b`*gamma(3)"), values) == 30030 * 2
    assert evaluate(parse("+".join(["x"] * 5000)), {"x": 1}) == 5000


def test_the_error_bound_covers_what_perturbed_inputs_do():
    generator = random.Random(3)
    for _ in range(200):
        formula, point = parse(random_formula(generator, 3)), {"x": 0.3, "y": 1.7}
        value, bound = with_error(formula.root, point, {"x": 1e-9, "y": 1e-9})
        moved = {name: x + generator.uniform(-1e-9, 1e-9) for name, x in point.items()}
        assert not abs(evaluate(formula, moved) - value) > 1.01 * bound


def test_a_derived_dimension_predicts_a_change_of_units():
    generator = random.Random(4)
    for _ in range(200):
        powers = {name: generator.randint(-2, 2) for name in "abc"}
        forms = ["{}", "sqrt({})", "{}**(2/3)", "{}^-1.5", "abs({0} + 2*{0})", "exp({0}/{0})"]
        text = "1" + "".join(
            generator.choice("*/") + generator.choice(forms).format(n) for n in powers
        )
        symbols = {name: dimensions.dimension({"L": power}) for name, power in powers.items()}
        length = dimensions.derive(parse(text), symbols)[1]
        before, after = (
            evaluate(parse(text), {n: 1.3 * unit**p for n, p in powers.items()}) for unit in (1, 10)
        )
        assert after / before == pytest.approx(10 ** float(length))


def test_yaml_keeps_names_and_reads_numbers_as_people_mean_them():
    text = "NO: on\ny: [1e-3, 1.0D2, 010, no, true, ~, '1', .inf, 2024-01-02, 1:30]\n"
    values = [1e-3, 100.0, 10, "no", True, None, "1", math.inf, "2024-01-02", "1:30"]
    assert documents.from_yaml(text, "f").data == {"NO": "on", "y": values}
    merged = documents.from_yaml("a: &a {p: 1, q: 2}\nb:\n  <<: *a\n  q: 3\n", "f")
    assert merged.data["b"] == {"p": 1, "q": 3} and merged.line_of(("b", "q")) == 4


def test_documents_survive_a_round_trip():
    generator = random.Random(5)

    def value(depth):
        if depth and generator.random() < 0.7:
            items = [value(depth - 1) for _ in range(generator.randrange(4))]
            return generator.choice([items, {f"k{i}": item for i, item in enumerate(items)}])
        return generator.choice(
            [generator.uniform(-1, 1) * 1e-20, 7, None, False, "a: b", "NO", "é\n"]
        )

    for _ in range(200):
        data = {"top": value(4)}
        assert documents.from_yaml(yaml.safe_dump(data), "f").data == data
        assert documents.from_json(json.dumps(data), "f").data == data


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(2000))


@pytest.mark.parametrize(
    "read, text, words",
    [
        (documents.from_yaml, LAUGHS, "aliases expand"),
        (documents.from_yaml, CHAIN, "nested over 64"),
        (documents.from_yaml, "[" * 100_000, "nested over 64"),
        (documents.from_yaml, "a: &a [*a]", "no earlier anchor"),
        (documents.from_yaml, "a: 1\nb: 2\na: 3", "f:3: the key 'a' is given twice"),
        (documents.from_yaml, "a: !!python/object/apply:os.getcwd []", "tag"),
        (documents.from_yaml, "a: 1\n---\na: 2", "f:2: a second document"),
        (documents.from_yaml, "a:\n\tb: 1", "f:2: .* Indent with spaces"),
        (documents.from_json, "[" * 100_000, "nested over 64"),
        (documents.from_json, "[" * 70 + "]" * 70, "nested over 64"),
        (documents.from_json, '{"a": 1,\n"a": 2}', "f:2: the key 'a' is given twice"),
        (documents.from_json, '{"a": 1,\n}', "not valid JSON"),
    ],
    ids=range(12),
)
def test_a_faulty_document_is_refused_with_its_line(read, text, words):
    with pytest.raises(InputError, match=words):
        read(text, "f")
