"""Vector equations, curved geometries and bundled sets, on real solvers."""

import numpy as np
import pytest

from physverify import run_pde_checks
from physverify.kinds.pde.check import read_spec
from physverify.kinds.pde.source_code import source_code

pytestmark = pytest.mark.slow


def stepped(slope, u, t_end, steps):
    dt = t_end / steps
    for t in dt * np.arange(steps):
        k1 = slope(u, t)
        k2 = slope(u + dt * k1, t + dt)
        u = u + dt / 6 * (k1 + k2 + 4 * slope(u + dt / 4 * (k1 + k2), t + dt / 2))
    return u


def shell(gamma=1.4, hoop=2):
    """Gas between two spheres, by central fluxes with a little dissipation."""

    def solve(source, initial, boundary, t_end, n):
        h = 1 / n
        wide = 1 + h * np.arange(-2, n + 3)
        r = wide[2:-2]

        def slope(inner, t):
            q = boundary(wide, t)
            q[:, 2:-2] = inner
            u = q[1] / q[0]
            p = (gamma - 1) * (q[2] - q[1] * u / 2)
            flux = wide**2 * np.array([q[1], q[1] * u + p, (q[2] + p) * u])
            change = (flux[:, 1:-3] - flux[:, 3:-1]) / (2 * h * r**2) - 0.1 * np.diff(q, 4) / h
            change[1] += hoop * p[2:-2] / r
            return change + source(r, t)

        return r, *stepped(slope, initial(r), t_end, int(np.ceil(6 * t_end / h)))

    keys = {"args": ["source", "initial", "boundary", "t_end", "n"], "order": 2, "norm": "l2"}
    keys |= {"domain": {"r": [1, 2]}, "geometry": "spherical", "t_end": 0.1}
    units = {"r": "m", "rho": "kg/m^3", "momentum": "kg/m^2/s", "energy": "Pa"}
    return run_pde_checks(solve, equations={"euler": {}}, units=units, **keys).results[0]


def test_a_gas_in_a_shell():
    assert shell().status == "PASS"
    assert shell(hoop=1).status == "FAIL"
    assert "gamma acts like 1.5" in shell(gamma=1.5).advice


def pipe(curvature=1, is_in_flux_form=True):
    """Heat in a pipe's wall, and the swirl of a fluid between its faces."""

    def solve(source, initial, t_end, n):
        faces, h = np.linspace(1, 2, n + 1, retstep=True)
        r = faces[1:] - h / 2

        def slope(q, t):
            ends = np.array([[1], [-1], [-1]])
            slopes = np.diff(np.hstack([ends * q[:, :1], q, ends * q[:, -1:]])) / h
            area = r if is_in_flux_form else r + h * h
            change = np.diff(faces * slopes) / (h * area)
            change[1:] -= curvature * q[1:] / r**2
            return 0.1 * change + source(r, t)

        return r, *stepped(slope, initial(r), t_end, int(np.ceil(0.25 * t_end / h**2)))

    return run_pde_checks(
        solve,
        domain={"r": [1, 2]},
        geometry="cylindrical",
        definitions={"U": ["u", "v"]},
        equations={"T": "0.1*laplacian(T)", "U": "0.1*laplacian(U)"},
        boundaries={"r": 0, "T": {"r": "insulated"}},
        conserved=["T"],
        order=2,
        t_end=0.2,
    ).results


def test_the_vector_laplacian_and_the_volume_of_a_cylinder():
    assert {result.status for result in pipe()} == {"PASS"}
    assert pipe(curvature=0)[0].status == "FAIL"
    assert "not-conserved" in [result.reason for result in pipe(is_in_flux_form=False)]


def test_a_condition_is_printed_for_programs():
    equation = "diff(u, x, 2) - where(x > 0.5, sqrt(x - 0.5), 2)*u"
    problem = read_spec({"domain": {"x": [0, 1]}, "equations": {"u": equation}, "order": 2}).problem
    names, x = {}, np.linspace(0, 1, 8)
    exec(source_code(problem, "python"), names)
    with np.errstate(invalid="ignore"):
        assert names["mms_source"](x) == pytest.approx(problem.callback("source")(x))
    for language in ("c", "fortran", "julia"):
        assert "mms_source" in source_code(problem, language)
