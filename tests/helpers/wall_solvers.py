"""Solvers with convective ends, and on domains that are a part of the box."""

import numpy as np
from scipy import sparse
from scipy.linalg import solve_banded
from scipy.sparse.linalg import spsolve


def fin(source, n, boundary=None, gradient=None, h=25.0, air=20.0, tip=2, heater=None):
    """0 = k T'' - 8 (T - 20) + source on [0, 0.5], with k = 10 and a tip that loses heat.

    The base is at 100, or is heated by a flux.
    """
    x, dx = np.linspace(0, 0.5, n + 1, retstep=True)
    side, rhs, base = 10 / dx**2, source(x) + 8 * 20, 100.0
    if boundary:
        base, air = boundary(0.0), boundary(0.5) + 10 / 25 * gradient(0.5)
    bands = np.array([[-side], [2 * side + 8], [-side]]) * np.ones(n + 1)
    if heater is None:
        bands[0, 1], bands[1, 0], rhs[0] = 0, 1, base
    else:
        bands[0, 1], rhs[0] = -2 * side, rhs[0] + 2 * heater / dx
    bands[2, -2], bands[1, -1] = -2 * side, bands[1, -1] + 2 * h / dx
    rhs[-1] += 2 * h * air / dx
    if tip == 1:
        bands[2, -2], bands[1, -1], rhs[-1] = -10 / dx, 10 / dx + h, h * air
    return x, solve_banded((1, 1), bands, rhs)


def cooling_plate(source, initial, t_end, n, biot=(2.0, 0.5)):
    """Cells on a unit square. It loses heat to air at 1 through both ends of x, and none in y."""
    h, steps = 1 / n, int(t_end * n * n / 2) + 4
    x, dt = (np.arange(n) + 0.5) * h, t_end / steps
    u = initial(x[:, None], x)
    for step in range(steps):
        wide = np.pad(u, 1, "edge")
        for end, b in zip((0, -1), biot, strict=True):
            wide[end] = 1 + (wide[end] - 1) * (2 - b * h) / (2 + b * h)
        spread = np.diff(wide[:, 1:-1], 2, axis=0) + np.diff(wide[1:-1], 2, axis=1)
        u = u + dt * (0.1 * spread / h**2 + source(x[:, None], x, step * dt))
    return x, x, u


def ring_mesh(n, outer=lambda angle: 1.0, inner=0.4):
    """Triangles between a circle and an outline that is given by its radius at each angle."""
    import skfem

    angles = np.arange(8 * n) * 2 * np.pi / (8 * n)
    radii = inner + np.outer(np.linspace(0, 1, n + 1), outer(angles) - inner + 0 * angles)
    nodes = np.arange(radii.size).reshape(radii.shape)
    a, b, turned = nodes[:-1], nodes[1:], np.roll(nodes, -1, axis=1)
    cells = [np.reshape(x, (3, -1)) for x in ([a, b, turned[1:]], [a, turned[1:], turned[:-1]])]
    points = np.reshape([radii * np.cos(angles), radii * np.sin(angles)], (2, -1))
    return skfem.MeshTri(points, np.hstack(cells))


def holed_plate_mesh(n):
    return ring_mesh(n, lambda angle: 1 / np.maximum(abs(np.cos(angle)), abs(np.sin(angle))))


def disc_mesh(n):
    import skfem

    return skfem.MeshTri.init_circle(n)


def elements(source, n, mesh, boundary=None, k=1.0, fixed=lambda x: x[0] < np.inf):
    """Linear triangles for 0 = k laplacian(u) - u + source. Walls that are not fixed are free."""
    import skfem
    from skfem.helpers import dot, grad

    basis = skfem.Basis(mesh(n), skfem.ElementTriP1())
    matrix = skfem.BilinearForm(lambda u, v, w: k * dot(grad(u), grad(v)) + u * v).assemble(basis)
    load = skfem.LinearForm(lambda v, w: source(*w.x) * v).assemble(basis)
    walls = basis.get_dofs(basis.mesh.facets_satisfying(fixed, boundaries_only=True))
    known = boundary(*basis.doflocs) if boundary else basis.zeros()
    return *basis.doflocs, skfem.solve(*skfem.condense(matrix, load, x=known, D=walls))


def masked(source, boundary, n, inside, outside=None, k=1.0):
    """The same equation on a grid over [-1, 1]^2, with `outside` where it does not solve."""
    line, h = np.linspace(-1, 1, n + 1, retstep=True)
    x, y = np.meshgrid(line, line, indexing="ij")
    is_solved = inside(x, y) & (np.maximum(abs(x), abs(y)) < 1)
    second = sparse.diags([1.0, -2.0, 1.0], [-1, 0, 1], (n + 1, n + 1)) / h**2
    rows = (sparse.identity(x.size) - k * sparse.kronsum(second, second)).tocsr()[is_solved.ravel()]
    u = np.where(is_solved, 0, np.nan_to_num(boundary(x, y)))
    rhs = source(x[is_solved], y[is_solved]) - rows @ u.ravel()
    u[is_solved] = spsolve(rows[:, is_solved.ravel()], rhs)
    if outside == "left out":
        return x[is_solved], y[is_solved], u[is_solved]
    if outside == "masked":
        return line, line, np.ma.array(u, mask=~inside(x, y))
    return line, line, u if outside is None else np.where(inside(x, y), u, outside)
