"""Robin ends, and domains that are a part of the box."""

import numpy as np
import pytest
from helpers import wall_solvers as walls

from physverify import InputError, run_pde_checks

TIP = "-k*diff(T, x) = h*(T - 20)"
FIN = {
    "order": 2,
    "args": ["source", "n"],
    "domain": {"x": [0, 0.5]},
    "boundaries": {"x": [100, TIP]},
    "parameters": {"k": 10, "h": 25},
    "equations": {"T": "k*diff(T, x, 2) - 8*(T - 20)"},
}
HEATED = {**FIN, "boundaries": {"x": ["-k*diff(T, x) = 300", TIP]}}
GIVEN = {**FIN, "boundaries": {}, "args": ["source", "n", "boundary", "gradient"]}
AT_TIP = [{"kind": "boundary", "where": "x = 0.5"}]


@pytest.mark.parametrize(("keys", "options"), [(FIN, {}), (HEATED, {"heater": 300}), (GIVEN, {})])
def test_a_convective_end_is_built_in_or_given(keys, options):
    assert run_pde_checks(walls.fin, **keys, options=options).severity == "NONE"


@pytest.mark.parametrize(
    ("keys", "fault", "found"),
    [
        (FIN, {"h": 26}, AT_TIP),
        (FIN, {"tip": 1}, AT_TIP),
        (GIVEN, {"h": 26}, AT_TIP),
        (FIN, {"air": 21}, []),
        (HEATED, {"heater": -300}, []),
    ],
)
def test_a_fault_in_such_an_end_fails(keys, fault, found):
    (result,) = run_pde_checks(walls.fin, **keys, options=fault).results
    assert (result.status, result.diagnosis) == ("FAIL", found)


def test_both_ends_of_a_plate_may_lose_heat():
    ends = {"x": ["diff(u, x) = 2*(u - 1)", "-diff(u, x) = 0.5*(u - 1)"], "y": "insulated"}
    keys = {"order": 2, "domain": {"x": [0, 1], "y": [0, 1]}, "t_end": 0.3, "boundaries": ends}
    report = run_pde_checks(walls.cooling_plate, **keys, equations={"u": "0.1*laplacian(u)"})
    assert report.severity == "NONE"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"boundaries": {"x": [100, "-k*diff(T, x) = T^4"]}}, "must be linear in T"),
        ({"boundaries": {"x": [100, "diff(T, x, 2) = T"]}}, "must be linear in T"),
        ({"boundaries": {"x": [100, "k = 3"]}}, "must be linear in T"),
        ({"boundaries": {"x": [100, "T + diff(T, x)"]}}, "or a condition, such as"),
        ({"solution": "100 + sin(x)"}, "T breaks the boundaries at an end of x"),
    ],
)
def test_a_faulty_condition_is_refused(keys, words):
    with pytest.raises(InputError, match=words):
        run_pde_checks(walls.fin, **{**FIN, **keys})


BOX = {"order": 2, "domain": {"x": [-1, 1], "y": [-1, 1]}, "equations": {"u": "laplacian(u) - u"}}
DISC, RING, HOLE = "x^2 + y^2 < 1", "0.4 < sqrt(x^2 + y^2) < 1", "x^2 + y^2 > 0.16"
MESHES = {DISC: walls.disc_mesh, RING: walls.ring_mesh, HOLE: walls.holed_plate_mesh}
MASKS = {
    DISC: lambda x, y: x * x + y * y < 1,
    RING: lambda x, y: abs(x * x + y * y - 0.58) < 0.42,
    HOLE: lambda x, y: x * x + y * y > 0.16,
    "x + y < -0.5": lambda x, y: x + y < -0.5,
}


def on_mesh(shape, keys, **options):
    pytest.importorskip("skfem")
    names = ["source", "n", *["boundary"] * ("boundaries" not in keys)]
    keys = {**keys, "ns": [2, 3, 4, 5] if shape == DISC else [3, 6, 12, 24], "norm": "l2"}
    options |= {"mesh": MESHES[shape]}
    return run_pde_checks(
        walls.elements, **BOX, **keys, args={k: k for k in names}, options=options
    )


@pytest.mark.slow
@pytest.mark.parametrize("shape", MESHES)
def test_finite_elements_on_a_curved_domain(shape):
    fixed = {"where": shape, "boundaries": {"where": 0, "x": 0, "y": 0}}
    for keys in ({}, {"where": shape}, fixed):
        assert on_mesh(shape, keys).severity == "NONE"


@pytest.mark.slow
def test_a_hole_and_the_sides_may_have_other_conditions():
    cold = {"where": HOLE, "boundaries": {"where": 0, "x": "insulated", "y": "insulated"}}
    free = {"where": HOLE, "boundaries": {"where": "insulated", "x": 0, "y": 0}}
    assert on_mesh(HOLE, cold, fixed=lambda x: np.hypot(*x) < 0.5).severity == "NONE"
    assert on_mesh(HOLE, free, fixed=lambda x: np.hypot(*x) > 0.5).severity == "NONE"
    assert not on_mesh(HOLE, cold).passed


@pytest.mark.slow
def test_a_term_is_named_on_a_ring():
    (result,) = on_mesh(RING, {"where": RING}, k=1.1).results
    assert [(x["term"], x["factor"]) for x in result.diagnosis] == [("laplacian(u)", 1.1)]


@pytest.mark.parametrize("where", MASKS)
@pytest.mark.parametrize("outside", [0.0, "masked", "left out"])
def test_a_masked_grid_may_hold_anything_outside(where, outside):
    options = {"inside": MASKS[where], "outside": outside}
    assert run_pde_checks(walls.masked, **BOX, where=where, options=options).severity == "NONE"


def test_a_solution_need_be_finite_only_inside():
    options = {"inside": MASKS[HOLE], "outside": np.nan}
    keys = {**BOX, "where": HOLE, "solution": "x + log(x^2 + y^2 - 0.02)"}
    assert run_pde_checks(walls.masked, **keys, options=options).passed


@pytest.mark.slow
def test_no_end_of_the_box_is_blamed_that_the_domain_does_not_reach():
    def stairs(source, boundary, n):
        def at_wall(x, y):
            share = 0.95 / np.maximum(np.hypot(x, y), 0.1)
            return boundary(share * x, share * y)

        return walls.masked(source, at_wall, n, lambda x, y: np.hypot(x, y) < 0.95, np.nan)

    (result,) = run_pde_checks(stairs, **BOX, where="x^2 + y^2 < 0.95^2").results
    assert (result.status, result.diagnosis) == ("FAIL", [])


def test_a_mask_hides_no_fault():
    options = {"inside": MASKS[RING], "outside": np.nan}
    assert not run_pde_checks(
        walls.masked, **BOX, where=RING, options={**options, "k": 1.05}
    ).passed
    assert not run_pde_checks(walls.masked, **BOX, where=DISC, options=options).passed
    (result,) = run_pde_checks(walls.masked, **BOX, options=options).results
    assert (result.reason, "say so under where" in result.advice) == ("non-finite", True)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "say which under where"),
        ({"where": DISC}, "the solver has no point near"),
        ({"where": "x^2 + y^2 < 0.001"}, "under 1% of the box"),
        ({"where": "u < 1"}, "formulas of the coordinates"),
        ({"where": "abs(x) + y < 0", "boundaries": {"where": 0}}, "no smooth solution"),
        ({"where": DISC, "boundaries": {"where": 0}, "solution": "1 + x"}, "on the wall of where"),
        ({"boundaries": {"where": 0}}, "where is not among"),
    ],
)
def test_a_domain_that_does_not_fit_is_refused(keys, words):
    options = {"inside": MASKS["x + y < -0.5"], "outside": "left out"}
    with pytest.raises(InputError, match=words):
        run_pde_checks(walls.masked, **BOX, **keys, ns=[24, 48, 96], options=options)


def test_a_steady_pass_says_up_to_which_grid_it_holds():
    (result,) = run_pde_checks(walls.fin, **FIN).results
    assert "tested up to n = 96; on a finer grid, an iteration may stop short" in result.message
