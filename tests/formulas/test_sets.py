"""The bundled sets of equations, on exact solutions and with the fields that codes write."""

import numpy as np
import pytest
import yaml
from click.testing import CliRunner

from physverify.checks import BadField
from physverify.formulas.compiled import Compiled
from physverify.formulas.equations import Scope, System, texts
from physverify.formulas.expressions import derivative, symbol
from physverify.formulas.sets import SETS, with_sets
from physverify.formulas.terms import TERM, suspects
from physverify.frontends.cli import main
from physverify.kinds.pde.check import read_spec

CORE = "(1 - 0.4/2.8*exp(1 - (x - t)^2 - y^2))"
SWIRL = "exp((1 - (x - t)^2 - y^2)/2)"
DECAY = "exp(-0.2*t)"
ABC = {"u": "sin(z) + cos(y)", "v": "sin(x) + cos(z)", "w": "sin(y) + cos(x)"}
ALFVEN = {"v": "-0.1*sin(x - t)", "w": "-0.1*cos(x - t)", "By": "0.2*sin(x - t)"}
ALFVEN |= {"Bz": "0.2*cos(x - t)", "Bx": 2, "rho": 1, "u": 0, "p": 0.3}
SOD = ["rho", "u", "p"]

# A set with its options, the geometry and axes, and fields that solve it.
SOLVED = {
    "a moving vortex": (
        {"euler": {}},
        "cartesian x y",
        {"rho": f"{CORE}^2.5", "p": f"{CORE}^3.5", "u": f"1 - y*{SWIRL}", "v": f"(x - t)*{SWIRL}"},
    ),
    "an expanding ball": (
        {"euler": {"gamma": "5/3"}},
        "spherical x",
        {"rho": "(1 + x/t)/t^3", "u": "x/t", "p": "t^-5"},
    ),
    "the same, in conserved variables": (
        {"euler": {"gamma": "5/3"}},
        "spherical r",
        {"rho": "t^-3", "mx": "r/t^4", "energy": "1.5*t^-5 + r^2/t^5/2"},
    ),
    "a spinning column that falls": (
        {"euler": {"gravity": [0, 0, -2]}},
        "axisymmetric x y",
        {"rho": 2, "u": 0, "v": "-2*t", "w": "3*x", "p": "1 + 9*x^2"},
    ),
    "water in a bowl": (
        {"shallow_water": {"g": 2, "b": "x^2/4"}},
        "cartesian x",
        {"h": "3 - (x - sin(t))^2/4", "u": "cos(t)"},
    ),
    "a whirlpool over a bed that is written out": (
        {"shallow_water": {}},
        "cylindrical r theta",
        {"h": "1 + r^2/19.62 - r/9", "hu": 0, "hv": "r*(1 + r^2/19.62 - r/9)", "b": "r/9"},
    ),
    "Taylor and Green's vortex": (
        {"navier_stokes": {"nu": 0.1, "rho0": 2}},
        "cartesian x z",
        {
            "u": f"{DECAY}*sin(x)*cos(z)",
            "w": f"-{DECAY}*cos(x)*sin(z)",
            "p": f"{DECAY}^2*(cos(2*x) + cos(2*z))/2",
        },
    ),
    "a Beltrami flow": (
        {"navier_stokes": {"nu": 0.2}},
        "cartesian x y z",
        {k: f"{DECAY}*({x})" for k, x in ABC.items()}
        | {"p": f"-{DECAY}^2*({' + '.join(f'({x})^2' for x in ABC.values())})/2"},
    ),
    "a vortex line in a pipe": (
        {"navier_stokes": {"nu": 0.5, "force": [0, 0, 2]}},
        "cylindrical r z",
        {"u": 0, "v": "1/r", "w": "1 - r^2", "p": "-1/(2*r^2)"},
    ),
    "a point source": (
        {"navier_stokes": {"nu": 0.5}},
        "spherical r theta",
        {"u": "t/r^2", "v": 0, "p": "1/r - t^2/(2*r^4)"},
    ),
    "an Alfvén wave": ({"ideal_mhd": {"mu0": 4}}, "cartesian x", ALFVEN),
    "a pinch": (
        {"ideal_mhd": {}},
        "cylindrical r",
        {"rho": 1, "u": 0, "v": 0, "p": "4 - r^2", "Bx": 0, "By": "r"},
    ),
    "an expanding plasma": (
        {"ideal_mhd": {}},
        "spherical r theta",
        {"rho": "t^-3", "u": "r/t", "v": 0, "p": "t^-5"}
        | {"Bx": "cos(theta)/t^2", "By": "-sin(theta)/t^2"},
    ),
    "a drifting cloud": (
        {"advection_diffusion": {"diffusivity": 0.25, "velocity": [1, 2]}},
        "cartesian x y",
        {"c": "exp(-((x - t)^2 + (y - 2*t)^2)/t)/t"},
    ),
    "a heated ball": (
        {"advection_diffusion": {"diffusivity": 0.25, "velocity": 0, "production": 3}},
        "spherical r",
        {"c": "exp(-r^2/t)/t^1.5 + 3*t"},
    ),
    "an outgoing wave": (
        {"wave": {"c": 2}},
        "spherical r",
        {"u": "sin(r - 2*t)/r", "v": "-2*cos(r - 2*t)/r"},
    ),
    "a forced string": (
        {"wave": {"forcing": "2*sin(x) + t^2*sin(x)"}},
        "cartesian x",
        {"u": "t^2*sin(x)", "v": "2*t*sin(x)"},
    ),
    "a cavity": (
        {"maxwell": {"epsilon": 2}},
        "cartesian x y",
        {"Ez": "sin(x)*sin(y)*cos(t)", "Hx": "-sin(x)*cos(y)*sin(t)", "Hy": "cos(x)*sin(y)*sin(t)"},
    ),
    "a coaxial cable": (
        {"maxwell": {"mu": 4, "charge": 0}},
        "cylindrical r z",
        {"Ex": "sin(z - t/2)/r", "Ez": 0, "By": "2*sin(z - t/2)/r"},
    ),
    "a charging ball": (
        {"maxwell": {"current": ["-r", 0, 0], "charge": "3*t"}},
        "spherical r",
        {"Ex": "r*t", "Bx": 0},
    ),
}


def residual(entry, axes, solution):
    """Give the most by which the fields miss an equation or a constraint."""
    variables = [*axes, "t"]
    system = System(with_sets(entry, axes, list(solution)), variables, list(solution))
    given = {name: [symbol(name)] for name in variables}
    plain = Scope(System({"equations": {"none": 0}}, variables), given)
    scope = Scope(system, given | {k: plain.of(texts(x)) for k, x in solution.items()})
    misses = [x for parts in system.constraints.values() for x in scope.of(parts)]
    for name, parts in system.equations.items():
        pairs = zip(scope.values[name], scope.of(parts), strict=True)
        misses += [derivative(value, symbol("t")) - slope for value, slope in pairs]
    points = np.random.default_rng(1).uniform(0.6, 1.4, (len(variables), 20))
    return np.abs(Compiled([*map(symbol, variables)], misses)(*points)).max()


@pytest.mark.parametrize("case", SOLVED)
def test_a_set_holds_on_an_exact_solution_and_on_no_spoilt_one(case):
    equations, layout, solution = SOLVED[case]
    geometry, *axes = layout.split()
    entry = {"equations": equations, "geometry": geometry}
    assert residual(entry, axes, solution) < 1e-11
    for name in solution:
        spoilt = {**solution, name: f"{solution[name]} + 0.01*t*{axes[0]}"}
        assert residual(entry, axes, spoilt) > 1e-4, name


def test_every_set_has_an_exact_solution():
    assert {name for equations, _, _ in SOLVED.values() for name in equations} == set(SETS)


def test_the_entry_s_definitions_and_parameters_come_first():
    entry = {
        "equations": {"euler": {}, "s": "-div(s*velocity)"},
        "parameters": {"gamma": 3},
        "definitions": {"u": "m/rho", "p": "(gamma - 1)*(energy - m*u/2)"},
    }
    solution = {"rho": "1/t", "m": "x/t^2", "energy": "t^-3/2 + x^2/t^3/2", "s": "x/t^2"}
    assert residual(entry, ["x"], solution) < 1e-12
    assert list(with_sets(entry, ["x"], solution)["equations"]) == [
        "rho",
        "momentum",
        "energy",
        "s",
    ]


def test_an_output_s_own_energy_may_be_another_one():
    written = with_sets({"equations": {"euler": {}}}, ["x"], [*SOD, "energy"])
    assert written["definitions"]["energy"].startswith("p/")


def test_two_sets_share_a_velocity():
    sets = {"advection_diffusion": {"diffusivity": 1}, "navier_stokes": {"nu": 0}}
    entry = {"equations": sets, "constraints": ["c - c"]}
    written = with_sets(entry, ["x", "y"], ["u", "v", "p", "c"])
    assert list(written["equations"]) == ["c", "velocity"]
    assert list(written["constraints"]) == ["continuity", "c - c"]
    assert "nu" not in written["equations"]["velocity"]


def test_a_term_is_named_in_the_set_s_words():
    system = System(with_sets({"equations": {"euler": {}}}, ["x"], SOD), ["x", "t"], SOD)
    first = [str(each) for each in suspects(system) if each.rank == TERM]
    flux = "-div(outer(momentum, velocity) + p*identity)"
    assert f"`{flux}` in the equation for `momentum`" in first


@pytest.mark.parametrize(
    ("equations", "observed", "words"),
    [
        ({"eular": {}}, SOD, "did you mean euler"),
        ({"euler": {"gama": 1}}, SOD, "did you mean gamma"),
        ({"euler": {"gamma": "1 +"}}, SOD, "ends too soon"),
        ({"euler": {}}, ["rho", "u", "v"], "euler needs p; give it under columns"),
        ({"euler": {}}, ["rho", "p"], "euler needs u;"),
        ({"euler": {}}, ["u", "v", "p"], "euler needs rho;"),
        ({"euler": {}}, SOD, "as v: 0 if it is zero"),
        ({"ideal_mhd": {}}, [*SOD, "v", "Bx", "By", "Bz"], "needs w"),
        ({"maxwell": {}}, ["Ez", "Bx"], "needs By"),
        ({"navier_stokes": {}}, ["u", "v", "p"], "as in {navier_stokes: {nu: 0.01}}"),
        ({"shallow_water": {"g": 2}}, ["h", "u", "v"], "also gives g, as 1"),
    ],
)
def test_what_is_missing_is_named(equations, observed, words):
    with pytest.raises(BadField, match=words) as caught:
        with_sets({"equations": equations, "parameters": {"g": 1}}, ["x", "y"], observed)
    assert caught.value.path[:2] == ("equations", *equations)


def test_a_field_that_is_renamed_is_no_velocity():
    entry = {"equations": {"advection_diffusion": {"diffusivity": 1}}, "definitions": {"c": "u"}}
    with pytest.raises(BadField, match="needs velocity"):
        with_sets(entry, ["x"], ["u"])


def pde(axes, **keys):
    keys["args"] = ["source", "initial", "boundary", "n"]
    return read_spec({"domain": dict.fromkeys(axes, (0.5, 1.5)), "order": 2, "t_end": 1, **keys})


@pytest.mark.parametrize("geometry", ["cartesian", "cylindrical", "spherical"])
@pytest.mark.parametrize("axes", ["x", "xy", "xyz"])
@pytest.mark.parametrize("name", ["euler", "ideal_mhd", "shallow_water", "maxwell", "wave"])
def test_a_set_has_a_manufactured_solution_with_a_positive_pressure(name, axes, geometry):
    problem = pde(axes, equations={name: {}}, geometry=geometry).problem
    scope = Scope(problem.spec.system, problem.spec.given(problem.solution))
    assert np.all(problem.sampled(scope.values.get("p", problem.values[:1])) > 0)


def test_the_unknowns_of_a_pde_are_the_conserved_variables():
    def names(*args, **keys):
        return " ".join(pde(*args, **keys).names)

    assert names("xy", equations={"euler": {}}) == "rho mx my energy"
    assert names("x", equations={"ideal_mhd": {}}, parameters={"Bx": 1}).endswith("energy By Bz")
    polarised = {"D": [0, 0, "Dz"], "B": ["Bx", "By", 0]}
    assert names("xy", equations={"maxwell": {}}, definitions=polarised) == "Dz Bx By"
    with pytest.raises(BadField, match="changes this component"):
        names("xy", equations={"maxwell": {}}, definitions={**polarised, "B": ["Bx", 0, 0]})
    assert names("x", equations={"wave": "-diff(wave, x)"}) == "wave"


@pytest.mark.parametrize("name", SETS)
def test_a_printed_set_can_be_pasted(name):
    assert name in CliRunner().invoke(main, ["equations"]).output
    printed = CliRunner().invoke(main, ["equations", name, "--axes", "x,y", "--kind", "pde"])
    assert pde("xy", **yaml.safe_load(printed.output)).names
    entry = yaml.safe_load(CliRunner().invoke(main, ["equations", name, "--axes", "x,y"]).output)
    fields = ["rho", "u", "v", "w", "p", "h", "Ex", "Ey", "Ez", "Bx", "By", "Bz"]
    fields += ["c"] * (name != "wave")
    assert residual(entry, ["x", "y"], dict.fromkeys(fields, "1 + x*y*t")) > 0
