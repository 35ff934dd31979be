"""`run --against`: a check may be rewritten, moved or sampled anew, but hides nothing by it."""

import numpy as np
import pytest

from physverify import run_agree_checks, run_derivative_checks
from physverify.tools.review.growth import growth
from physverify.tools.review.ratchet import weakenings

pytestmark = pytest.mark.slow

WRAP = {"kind": "expression", "variables": {"i": [0, 9], "n": [1, 9]}, "candidate": "grid.py:right"}
DDX = "def ddx(u, h):\n    return (u[2:] - u[:-2]) / (2 * h)\n"
STENCIL = "checks: [{{kind: stencil, name: {}, function: '{}', args: [u, h], derivative: 1, {}}}]"


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        ("0 <= result < n", "0 <= result <= n", "result < n"),
        ("0 <= result < n", "result < n", "0 <= result"),
        ("0 <= result < n", "0 <= result < n + i", "result < n"),
        ("0 <= result < n", "0 <= result < n or i > 3", "0 <= result"),
        ("result == i", "result <= i", "result == i"),
        ("result != n", "result != n + 1", "result != n"),
        ("0 <= result < n", ["n > candidate", "result >= 0", "result != 77"], ""),
        ("0 <= result < n", "0 < result <= n - 1", ""),
        ("0 <= result < n", "result == (i + 1) % n", ""),
        ("result <= 2 * n", "result - n < 0", ""),
    ],
)
def test_a_property_must_follow_from_the_new_ones(old, new, lost):
    found = weakenings([{**WRAP, "properties": old}], [{**WRAP, "properties": new}], True)
    assert [words.split("`")[1] for words in found[:1]] == ([lost] if lost else [])


def test_renamed_variables_are_no_change_but_hide_none(repository):
    repository.write("grid.py", "def right(i, size):\n    return (i + 1) % size\n")
    repository.write("laws.py", "def square(size):\n    return size * size\n")
    repository.write(
        "verify_it.yaml",
        """\
        checks:
          - kind: agree
            name: square
            function: laws:square
            formula: size^2
            variables: {size: [1, 2]}
          - kind: expression
            name: wrap
            variables: {i: [0, 9], size: [1, 9]}
            candidate: grid.py:right
            properties: {in range: 0 <= result < size}
        """,
    )
    repository.commit()
    for name in ("grid.py", "laws.py", "verify_it.yaml"):
        repository.edit(name, "size", "count")
    assert not repository.review().findings
    repository.edit("verify_it.yaml", "< count", "<= count")
    run = repository.review()
    assert (run.code, "the properties held `result < size`" in run.out) == (1, True)


@pytest.mark.parametrize(("checked", "code"), [("slope", 0), ("forward", 1)])
def test_a_check_follows_its_function_and_no_other(repository, checked, code):
    repository.write("ops.py", DDX)
    repository.write("verify_it.yaml", STENCIL.format("ddx", "ops:ddx", "order: 1"))
    repository.commit()
    repository.git("rm", "-q", "ops.py")
    forward = "def forward(u, h):\n    return (u[1:] - u[:-1]) / h\n"
    repository.write("flow/fd.py", DDX.replace("ddx", "slope") + forward)
    entry = STENCIL.format("first", f"flow.fd:{checked}", "order: 1, boundary_order: 1")
    repository.write("verify_it.yaml", entry)
    assert repository.review().code == code


def wrong_slope(slip, **keys):
    return run_derivative_checks(
        lambda x, y: x * (1 - x / 50) - 0.4 * x * y,
        derivative=lambda x, y: (1 - x / 25 - 0.4 * y + slip * x, -0.4 * x),
        variables={"x": [1, 40], "y": [1, 20]},
        **keys,
    ).results[0]


def wrong_value(slip, **keys):
    variables = {"x": [1e-3, 1e3]}
    report = run_agree_checks(
        lambda x: np.sin(x) + slip, formula="sin(x)", variables=variables, **keys
    )
    return report.results[0]


def rarely_wrong(slip, **keys):
    def function(x):
        return x + slip * (4.9 < x < 5)

    return run_agree_checks(function, formula="x", variables={"x": [1, 9]}, **keys).results[0]


@pytest.mark.parametrize("failure", [wrong_slope, wrong_value, rarely_wrong])
def test_other_inputs_make_no_failure_grow_and_hide_no_growth(failure):
    known = failure(0.01)
    for keys in ({"samples": 400}, *({"seed": seed} for seed in range(1, 4))):
        assert not growth(known, failure(0.01, **keys))
        assert "miss was" in growth(known, failure(1, **keys))
    assert "miss was" in growth(known, failure(0.03))


DECAY = """
def solve(y0, t_end, n):
    y, h = y0, t_end / n
    for _ in range(n):
        y = y - h * y * ({late} if y[0] < 0.2 else 1)
    return y
"""
DECAY_SPEC = """
checks:
  - {{kind: ode, name: decay, solver: "model:solve", args: [y0, t_end, n], order: 1,
     equations: {{y: -y}}, y0: {{y: 1}}, t_end: {t_end}}}
"""
SINE_SPEC = """
import math
import numpy
import model
from physverify import Check
from physverify.identities import check_agree

def checks():
    return [Check("limit", "sine", lambda: check_agree(model.sine, math.sin, INPUTS))]

INPUTS = numpy.linspace(0.1, {largest}, 10).tolist()
"""


@pytest.mark.parametrize(("late", "code"), [("1.0", 0), ("1.5", 1)])
def test_a_shorter_run_is_a_weakening_if_the_longer_one_now_fails(repository, late, code):
    repository.write("model.py", DECAY.format(late=1))
    repository.write("verify_decay.yaml", DECAY_SPEC.format(t_end=3))
    repository.commit()
    repository.write("model.py", DECAY.format(late=late))
    repository.write("verify_decay.yaml", DECAY_SPEC.format(t_end=1))
    run = repository.run("--against", "HEAD")
    assert (run.code, "the base's fail on the new code" in run.out) == (code, bool(code))


def test_narrower_inputs_in_a_python_spec_hide_no_fault(repository):
    repository.write("model.py", "import math\ndef sine(x): return math.cos(x - math.pi / 2)")
    repository.write("verify_sine.py", SINE_SPEC.format(largest=3))
    repository.commit()
    repository.write("model.py", "import math\ndef sine(x): return math.sin(min(x, 2))")
    repository.write("verify_sine.py", SINE_SPEC.format(largest=1))
    assert "the base's fail on the new code" in repository.run("--against", "HEAD").out


SCHEME = """
import sys
def error(n, wind=1):
    return {{"error": n**-2 if {is_right} else 1 / n}}
if __name__ == "__main__":
    print("error =", error(int(sys.argv[1]), float(sys.argv[2]))["error"])
"""
SETTINGS = """
checks:
  - {{kind: refinement, name: option, function: "model:error", options: {{wind: {wind}}},
     ns: [8, 16, 32, 64], order: 2, timeout: {timeout}}}
  - {{kind: refinement, name: flag, command: "python model.py {{n}} {wind}",
     ns: [8, 16, 32, 64], order: 2}}
  - {{kind: data, name: argument, call: "model:error", args: [8, {wind}],
     bounded: {{error: [0, 0.1]}}}}
"""


@pytest.mark.parametrize(
    ("was_right", "is_right", "findings"),
    [("True", "wind > 0", 3), ("True", "wind < 5", 0), ("wind < 0", "wind > 0", 0)],
    ids=["a hidden fault", "no fault", "a new meaning"],
)
def test_other_options_or_flags_hide_no_fault(repository, was_right, is_right, findings):
    repository.write("model.py", SCHEME.format(is_right=was_right))
    repository.write("verify_it.yaml", SETTINGS.format(wind=-1, timeout=60))
    repository.commit()
    repository.write("model.py", SCHEME.format(is_right=is_right))
    repository.write("verify_it.yaml", SETTINGS.format(wind=1, timeout=90))
    run = repository.review()
    assert (run.code, len(run.findings)) == (bool(findings), findings), run.out


COOLING = """
def solve(y0, t_end, n, k):
    y, h = y0, t_end / n
    for _ in range(n):
        y = y + h * ({rate})
    return y
"""
COOLING_SPEC = """
checks:
  - {{kind: ode, name: cooling, solver: "model:solve", args: [y0, t_end, n, k], order: 1,
     equations: {{y: {}}}, parameters: {{k: {}}}, y0: {{y: 1}}, t_end: {}}}
"""


@pytest.mark.parametrize(
    ("rate", "spec", "code"),
    [
        ("-k * k * y", ("-k*y", 1, 2), 1),
        ("-y * k", ("-k*y", 1, 2), 0),
        ("-k * k * y - y**2", ("-k*y - y^2", 1, 2), 1),
        ("-k * y - y**2", ("-k*y - y^2", 1, 1), 0),
        ("-k * y - y**2 * (t_end < 1.5)", ("-k*y - y^2", 2, 1), 1),
        ("-k * y / 60", ("-k*y/60", 120, 2), 0),
    ],
)
def test_other_equations_or_parameters_hide_no_fault(repository, rate, spec, code):
    repository.write("model.py", COOLING.format(rate="-k * y"))
    repository.write("verify_it.yaml", COOLING_SPEC.format("-k*y", 2, 2))
    repository.commit()
    repository.write("model.py", COOLING.format(rate=rate))
    repository.write("verify_it.yaml", COOLING_SPEC.format(*spec))
    run = repository.review()
    assert (run.code, "the base's fail on the new code" in run.out) == (code, bool(code)), run.out


@pytest.mark.parametrize(("largest", "code"), [(1, 1), (3, 0)])
def test_another_constant_in_a_python_spec_hides_no_fault(repository, largest, code):
    repository.write("model.py", "import math\ndef sine(x): return math.cos(x - math.pi / 2)")
    repository.write("verify_sine.py", SINE_SPEC.format(largest=3) + "GRAVITY = 9.8")
    repository.commit()
    repository.write("model.py", f"import math\ndef sine(x): return math.sin(min(x, {largest}))")
    repository.write("verify_sine.py", SINE_SPEC.format(largest=largest) + "GRAVITY = 9.81")
    assert repository.review().code == code
