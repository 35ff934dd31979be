"""Naming a wrong term in a solver whose source we cannot change."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import flow_solvers as flows

from physverify import run_pde_checks
from physverify.kinds.pde.check import read_spec
from physverify.kinds.pde.source_code import source_code

pytestmark = pytest.mark.slow

TERMS = {"K": "k*laplacian(u)", "A": "-a*diff(u, x)", "C": "-c*u", "Q": "source"}
STEADY, OWN_STEPS, OUR_STEPS = [], ["t_end"], ["t_end", "n_steps"]


def term(equation, text, factor):
    factor = pytest.approx(factor, abs=abs(factor - 1) / 50)
    return {"kind": "term", "equation": equation, "term": text, "factor": factor}


def transport(project, axes, args, faults, printed_for=(), **keys):
    """Build the C program with these faults, and give its first result."""
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    entry = {
        "order": {"space": 2, "time": 1} if "n_steps" in args else 2,
        "command": " ".join(["./transport {n}", *(f"{{{name}}}" for name in args)]),
        "domain": {axis: [0, 1] for axis in "xy"[:axes]},
        "parameters": {"k": 0.1, "a": 0.5, "c": 2},
        "equations": {"u": "k*laplacian(u) - a*diff(u, x) - c*u"},
        **({"t_end": 0.5} if args else {}),
        **keys,
    }
    spec = read_spec({**entry, **dict(printed_for), "args": ["n", *args]})
    project.write("mms.h", source_code(spec.problem, "c"))
    shutil.copy(Path(__file__).with_name("transport.c"), project.folder)
    macros = {"AXES": axes, "STEADY": int("t_end" not in entry), **faults}
    flags = " ".join(f"'-D{name}={value}'" for name, value in macros.items())
    entry |= {"kind": "pde", "name": "it", "build": f"cc -O2 {flags} -o transport transport.c -lm"}
    project.write("verify_it.yaml", json.dumps({"checks": [entry]}))
    return project.run("--search-timeout", "200").checks[0]


@pytest.mark.parametrize(
    ("axes", "args", "switch", "factor"),
    [
        (1, STEADY, "K", 1.01),
        (1, STEADY, "A", -1),
        (1, OWN_STEPS, "Q", 2),
        (2, STEADY, "K", 2),
        (2, STEADY, "C", 1.01),
        (1, OWN_STEPS, "K", 2),
        (1, OWN_STEPS, "C", -1),
        (1, OWN_STEPS, "K", -1),
        (1, OUR_STEPS, "A", 1.01),
        (2, OWN_STEPS, "K", 1.1),
    ],
)
def test_a_factor_in_a_program_is_named(project, axes, args, switch, factor):
    result = transport(project, axes, args, {switch: factor})
    assert (result["status"], result["diagnosis"]) == ("FAIL", [term("u", TERMS[switch], factor)])


@pytest.mark.parametrize(("axes", "args"), [(1, STEADY), (2, STEADY), (1, OWN_STEPS)])
@pytest.mark.parametrize("fault", [{"DECAY(u)": "sin(u)"}, {"WALL": 1.1}, {"UPWIND": 1}])
def test_nothing_is_named_for_a_fault_that_is_no_factor(project, axes, args, fault):
    result = transport(project, axes, args, fault)
    assert (result["status"], result["diagnosis"]) == ("FAIL", [])


def test_six_digits_are_enough(project):
    result = transport(project, 1, OWN_STEPS, {"K": 1.1, "DIGITS": 6})
    assert result["diagnosis"] == [term("u", TERMS["K"], 1.1)]


@pytest.mark.parametrize("args", [STEADY, OWN_STEPS])
def test_functions_printed_for_other_equations_are_not_taken_for_a_factor(project, args):
    old, new = ({"parameters": {"k": k}} for k in (0.1, 0.2))
    keys = {**new, "equations": {"u": "k*laplacian(u)"}}
    result = transport(project, 1, args, {"A": 0, "C": 0, "K": 1}, old, **keys)
    assert (result["status"], result["diagnosis"]) == ("FAIL", [])
    assert "or functions that physverify source printed for other" in result["message"]


def test_a_program_with_one_time_is_told_what_would_name_its_fault(project):
    result = transport(project, 1, [], {"K": 2}, t_end=0.5)
    assert (result["status"], result["diagnosis"]) == ("FAIL", [])
    assert "if the solver took t_end" in result["message"]


FRONT = {
    "order": 2,
    "args": ["initial", "boundary", "t_end", "n"],
    "domain": {"x": [-1, 1]},
    "parameters": {"nu": 0.1},
    "equations": {"u": "-u*diff(u, x) + nu*diff(u, x, 2)"},
    "solution": "0.5 - 0.4*tanh(0.4*(x - 0.5*t)/(2*nu))",
    "t_end": 0.5,
}


def front(initial, boundary, t_end, n, nu=1.0, carried=lambda u: u):
    x, h = np.linspace(-1, 1, n + 1, retstep=True)
    u, steps = initial(x), int(np.ceil(t_end / h**2))
    for t in np.linspace(0, t_end, steps + 1)[1:]:
        rate = 0.1 * nu * np.diff(u, 2) / h**2 - carried(u[1:-1]) * (u[2:] - u[:-2]) / (2 * h)
        u = np.r_[boundary(x[0], t), u[1:-1] + t_end / steps * rate, boundary(x[-1], t)]
    return x, u


@pytest.mark.parametrize(
    ("fault", "found"),
    [
        ({"nu": 2}, [term("u", "nu*diff(u, x, 2)", 2)]),
        ({"nu": 1.01}, [term("u", "nu*diff(u, x, 2)", 1.01)]),
        ({"nu": -1}, [term("u", "nu*diff(u, x, 2)", -1)]),
        ({"carried": np.negative}, [term("u", "-u*diff(u, x)", -1)]),
        ({"carried": np.sin}, []),
    ],
)
def test_a_function_with_no_source_is_fitted_on_the_specs_solution(fault, found):
    result = run_pde_checks(front, **FRONT, options=fault).results[0]
    assert (result.status, result.diagnosis) == ("FAIL", found)


def wave(initial, t_end, n, speed=1.0, lag=0.0):
    """Shift the samples of a periodic wave by its exact speed, less an error of first order."""
    x = np.arange(n) / n
    return x, initial(x - 26.5 * speed * t_end * (1 - lag / n)) + 1 / n**2


@pytest.mark.parametrize(
    ("fault", "found"), [({"lag": 0.01}, []), ({"speed": 1.01}, [term("u", "-c*diff(u, x)", 1.01)])]
)
def test_a_wave_that_is_too_fast_for_the_snapshots_is_not_taken_for_a_slow_one(fault, found):
    keys = {"domain": {"x": [0, 1]}, "periodic": True, "parameters": {"c": 26.5}, "t_end": 0.5}
    keys |= {"equations": {"u": "-c*diff(u, x)"}, "solution": "exp(sin(2*pi*(x - c*t)))"}
    report = run_pde_checks(wave, order=2, args=["initial", "t_end", "n"], **keys, options=fault)
    assert (report.results[0].status, report.results[0].diagnosis) == ("FAIL", found)


def test_terms_that_are_in_proportion_on_the_solution_are_both_listed():
    def solver(initial, t_end, n):
        x = np.arange(n + 1) / n
        return x, initial(x) * np.exp(-t_end * (0.2 * (2 * n * np.sin(np.pi / 2 / n)) ** 2 + 1))

    keys = {"domain": {"x": [0, 1]}, "boundaries": {"x": 0}, "t_end": 0.5, "order": 2}
    keys |= {"equations": {"u": "0.1*diff(u, x, 2) - u"}, "args": ["initial", "t_end", "n"]}
    result = run_pde_checks(solver, **keys, solution="sin(pi*x)*exp(-t - pi^2*t/10)").results[0]
    assert (result.status, result.diagnosis) == ("FAIL", [])
    assert "cannot tell which is wrong: `0.1*diff(u, x, 2)`" in result.message


def test_finite_elements_on_a_disc_are_fitted():
    import skfem
    from skfem.helpers import dot, grad

    def solver(boundary, n):
        basis = skfem.Basis(skfem.MeshTri.init_circle(n), skfem.ElementTriP1())
        form = skfem.BilinearForm(lambda u, v, w: dot(grad(u), grad(v)) + 2 * 5 * u * v)
        known, fixed = boundary(*basis.doflocs), basis.get_dofs()
        system = skfem.condense(form.assemble(basis), basis.zeros(), x=known, D=fixed)
        return *basis.doflocs, skfem.solve(*system)

    keys = {"domain": {"x": [-1, 1], "y": [-1, 1]}, "where": "x^2 + y^2 < 1", "ns": [2, 3, 4, 5]}
    keys |= {"equations": {"u": "laplacian(u) - 5*u"}, "solution": "exp(x + 2*y)", "norm": "l2"}
    result = run_pde_checks(solver, order=2, args=["boundary", "n"], **keys).results[0]
    assert (result.status, result.diagnosis) == ("FAIL", [term("u", "-5*u", 2)])
    assert "that is the same as `laplacian(u)` times 0.5" in result.message


def test_a_staggered_flow_with_no_source_is_fitted():
    def solver(boundary, n):
        def source(x, y):
            return np.zeros((2, *np.broadcast(x, y).shape))

        return flows.staggered_stokes(source, n, boundary, nu=1.1)

    (result, *_) = run_pde_checks(
        solver,
        order={"p": 1, "U": 2},
        args=["boundary", "n"],
        domain={"x": [0, 1], "y": [0, 2]},
        parameters={"nu": 1},
        definitions={"U": ["u", "v"]},
        equations={"U": "nu*laplacian(U) - grad(p)"},
        constraints={"p": "div(U)"},
        solution={"u": "y*(2 - y)", "v": "x*(1 - x)", "p": "-2*nu*(x + y)"},
    ).results[1:]
    assert (result.status, result.diagnosis) == ("FAIL", [term("U", "nu*laplacian(U)", 1.1)])
