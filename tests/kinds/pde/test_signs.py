"""A wrong sign is named, even where it makes the problem ill-posed and the run blows up."""

import numpy as np
import pytest

from physverify import run_pde_checks

pytestmark = pytest.mark.slow

RING = {"domain": {"x": [0, "2*pi"]}, "periodic": ["x"], "order": 2, "t_end": 0.5}
ROD = {"domain": {"x": [0, 1]}, "order": 2}


def d1(u, h):
    return (np.roll(u, -1) - np.roll(u, 1)) / (2 * h)


def d2(u, h):
    return (np.roll(u, -1) - 2 * u + np.roll(u, 1)) / h**2


def stepped(slope, u, t_end, steps):
    dt = t_end / steps
    for t in dt * np.arange(steps):
        u = u + dt * slope(u + dt / 2 * slope(u, t), t + dt / 2)
    return u


def ring(slope, step):
    def solve(source, initial, t_end, n):
        x, h = np.linspace(0, 2 * np.pi, n, endpoint=False, retstep=True)
        steps = int(np.ceil(t_end / step(h)))
        u = stepped(lambda u, t: slope(u, h) + source(x, t), initial(x), t_end, steps)
        return x, *np.atleast_2d(u)

    return solve


def plate(along_x=1, along_y=1, forcing=1, step=0.2):
    def solve(source, initial, boundary, t_end, n):
        (x, dx), (y, dy) = (np.linspace(0, end, n + 1, retstep=True) for end in (1.5, 1))
        X, Y, steps = x[:, None], y[None, :], int(np.ceil(0.1 * t_end / (step * dy**2)))
        T, dt = initial(X, Y), t_end / steps
        for k in range(steps):
            slope = along_x * np.diff(np.vstack([T, T[-2]]), 2, axis=0)[:, 1:-1] / dx**2
            slope += along_y * np.diff(T, 2, axis=1)[1:] / dy**2
            T[1:, 1:-1] += dt * (0.1 * slope + forcing * source(X, Y, k * dt)[1:, 1:-1])
            walls = boundary(X, Y, (k + 1) * dt)
            T[0], T[:, 0], T[:, -1] = walls[0], walls[:, 0], walls[:, -1]
        return x, y, T

    return solve, {
        "args": ["source", "initial", "boundary", "t_end", "n"],
        "domain": {"x": [0, 1.5], "y": [0, 1]},
        "boundaries": {"x": ["given", "insulated"]},
        "parameters": {"alpha": 0.1},
        "equations": {"T": "alpha*laplacian(T)"},
        "order": 2,
        "t_end": 0.5,
    }


def burgers(viscous, nu=0.1):
    def slope(u, h):
        return -u * d1(u, h) + viscous * nu * d2(u, h)

    keys = {"parameters": {"nu": nu}, "equations": {"u": "-u*diff(u, x) + nu*diff(u, x, 2)"}}
    return ring(slope, lambda h: min(0.4 * h, 0.3 * h * h / nu)), RING | keys


def string(sign):
    solve = ring(lambda u, h: np.array([u[1], sign * 4 * d2(u[0], h)]), lambda h: 0.2 * h)
    return solve, RING | {"equations": {"wave": {"c": 2}}}


def film(sign):
    solve = ring(lambda u, h: -d1(u, h) - sign * 0.01 * d2(d2(u, h), h), lambda h: min(h, 9 * h**4))
    keys = {"equations": {"u": "-diff(u, x) - 0.01*diff(u, x, 4)"}, "ns": [12, 16, 24, 32, 48]}
    return solve, RING | keys


def rod(diffusion=1, forcing=1):
    """Crank and Nicolson's method, with the steps that it is given."""

    def solve(source, initial, t_end, n, n_steps):
        (x, h), dt, eye = np.linspace(0, 1, n + 1, retstep=True), t_end / n_steps, np.eye(n - 1)
        half = diffusion * dt / 2 * (np.eye(n - 1, k=1) - 2 * eye + np.eye(n - 1, k=-1)) / h**2
        inverse, u = np.linalg.inv(eye - half), initial(x)
        for k in range(n_steps):
            pushed = forcing * dt * source(x[1:-1], (k + 0.5) * dt)
            u[1:-1] = inverse @ (u[1:-1] + half @ u[1:-1] + pushed)
        return x, u

    keys = {"args": ["source", "initial", "t_end", "n", "n_steps"], "boundaries": {"x": 0}}
    return solve, ROD | keys | {"equations": {"u": "diff(u, x, 2)"}, "t_end": 0.2}


def spectral(sign):
    def solve(source, initial, t_end, n, n_steps):
        x, k = np.linspace(0, 2 * np.pi, n, endpoint=False), np.fft.rfftfreq(n, 1 / n)

        def slope(u, t):
            return np.fft.irfft(-sign * 0.5 * k**2 * np.fft.rfft(u), n) - u**3 + source(x, t)

        return x, stepped(slope, initial(x), t_end, n_steps)

    keys = {"args": ["source", "initial", "t_end", "n", "n_steps"], "order": "spectral"}
    return solve, RING | keys | {
        "equations": {"u": "0.5*diff(u, x, 2) - u^3"},
        "ns": [8, 16, 24, 32],
    }


def steady(diffusion=1, decay=1, forcing=1):
    def solve(source, boundary, n):
        (x, h), eye = np.linspace(0, 1, n + 1, retstep=True), np.eye(n + 1)
        matrix = diffusion * (np.eye(n + 1, k=1) - 2 * eye + np.eye(n + 1, k=-1)) / h**2
        matrix, known = matrix - decay * 3 * eye, -forcing * source(x)
        matrix[[0, -1]], known[[0, -1]] = eye[[0, -1]], boundary(x[[0, -1]])
        return x, np.linalg.solve(matrix, known)

    return solve, ROD | {"equations": {"u": "diff(u, x, 2) - 3*u"}}


def reaction(decay=1, drift=1):
    def slope(u, h):
        return 0.1 * d2(u, h) - drift * 2 * d1(u, h) - decay * 30 * u

    keys = {"equations": {"u": "0.1*diff(u, x, 2) - 2*diff(u, x) - 30*u"}}
    return ring(slope, lambda h: min(0.03 * h, h * h)), RING | keys


def in_fixed_time(case):
    solve, keys = case
    args = [name for name in keys["args"] if name != "t_end"]
    return lambda *given: solve(*given[:-1], keys["t_end"], given[-1]), keys | {"args": args}


FAULTS = {
    "a source that is taken away": (plate(forcing=-1), "source", -1),
    "a source that is doubled and taken away": (plate(forcing=-2), "source", -2),
    "a source, with given steps": (rod(forcing=-1), "source", -1),
    "a steady source": (steady(forcing=-1), "diff(u, x, 2) - 3*u", -1),
    "a steady decay": (steady(decay=-1), "-3*u", -1),
    "a steady diffusion": (steady(diffusion=-1), "diff(u, x, 2)", -1),
    "a tenth of the source, taken away": (rod(forcing=-0.1), "source", -0.1),
    "a weak diffusion": (plate(-0.03, -0.03), "alpha*laplacian(T)", -0.03),
    "a drift": (reaction(drift=-1), "-2*diff(u, x)", -1),
    "a decay": (reaction(decay=-1), "-30*u", -1),
    "diffusion": (plate(-1, -1), "alpha*laplacian(T)", -1),
    "diffusion, halved": (plate(-0.5, -0.5), "alpha*laplacian(T)", -0.5),
    "diffusion along one axis": (plate(along_y=-1), "diff(T, y, 2)", -1),
    "implicit diffusion": (rod(diffusion=-1), "diff(u, x, 2)", -1),
    "viscosity": (burgers(-1), "nu*diff(u, x, 2)", -1),
    "a large viscosity": (burgers(-1, nu=1), "nu*diff(u, x, 2)", -1),
    "tension": (string(-1), "c^2*laplacian(u)", -1),
    "a fourth derivative": (film(-1), "-0.01*diff(u, x, 4)", -1),
    "spectral diffusion": (spectral(-1), "0.5*diff(u, x, 2)", -1),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_wrong_sign_is_named(fault):
    (solver, keys), term, factor = FAULTS[fault]
    report = run_pde_checks(solver, **keys)
    first = report.results[0]
    assert first.status == "FAIL"
    named = {(each.get("term"), each.get("factor")) for each in first.diagnosis}
    assert named == {(term, factor)}, report
    assert "time step" not in first.message + first.advice


def test_an_unstable_step_is_not_taken_for_a_sign():
    solver, keys = plate(step=0.6)
    (result,) = run_pde_checks(solver, **keys).results
    assert result.status == "FAIL" and not result.diagnosis
    assert "too short to blow up, the order is" in result.message


def test_two_faults_in_an_ill_posed_problem_are_not_named():
    solver, keys = plate(-1, -1, forcing=1.5)
    (result,) = run_pde_checks(solver, **keys).results
    assert result.status == "FAIL" and not result.diagnosis
    assert "too short" not in result.message


def test_a_solver_with_its_own_final_time_is_asked_to_take_ours():
    solver, keys = in_fixed_time(plate(-1, -1))
    (result,) = run_pde_checks(solver, **keys).results
    assert "if the solver took t_end" in result.message and not result.diagnosis
