"""Constraints, their multipliers, and an order for each field."""

import numpy as np
import pytest
from helpers import flow_solvers as flows
from helpers.wall_solvers import disc_mesh

from physverify import InputError, run_pde_checks
from physverify.formulas.expressions import derivative
from physverify.kinds.pde.check import read_spec
from physverify.kinds.pde.source_code import source_code

pytestmark = pytest.mark.slow

STOKES = {
    "order": 2,
    "args": ["source", "n"],
    "domain": {"x": [0, 1], "y": [0, 2]},
    "parameters": {"nu": 1},
    "definitions": {"U": ["u", "v"]},
    "equations": {"U": "nu*laplacian(U) - grad(p)"},
    "constraints": {"p": "div(U)"},
    "ns": [4, 8, 16, 32],
}
BOX = {**STOKES, "boundaries": {"x": 0, "y": 0}}
SLIP = {**STOKES, "boundaries": {"x": 0, "y": 0, "u": {"y": "insulated"}, "v": {"x": "insulated"}}}
OPEN = {**STOKES, "args": ["source", "n", "boundary"], "order": {"U": 2, "p": 1}}
PIPE = {
    **STOKES,
    "order": {"U": 2, "p": 1},
    "geometry": "axisymmetric",
    "domain": {"r": [0, 1], "z": [0, 1]},
    "definitions": {"U": ["u", "w"]},
    "boundaries": {"r": 0, "z": 0, "w": {"r": ["insulated", 0]}},
}
VORTEX = {
    "order": 2,
    "domain": {"x": [0, 1], "y": [0, 1]},
    "boundaries": {"x": 0, "y": 0},
    "equations": {"w": "diff(s, x)*diff(w, y) - diff(s, y)*diff(w, x) + 0.01*laplacian(w)"},
    "constraints": {"s": "laplacian(s) + w"},
    "t_end": 0.5,
    "ns": [4, 8, 16, 32],
}


def outcomes(report):
    return [(result.label, result.status) for result in report.results]


def causes(report):
    return [entry for result in report.results for entry in result.diagnosis]


def term(equation, text, factor):
    factor = pytest.approx(factor, 2e-3)
    return {"kind": "term", "equation": equation, "term": text, "factor": factor}


@pytest.mark.parametrize(
    ("keys", "options"),
    [
        (BOX, {}),
        (SLIP, {"ghost": -1}),
        (STOKES, {}),
        (OPEN, {}),
        ({**OPEN, "boundaries": {"y": 0}}, {}),
        ({**OPEN, "boundaries": {"y": [0, "given"]}}, {}),
        ({**OPEN, "boundaries": {"x": 0, "y": 0, "u": {"y": [0, "given"]}}}, {}),
        ({**BOX, "parameters": {"nu": 1e-4}, "scale": 1e-3}, {"nu": 1e-4}),
    ],
)
def test_a_staggered_solver_with_no_mass_source_passes(keys, options):
    report = run_pde_checks(flows.staggered_stokes, **keys, options=options)
    assert report.severity == "NONE"
    assert "p was compared up to a constant" in report.results[-1].message


@pytest.mark.parametrize(
    ("keys", "fault", "found"),
    [
        (BOX, {"nu": 1.1}, [term("U", "nu*laplacian(U)", 1.1)]),
        (BOX, {"push": -1}, [term("U", "-grad(p)", -1)]),
        (OPEN, {"lid": 0.5}, [{"kind": "boundary", "where": "y = 2"}]),
    ],
)
def test_its_faults_are_named(keys, fault, found):
    report = run_pde_checks(flows.staggered_stokes, **keys, options=fault)
    assert (report.passed, causes(report)) == (False, found)


@pytest.mark.parametrize(
    ("keys", "fault"), [(BOX, {"ghost": -1}), (SLIP, {}), (BOX, {"squeeze": 1.02})]
)
def test_another_wall_or_another_divergence_fails(keys, fault):
    assert not run_pde_checks(flows.staggered_stokes, **keys, options=fault).passed


def test_each_field_is_held_to_its_own_order_on_the_same_runs():
    pytest.importorskip("skfem")
    levels = []

    def counted(source, n):
        levels.append(n)
        return flows.taylor_hood(source, n)

    keys = {**BOX, "domain": {"x": [0, 1], "y": [0, 1]}, "ns": [3, 6, 12, 24]}
    report = run_pde_checks(counted, **{**keys, "order": {"U": 3, "p": 2}})
    assert outcomes(report) == [("u, v", "PASS"), ("p", "PASS")]
    assert levels.count(24) == 1
    report = run_pde_checks(flows.staggered_stokes, **{**OPEN, "order": 2})
    assert "write order: {u: 2, v: 2, p: 1}" in report.results[0].advice


def test_a_flow_may_stick_to_a_curved_wall():
    pytest.importorskip("skfem")
    keys = {**STOKES, "domain": {"x": [-1, 1], "y": [-1, 1]}, "where": "x^2 + y^2 < 1"}
    keys |= {"boundaries": {"where": 0}, "order": {"U": 2, "p": 1}, "ns": [1, 2, 3, 4]}
    report = run_pde_checks(flows.taylor_hood, **keys, norm="l2", options={"mesh": disc_mesh})
    assert report.severity == "NONE"


def test_a_cause_must_cure_every_field():
    """Without the hoop stress, the pressure alone looks like that of a fluid with no viscosity."""
    assert run_pde_checks(flows.pipe_stokes, **PIPE).severity == "NONE"
    report = run_pde_checks(flows.pipe_stokes, **PIPE, options={"hoop": 0})
    assert not report.passed
    assert not [entry for entry in causes(report) if entry["kind"] == "term"]


def test_the_bundled_equations_test_a_solver_that_returns_no_pressure():
    keys = {"domain": {"x": [0, "2*pi"], "y": [0, "2*pi"]}, "periodic": True, "t_end": 0.5}
    keys |= {"equations": {"navier_stokes": {"nu": 0.1}}, "ns": [8, 12, 16, 24]}
    keys |= {"args": ["source", "initial", "t_end", "n", "n_steps"], "conserved": ["u"]}
    report = run_pde_checks(flows.periodic_flow, **keys, order={"space": 2, "time": 4})
    assert report.severity == "NONE"
    assert [result.family for result in report.results] == ["space", "time", "steps", "invariant"]
    assert "the solver does not return p, which went untested" in report.results[0].message
    assert "grad(p)" not in str(report.results[0].evidence["least_faults"])
    with pytest.raises(InputError, match=r"it must return the tuple \(x, y, u, v, p\)"):
        run_pde_checks(flows.periodic_flow, **keys, order={"velocity": 2, "p": 2})


CAVITY = {**BOX, "domain": {"x": [0, 1], "y": [0, 1]}, "parameters": {"nu": 0.01}, "t_end": 0.25}


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({}, "reaches t_end in the steps asked for"),
        ({"extra": 1}, "one step too many"),
        ({"extra": -1}, "one step too few"),
        ({"stretch": 1}, "a step too late"),
    ],
)
def test_the_steps_of_a_flow_between_walls_are_counted(fault, words):
    keys = {
        "args": ["source", "initial", "t_end", "n", "n_steps"],
        "order": {"space": 2, "time": 1},
    }
    report = run_pde_checks(flows.boxed_flow, **CAVITY | keys, options=fault)
    (steps,) = (result for result in report.results if result.family == "steps")
    assert (report.passed, words in steps.message) == (not fault, True)


@pytest.mark.parametrize("extra", [0, -1])
def test_so_are_the_steps_that_it_chooses_itself(extra):
    keys = {"args": ["source", "initial", "t_end", "n"], "order": 1}
    report = run_pde_checks(flows.boxed_flow, **CAVITY | keys, options={"extra": extra})
    assert ("takes a step too few" in report.results[0].message) == bool(extra)


def test_an_elliptic_constraint_is_solved_for_or_gets_a_source():
    forced = {**VORTEX, "args": ["source", "initial", "t_end", "n", "constraint_source"]}
    for keys in (VORTEX, forced):
        assert run_pde_checks(flows.vorticity, **keys).severity == "NONE"
    report = run_pde_checks(flows.vorticity, **forced, options={"sign": 1.25})
    assert causes(report) == [term("s", "laplacian(s)", 0.8)]


WALLS = [0, "insulated", "given", "diff(u, y) = 3*u"]
SHAPES = [
    *({"boundaries": {"x": 0, "y": 0, "u": {"y": [low, 0]}}} for low in WALLS),
    {"boundaries": {"y": 0, "x": ["given", "insulated"], "p": {"x": ["given", 0]}}},
    {"periodic": "x", "boundaries": {"u": {"y": [0, 2]}, "v": {"y": 0}}},
    {"constraints": {"p": "div(exp(-y)*U)"}, "boundaries": {"x": 0, "y": 0}},
    {"constraints": {"p": "diff(u, x) + diff(v, y) - v/3"}},
    {"constraints": {"p": "diff((2 + y^2)*u, x) + diff((2 + y^2)*v, y)"}},
    {"where": "(x - 0.5)^2 + (y - 1)^2 > 0.04", "boundaries": {"y": 0, "where": 0}},
    {"geometry": "cylindrical", "domain": {"r": [1, 2], "theta": [0, "2*pi"]}, "periodic": "theta"}
    | {"boundaries": {"u": {"r": 0}, "v": {"r": [1, 0]}}},
    {"geometry": "spherical", "domain": {"r": [1, 2], "theta": [0, "pi"]}, "boundaries": {"r": 0}},
    {"domain": {"r": [0, 1], "z": [0, 1]}, "constraints": {"p": "diff(r*u, r) + r*diff(v, z)"}}
    | {"boundaries": {"u": {"r": 0}, "v": {"r": "insulated"}}},
    {"domain": dict.fromkeys("xyz", (0, 1)), "definitions": {"U": ["u", "v", "w"]}}
    | {"periodic": "x", "boundaries": {"y": 0, "z": "insulated", "w": {"z": 0}}},
    {"geometry": "spherical", "definitions": {"U": ["u", "v", "w"]}, "periodic": "phi"}
    | {"domain": {"r": [1, 2], "theta": [0.5, 2], "phi": [0, "2*pi"]}, "boundaries": {"r": 0}},
]


@pytest.mark.parametrize("keys", SHAPES)
def test_a_flow_is_made_for_any_walls_weight_and_geometry(keys):
    """Loading refuses a solution that breaks the constraint or a wall."""
    spec = read_spec({**OPEN, **keys})
    problem = spec.problem
    assert np.abs(problem.sampled(problem.slopes[-1:])).max() < 1e-11
    for value in problem.values:
        slopes = [derivative(value, axis.symbol) for axis in spec.axes]
        assert np.abs(problem.sampled(slopes)).max(axis=1).min() > 0.01


def test_a_constraint_with_no_multiplier_only_shapes_the_solution():
    keys = {"order": 2, "domain": {"x": [0, 1], "y": [0, 1]}, "periodic": True, "t_end": 1}
    keys |= {"definitions": {"B": ["a", "b"]}, "equations": {"B": "laplacian(B)"}}
    spec = read_spec({**keys, "constraints": ["div(B)"]})
    gradients = spec.problem.sampled(spec.problem.gradients)
    assert spec.names == ["a", "b"]
    assert gradients[0] == pytest.approx(-gradients[3])


def test_a_program_gets_no_source_for_a_multiplier():
    spec = read_spec({**BOX, "command": "./solve {n}", "args": ["n"]})
    printed = source_code(spec.problem, "c")
    assert [f"mms_{name}(" in printed for name in ("source_u", "source_p", "boundary_p")] == [
        True,
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (
            {"solution": {"u": "x", "v": "y", "p": "x*y"}},
            r"breaks a constraint: div\(U\) reaches 2",
        ),
        ({"constraints": {"p": "div((1 + u^2)*U)"}}, "give a solution, or add constraint_source"),
        ({"constraints": {"nu": "div(U)"}}, "name a constraint by its multiplier"),
        ({"boundaries": {"x": 0, "y": 0, "u": {"y": [0, 1]}}}, "differ at a corner"),
        ({"order": {"u": 2, "p": 1}}, "no order for v"),
        ({"order": {"U": 2, "q": 1}}, "q is not among"),
        ({"order": {"time": 2}}, "give the order in space too"),
    ],
)
def test_what_cannot_be_tested_is_refused(keys, words):
    with pytest.raises(InputError, match=words):
        run_pde_checks(flows.staggered_stokes, **{**OPEN, **keys})
