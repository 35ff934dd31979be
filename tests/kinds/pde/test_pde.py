import math
import shutil
import sys

import numpy as np
import pytest
import sympy
from helpers.pde_solvers import burgers
from helpers.projects import PHYSVERIFY
from scipy.linalg import solve_banded

from physverify import InputError, run_pde_checks

BURGERS = {
    "order": 2,
    "domain": {"x": [0, "2*pi"]},
    "periodic": ["x"],
    "parameters": {"nu": 0.1},
    "equations": {"u": "-u*diff(u, x) + nu*diff(u, x, 2)"},
    "t_end": 0.5,
}
ROD = {
    "order": 2,
    "args": ["source", "boundary", "gradient", "n"],
    "domain": {"x": [0, 2]},
    "equations": {"u": "0.7*diff(u, x, 2) - 2*u"},
}
SQUARE = {"order": 2, "domain": {"x": [0, 1], "y": [0, 2]}, "equations": {"u": "laplacian(u)"}}


def rod(source, boundary, gradient, n, flux=1.0, left=1.0, is_first_order=False, warp=0):
    x, dx = np.linspace(0, 2, n + 1, retstep=True)
    side, rhs = 0.7 / dx**2, source(x) + warp * boundary(x) ** 3
    bands = np.array([[-side], [2 * side + 2], [-side]]) * np.ones(n + 1)
    bands[0, 1], bands[1, 0], rhs[0] = 0, 1, left * boundary(0.0)
    bands[2, -2], rhs[-1] = -2 * side, rhs[-1] + flux * 2 * side * dx * gradient(2.0)
    if is_first_order:
        bands[1, -1], bands[2, -2], rhs[-1] = 1, -1, dx * gradient(2.0)
    return x, solve_banded((1, 1), bands, rhs)


def fourier(source, n, arrange=lambda x, y, u: (x, y, u), rows=1, stretch=1):
    """Second differences on a periodic box, by their symbol. The mean comes out zero."""
    x, y = np.arange(n) / n, 2 * np.arange(rows * n) / (rows * n)
    along = [(2 * np.sin(np.pi * np.arange(z.size) / z.size) / z[1]) ** 2 for z in (x, y)]
    symbol = along[0][:, None] + stretch * along[1]
    symbol[0, 0] = math.inf
    return arrange(x, y, np.fft.ifft2(np.fft.fft2(source(x[:, None], y)) / symbol).real)


def heat(source, initial, t_end, n, n_steps, weight=0.5, lag=0.0, extra=0):
    """Zero at both ends; `weight` 0 is explicit, and 1/2 Crank-Nicolson."""
    x, dx = np.linspace(0, 1, n + 1, retstep=True)
    x, dt = x[1:-1], t_end / n_steps
    r, u = 0.3 * dt / dx**2, initial(x)
    bands = np.array([[-r * weight], [1 + 2 * r * weight], [-r * weight]]) * np.ones(n - 1)
    padded = np.zeros(n + 1)
    for k in range(n_steps + extra):
        padded[1:-1] = u
        known = u + r * (1 - weight) * np.diff(padded, 2)
        u = solve_banded((1, 1), bands, known + dt * source(x, (k + weight - lag) * dt))
    return x, u


def statuses(report):
    return [result.status for result in report.results]


def causes(report):
    return next((result.diagnosis for result in report.results if result.diagnosis), [])


def term(text, factor):
    return {"kind": "term", "equation": "u", "term": text, "factor": pytest.approx(factor, 2e-4)}


@pytest.mark.parametrize(
    ("fault", "found"),
    [
        ({"nu": 0.11}, [term("nu*diff(u, x, 2)", 1.1)]),
        ({"speed": lambda u: -u}, [term("-u*diff(u, x)", -1)]),
        ({"speed": lambda u: 1.001 * u}, [term("-u*diff(u, x)", 1.001)]),
        ({"middle": 0}, [{"kind": "stage", "stage": 2, "observed": 0, "expected": 0.5}]),
        ({"extra": -1}, [{"kind": "steps", "observed": 23, "expected": 24}]),
        ({"speed": np.sin}, []),
    ],
)
def test_faults_of_an_unsteady_nonlinear_solver(fault, found):
    report = run_pde_checks(burgers, **BURGERS, options=fault)
    assert (statuses(report), causes(report)) == (["FAIL"], found)


@pytest.mark.parametrize(
    ("fault", "where"),
    [
        ({"flux": -1}, ["x = 2"]),
        ({"is_first_order": True}, ["x = 2"]),
        ({"left": 0}, ["x = 0"]),
        ({"left": 0, "flux": 0.5}, ["x = 0", "x = 2"]),
    ],
)
def test_a_faulty_boundary_is_named(fault, where):
    report = run_pde_checks(rod, **ROD, options=fault)
    assert causes(report) == [{"kind": "boundary", "where": place} for place in where]
    assert f"at the boundary `{where[0]}`" in report.results[0].message.splitlines()[0]


def test_one_axis_of_a_laplacian_is_named_and_a_fault_inside_is_not_put_on_a_wall():
    report = run_pde_checks(fourier, **SQUARE, periodic=True, options={"stretch": 4})
    assert causes(report) == [term("diff(u, y, 2)", 4)]
    report = run_pde_checks(rod, **ROD, options={"warp": 0.1})
    assert (statuses(report), causes(report)) == (["FAIL"], [])


def test_correct_solvers_pass_with_both_norms_and_a_picture():
    for solve, keys in ((burgers, BURGERS), (rod, ROD), (rod, {**ROD, "norm": "l2"})):
        (result,) = run_pde_checks(solve, **keys).results
        assert result.status == "PASS"
        assert result.errors == pytest.approx(result.evidence["norms"][keys.get("norm", "max")])
        assert max(map(abs, result.plots[0]["values"])) == result.evidence["norms"]["max"][-1]


@pytest.mark.parametrize("rows", [1, 2])
@pytest.mark.parametrize(
    ("arrange", "reason"),
    [
        (lambda x, y, u: (x, y, u + 5), "order-confirmed"),
        (lambda x, y, u: (*np.meshgrid(x, y), u.T), "order-confirmed"),
        (lambda x, y, u: (np.repeat(x, y.size), np.tile(y, x.size), u.ravel()), "order-confirmed"),
        (lambda x, y, u: (x, y, u.T), "transposed"),
        (lambda x, y, u: (x, y, u[1:]), "wrong-shape"),
        (lambda x, y, u: (x[[0, -1]].round(), y, u[[0, 0]]), "wrong-shape"),
        (lambda x, y, u: (x, y, u * math.nan), "non-finite"),
    ],
)
def test_layouts_of_a_field_that_is_fixed_only_up_to_a_constant(arrange, reason, rows):
    options = {"arrange": arrange, "rows": rows}
    report = run_pde_checks(fourier, **SQUARE, periodic=["x", "y"], options=options)
    assert [result.reason for result in report.results] == [reason]


def test_orders_in_space_and_time_are_judged_apart():
    keys = {"domain": {"x": [0, 1]}, "equations": {"u": "0.3*diff(u, x, 2)"}, "t_end": 0.2}
    keys |= {"args": ["source", "initial", "t_end", "n", "n_steps"], "boundaries": {"x": 0}}
    keys |= {"ns": [6, 12, 24, 48]}
    assert statuses(run_pde_checks(heat, **keys, order=2)) == ["PASS"] * 3
    explicit = {**keys, "options": {"weight": 0}}
    assert statuses(run_pde_checks(heat, **explicit, order={"space": 2, "time": 1})) == ["PASS"] * 3
    assert statuses(run_pde_checks(heat, **explicit, order=2)) == ["PASS", "FAIL", "PASS"]
    short = run_pde_checks(
        heat, **keys, order={"space": 2, "time": 1}, options={"weight": 1, "extra": -1}
    )
    assert causes(short) == [{"kind": "steps", "observed": 10, "expected": 11}]
    stale = run_pde_checks(heat, **keys, order=2, options={"lag": 0.5})
    assert causes(stale) == [{"kind": "stage", "stage": 1, "observed": 0, "expected": 0.5}]


def test_a_solver_that_does_nothing_does_not_pass_a_whole_period():
    def idle(initial, t_end, n):
        return np.linspace(0, 2 * np.pi, n), initial(np.linspace(0, 2 * np.pi, n))

    keys = {**BURGERS, "equations": {"u": "-diff(u, x)"}, "solution": "sin(x - t)", "t_end": "2*pi"}
    assert not run_pde_checks(idle, **keys, args=["initial", "t_end", "n"]).passed


def test_a_term_that_the_solution_leaves_at_zero_is_reported():
    report = run_pde_checks(rod, **ROD, solution="1 + x")
    assert statuses(report) == ["EXACT", "INCONCLUSIVE"]
    assert "`0.7*diff(u, x, 2)` in the equation for `u` stays at zero" in report.results[1].message


@pytest.mark.parametrize("ends", [[0, 0], [300, 350], ["insulated", 1], ["given", "insulated"]])
def test_the_solution_meets_what_is_built_into_the_solver(ends):
    seen = {}

    def spy(source, boundary, gradient, n):
        seen.update(value=boundary(np.array([0, 2])), slope=gradient(np.array([0, 2])))
        return rod(source, boundary, gradient, n)

    assert run_pde_checks(spy, **ROD, boundaries={"x": ends}).passed
    for end, value, slope in zip(ends, seen["value"], seen["slope"], strict=True):
        assert (abs(slope) < 1e-12) == (end == "insulated")
        assert abs(value) > 0.1 if isinstance(end, str) else value == pytest.approx(end)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"equations": {"u": "u_xx"}}, "write a derivative as"),
        ({"equations": {"u": "diff(u, y)"}}, "must be along x"),
        ({"equations": {"u": "diff(u, x, 0.5)"}}, "write a derivative as"),
        ({"equations": {"u": "log(u - 2)"}}, "not finite on the solution"),
        ({"periodic": ["z"]}, "z is not among x"),
        ({"solution": "x*t"}, "u is not periodic in x"),
        ({"order": {"space": 2, "time": 1}}, "takes n_steps or dt"),
        ({"domain": {"x": [0, "4*pi"]}}, "return the whole grid"),
        ({"domain": {"x": [10, 20]}}, "the solver's points have x from 0"),
        ({"units": {"x": "m", "u": "m/s", "nu": "m/s"}}, "cannot be added"),
    ],
)
def test_a_faulty_entry_is_refused(keys, words):
    with pytest.raises(InputError, match=words):
        run_pde_checks(burgers, **{**BURGERS, **keys})


SYSTEM = """
    checks:
      - kind: pde
        name: a system */ with "awkward" names
        command: ./solve {n}
        order: 2
        domain: {x: [0, 1], lambda: [0, 2]}
        equations:
          T: diff((1 + T^2)*diff(T, x), x) + abs(c - 2)^1.5*diff(T, lambda) - max(c, 0.2)
          c: laplacian(c) - exp(-1/T)*c^3 + sign(c)*log1p(T)
        solution: {T: 2 + sin(x + 2*lambda)*exp(-t), c: cbrt(1 + x*lambda + t)}
        t_end: 1
"""
CALLS = ["source_T", "source_c", "boundary_c", "gradient_x2_T"]
PROGRAMS = {
    "c": (
        "mms.h",
        '#include <stdio.h>\n#include "mms.h"\nint main(void) {\n%s\n}',
        'printf("%%.17g\\n", mms_%s(0.3, 0.7, 0.2));',
        "cc -Wall -Wextra -Werror -o main main.c -lm",
    ),
    "fortran": (
        "mms.f90",
        "use mms\n%s\nend",
        "print *, mms_%s(0.3d0, 0.7d0, 0.2d0)",
        "gfortran -std=f2008 -o main mms.f90 main.f90",
    ),
    "python": ("mms.py", "from mms import *\n%s", "print(mms_%s(0.3, 0.7, 0.2))", None),
    "julia": ("mms.jl", 'include("mms.jl")\n%s', "println(mms_%s(0.3, 0.7, 0.2))", None),
}


@pytest.mark.parametrize("language", PROGRAMS)
def test_printed_functions_run_and_agree_with_sympy(project, language):
    file, main, call, build = PROGRAMS[language]
    tool = build.split()[0] if build else sys.executable if language == "python" else language
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    project.write("verify_it.yaml", SYSTEM)
    project.write(
        file, project.call(*PHYSVERIFY, "source", "verify_it.yaml", "--language", language).stdout
    )
    name = "main." + {"h": "c"}.get(file[4:], file[4:])
    project.write(name, main % "\n".join(call % function for function in CALLS))
    if build:
        assert project.call(*build.split()).stderr == ""
    printed = project.call(*(["./main"] if build else [tool, name])).stdout.split()

    x, y, t = sympy.symbols("x y t")
    T, c = 2 + sympy.sin(x + 2 * y) * sympy.exp(-t), sympy.cbrt(1 + x * y + t)
    expected = [
        T.diff(t) - ((1 + T**2) * T.diff(x)).diff(x) - (2 - c) ** 1.5 * T.diff(y) + c,
        c.diff(t) - c.diff(x, 2) - c.diff(y, 2) + sympy.exp(-1 / T) * c**3 - sympy.log(1 + T),
        c,
        T.diff(y),
    ]
    values = [float(each.subs({x: 0.3, y: 0.7, t: 0.2})) for each in expected]
    assert list(map(float, printed)) == pytest.approx(values, rel=1e-13)


def test_source_refuses_a_spec_with_no_such_entry(project):
    project.write("verify_it.yaml", SYSTEM)
    done = project.call(*PHYSVERIFY, "source", "verify_it.yaml", "-l", "c", "-k", "other")
    assert (done.returncode, done.stdout) == (2, "")
    assert "choose one with -k" in done.stderr


def test_rounded_coordinates_are_a_floor(project):
    project.write(
        "verify_it.yaml",
        f"""
        checks:
          - kind: pde
            name: short coordinates
            command: {sys.executable} -S solve.py {{n}}
            order: 2
            domain: {{x: [0, 1]}}
            equations: {{u: -u}}
            solution: exp(x)
    """,
    )
    rows = "for k in range(n + 1): print('%.3f' % (k / n), math.exp(k / n) * (1 + 0.01 / n**2))"
    project.write("solve.py", f"import math, sys\nn = int(sys.argv[1])\n{rows}")
    assert project.run().reasons == ["too-few-digits"]


def test_our_own_solution_handed_back_is_no_evidence():
    def idle(source, boundary, gradient, n):
        return np.linspace(0, 2, n), boundary(np.linspace(0, 2, n))

    assert not run_pde_checks(idle, **ROD).passed


@pytest.mark.parametrize(("speed", "passes"), [(1, True), (-1, False)])
def test_a_wave_that_goes_the_wrong_way_for_a_whole_period(speed, passes):
    keys = {**BURGERS, "equations": {"u": "-diff(u, x)"}, "solution": "sin(x - t)", "t_end": "2*pi"}
    options = {"nu": 0, "speed": lambda u: speed}
    assert run_pde_checks(burgers, **keys, options=options).passed == passes


def layered(source, boundary, n):
    """Conductivity 1, and 2 beyond the middle, which is a node."""
    x = np.linspace(0, 1, n + 1)
    k = np.r_[0, 1 + (x[1:] > 0.5 + 1e-9), 0] * n**2
    bands = np.array([-k[:-1], k[:-1] + k[1:], -k[1:]], float)
    rhs = (source(x - 1e-9) + source(x + 1e-9)) / 2
    bands[0, 1], bands[2, -2], bands[1, [0, -1]], rhs[[0, -1]] = 0, 0, 1, boundary(x[[0, -1]])
    return x, solve_banded((1, 1), bands, rhs)


def test_the_derivative_of_a_jump_is_refused_unless_the_flux_is_continuous():
    keys = {"order": 2, "domain": {"x": [0, 1]}, "definitions": {"k": "1 + heaviside(x - 0.5)"}}
    keys["equations"] = {"u": "diff(k*diff(u, x), x)"}
    with pytest.raises(InputError, match=r"derivative of a jump near x = 0\.5"):
        run_pde_checks(layered, **keys)
    report = run_pde_checks(
        layered, **keys, solution="2 + (exp(x - 0.5) - 1)/(1 + heaviside(x - 0.5))"
    )
    assert statuses(report) == ["PASS"]


@pytest.mark.parametrize("is_mirrored", [False, True])
@pytest.mark.parametrize("is_insulated", [False, True])
def test_a_fixed_end_beside_one_with_zero_data_of_either_kind(is_insulated, is_mirrored):
    def solve(source, n):
        x = np.linspace(0, 1, n + 1)[:: -1 if is_mirrored else 1]
        bands, rhs = np.array([[-1.0], [2], [-1]]) * np.ones(n + 1), source(x) / n**2
        bands[0, 1], bands[1, 0], rhs[0] = 0, 1, 1
        bands[2, -2], rhs[-1] = (-2, rhs[-1]) if is_insulated else (0, 0)
        return x, solve_banded((1, 1), bands, rhs)

    ends = {"x": [1, "given"][:: -1 if is_mirrored else 1]}
    keys = {"order": 2, "domain": {"x": [0, 1]}, "equations": {"u": "diff(u, x, 2)"}}
    assert statuses(run_pde_checks(solve, **keys, boundaries=ends, args=["source", "n"])) == [
        "PASS"
    ]


def test_scattered_values_may_be_a_column():
    def as_column(x, y, u):
        return *(each.ravel() for each in np.meshgrid(x, y, indexing="ij")), u.reshape(-1, 1)

    report = run_pde_checks(fourier, **SQUARE, periodic=True, options={"arrange": as_column})
    assert statuses(report) == ["PASS"]


@pytest.mark.parametrize("own", [{}, {"solution": "2 + sin(3*x)"}])
@pytest.mark.parametrize(("sweeps", "status"), [(5, "INCONCLUSIVE"), (None, "PASS")])
def test_an_iteration_from_our_solution_must_get_away_from_it(sweeps, status, own):
    """A few sweeps with a wrong sign leave an error of order 2."""

    def solve(source, boundary, n):
        x = np.linspace(0, 1, n + 1)
        u, rhs = boundary(x), source(x)[1:-1] / n**2
        for _ in range(sweeps or 0):
            u[1:-1] = (u[2:] + u[:-2] - rhs) / 2
        if sweeps is None:
            bands = np.array([[-1.0], [2], [-1]]) * np.ones(n - 1)
            u[1:-1] += solve_banded((1, 1), bands, rhs + np.diff(u, 2))
        return x, u

    keys = {"order": 2, "domain": {"x": [0, 1]}, "equations": {"u": "diff(u, x, 2)"}, **own}
    assert statuses(run_pde_checks(solve, **keys)) == [status]


HEAT = {
    "order": {"space": 2, "time": 1},
    "args": ["source", "initial", "t_end", "n", "n_steps"],
    "domain": {"x": [0, 1]},
    "boundaries": {"x": 0},
    "equations": {"u": "0.3*diff(u, x, 2)"},
    "t_end": 0.05,
    "ns": [6, 12, 24, 48],
}


@pytest.mark.parametrize("refusal", [AssertionError, Exception])
def test_a_solver_that_guards_its_own_stability_gets_more_steps(refusal):
    def solve(source, initial, t_end, n, n_steps):
        if 0.3 * t_end / n_steps * n**2 > 0.2:
            raise refusal("the step is too long")
        return heat(source, initial, t_end, n, n_steps, weight=0)

    assert statuses(run_pde_checks(solve, **HEAT)) == ["PASS"] * 3


def test_more_steps_do_not_excuse_nan():
    def solve(source, initial, t_end, n, n_steps):
        return np.linspace(0, 1, n), np.full(n, np.nan)

    assert [result.reason for result in run_pde_checks(solve, **HEAT).results] == ["non-finite"]


def test_a_solver_may_take_the_level_that_its_walls_leave_free_from_boundary():
    def solve(source, boundary, gradient, n):
        x, dx = np.linspace(0, 1, n + 1, retstep=True)
        matrix = (2 * np.eye(n + 1) - np.eye(n + 1, k=1) - np.eye(n + 1, k=-1)) / dx**2
        matrix[0, 1] = matrix[-1, -2] = -2 / dx**2
        rhs = source(x)
        rhs[[0, -1]] += 2 / dx * gradient(x[[0, -1]]) * [-1, 1]
        u = np.linalg.lstsq(matrix, rhs, rcond=1e-12)[0]
        return x, u + np.mean(boundary(x) - u)

    keys = {**ROD, "domain": {"x": [0, 1]}, "equations": {"u": "diff(u, x, 2)"}}
    assert statuses(run_pde_checks(solve, **keys)) == ["PASS"]
