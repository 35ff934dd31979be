"""Solvers of incompressible flow, each with switches for a fault."""

import math

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu, spsolve


def second_difference(count, h, end):
    """`end` is -2 beside a fixed node, and -3 or -1 for ghost cells that are odd or even."""
    matrix = sparse.diags([1.0, -2.0, 1.0], [-1, 0, 1], (count, count), "lil")
    matrix[0, 0] = matrix[-1, -1] = end
    return matrix.tocsr() / h**2


def difference(n, h):
    """From the inner faces to the cells."""
    return sparse.diags([1.0, -1.0], [0, -1], (n, n - 1)) / h


def staggered_stokes(source, n, boundary=None, ghost=-3, nu=1.0, squeeze=1.0, push=1.0, lid=1.0):
    """On [0, 1] x [0, 2]. The pressure is pinned in the first cell."""
    hx, hy, eye = 1 / n, 2 / n, sparse.identity
    xf, yf = np.arange(n + 1) * hx, np.arange(n + 1) * hy
    xc, yc = xf[1:] - hx / 2, yf[1:] - hy / 2
    on_u = sparse.kronsum(second_difference(n, hy, ghost), second_difference(n - 1, hx, -2))
    on_v = sparse.kronsum(second_difference(n - 1, hy, -2), second_difference(n, hx, ghost))
    dx, dy = sparse.kron(difference(n, hx), eye(n)), sparse.kron(eye(n), difference(n, hy))
    fu, fv = source(xf[1:-1, None], yc)[0], source(xc[:, None], yf[1:-1])[1]
    u, v, inflow = np.zeros((n + 1, n)), np.zeros((n, n + 1)), np.zeros((n, n))
    for end, x, y in ((0, 0.0, 0.0), (-1, 1.0, 2.0)) if boundary else ():
        u[end], v[:, end], sign = boundary(x, yc)[0], boundary(xc, y)[1], -1 if end else 1
        fu[end] += nu * u[end] / hx**2
        fv[:, end] += nu * v[:, end] / hy**2
        fu[:, end] += 2 * nu * boundary(xf[1:-1], y)[0] / hy**2 * (lid if end else 1)
        fv[end] += 2 * nu * boundary(x, yf[1:-1])[1] / hx**2
        inflow[end] += sign * u[end] / hx
        inflow[:, end] += sign * v[:, end] / hy
    rows = [
        [-nu * on_u, None, -push * dx.T],
        [None, -nu * on_v, -push * dy.T],
        [dx, squeeze * dy, None],
    ]
    matrix, rhs = sparse.bmat(rows, "lil"), np.r_[fu.ravel(), fv.ravel(), inflow.ravel()]
    pinned = 2 * fu.size
    matrix[pinned], rhs[pinned] = 0, 0
    matrix[pinned, pinned] = 1
    inner_u, inner_v, p = np.split(spsolve(matrix.tocsc(), rhs), [fu.size, pinned])
    u[1:-1], v[:, 1:-1] = inner_u.reshape(fu.shape), inner_v.reshape(fv.shape)
    return {
        "u": {"x": xf, "y": yc, "values": u},
        "v": {"x": xc, "y": yf, "values": v},
        "p": {"x": xc, "y": yc, "values": p.reshape(n, n)},
    }


def taylor_hood(source, n, boundary=None, nu=1.0, mesh=None):
    import skfem
    from skfem.helpers import ddot, div, dot, grad

    mesh = mesh(n) if mesh else skfem.MeshTri.init_tensor(*[np.linspace(0, 1, n + 1)] * 2)
    flow = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementTriP2()), intorder=5)
    pressure = flow.with_element(skfem.ElementTriP1())
    a = skfem.BilinearForm(lambda u, v, w: nu * ddot(grad(u), grad(v))).assemble(flow)
    b = skfem.BilinearForm(lambda u, q, w: -div(u) * q).assemble(flow, pressure)
    load = skfem.LinearForm(lambda v, w: dot(source(*w.x), v)).assemble(flow)
    known, (along_x, along_y) = np.zeros(flow.N + pressure.N), flow.split_indices()
    x, y = flow.doflocs[:, along_x]
    if boundary:
        known[along_x], known[along_y], _ = boundary(x, y)
    matrix, rhs = sparse.bmat([[a, b.T], [b, None]], "csr"), np.r_[load, pressure.zeros()]
    fixed = np.r_[flow.get_dofs().all(), flow.N]
    state = skfem.solve(*skfem.condense(matrix, rhs, x=known, D=fixed))
    return {
        "x": x,
        "y": y,
        "u": state[along_x],
        "v": state[along_y],
        "p": {"x": mesh.p[0], "y": mesh.p[1], "values": state[flow.N :]},
    }


def runge_kutta(slope, state, t_end, steps):
    dt = t_end / steps
    for t in np.arange(steps) * dt:
        a = slope(t, state)
        b = slope(t + dt / 2, state + dt / 2 * a)
        c = slope(t + dt / 2, state + dt / 2 * b)
        state = state + dt / 6 * (a + 2 * b + 2 * c + slope(t + dt, state + dt * c))
    return state


def periodic_flow(source, initial, t_end, n, n_steps, axes=2, carried=1.0, extra=0):
    """Central differences on one set of points, and a projection by their symbol."""
    x, h = np.linspace(0, 2 * np.pi, n, endpoint=False, retstep=True)
    points = np.meshgrid(*[x] * axes, indexing="ij", sparse=True)
    k = np.array(np.meshgrid(*[np.sin(np.fft.fftfreq(n, 1 / n) * h) / h] * axes, indexing="ij"))
    squared, space = np.sum(k**2, axis=0), range(-axes, 0)
    squared[squared < 1e-12] = math.inf

    def projected(u):
        spectra = np.fft.fftn(u, axes=space)
        return np.fft.ifftn(spectra - k * np.sum(k * spectra, axis=0) / squared, axes=space).real

    def slope(t, u):
        total = source(*points, t)
        for axis in space:
            ahead, behind = np.roll(u, -1, axis), np.roll(u, 1, axis)
            total += 0.1 * (ahead - 2 * u + behind) / h**2
            total -= carried * u[axis] * (ahead - behind) / (2 * h)
        return projected(total)

    start, steps = projected(initial(*points)[:axes]), n_steps + extra
    return *[x] * axes, *runge_kutta(slope, start, t_end * steps / n_steps, steps)


def boxed_flow(source, initial, t_end, n, n_steps=None, extra=0, stretch=0):
    """Stokes flow in the unit square, by Euler steps that are each projected."""
    h, eye = 1 / n, sparse.identity
    faces, centres = np.arange(1, n) * h, (np.arange(n) + 0.5) * h
    at_u, at_v = (faces[:, None], centres), (centres[:, None], faces)
    along, across = second_difference(n - 1, h, -2), second_difference(n, h, -3)
    viscous = sparse.block_diag([sparse.kronsum(across, along), sparse.kronsum(along, across)])
    step = difference(n, h)
    outflow = sparse.hstack([sparse.kron(step, eye(n)), sparse.kron(eye(n), step)], "csr")[1:]
    inverse = splu((outflow @ outflow.T).tocsc())

    def projected(flow):
        return flow - outflow.T @ inverse.solve(outflow @ flow)

    def on_faces(function, *t):
        return np.r_[function(*at_u, *t)[0].ravel(), function(*at_v, *t)[1].ravel()]

    n_steps = n_steps or 4 * n
    flow, dt = projected(on_faces(initial)), t_end / (n_steps - stretch)
    for k in range(n_steps + extra):
        flow = projected(flow + dt * (0.01 * viscous @ flow + on_faces(source, k * dt)))
    u, v = np.split(flow, 2)
    return {
        "u": {"x": faces, "y": centres, "values": u},
        "v": {"x": centres, "y": faces, "values": v},
    }


def vorticity(source, initial, t_end, n, constraint_source=None, sign=1.0):
    """Between walls with free slip, where the stream function and the vorticity are zero."""
    x, h = np.linspace(0, 1, n + 1, retstep=True)
    inner = x[1:-1, None], x[1:-1]
    laplacian = sparse.kronsum(*[second_difference(n - 1, h, -2)] * 2, "csc")
    inverse = splu(laplacian)

    def stream(t, w):
        w = w + constraint_source(*inner, t) if constraint_source else w
        return inverse.solve(-sign * w.ravel()).reshape(w.shape)

    def slopes(field):
        return [each[1:-1, 1:-1] for each in np.gradient(np.pad(field, 1), h)]

    def slope(t, w):
        (psi_x, psi_y), (w_x, w_y) = slopes(stream(t, w)), slopes(w)
        viscous = 0.01 * (laplacian @ w.ravel()).reshape(w.shape)
        return psi_x * w_y - psi_y * w_x + viscous + source(*inner, t)

    w = runge_kutta(slope, initial(*inner)[0], t_end, math.ceil(t_end * n * n / 20) + n // 2)
    return x[1:-1], x[1:-1], w, stream(t_end, w)


def pipe_stokes(source, n, hoop=1.0):
    """Axisymmetric flow in a closed cylinder of radius and height 1, on a staggered grid."""
    h, eye, diags = 1 / n, sparse.identity, sparse.diags
    faces = np.arange(n + 1) * h
    inner, centres, step = faces[1:-1], faces[1:] - h / 2, difference(n, h)
    outflow = diags(1 / centres) @ step @ diags(inner)
    radial_u = diags(1 / inner) @ -step.T @ diags(centres) @ step - diags(hoop / inner**2)
    radial_w = (outflow @ -step.T).tolil()
    radial_w[-1, -1] -= 2 / (centres[-1] * h**2)
    on_u = sparse.kronsum(second_difference(n, h, -3), radial_u)
    on_w = sparse.kronsum(second_difference(n - 1, h, -2), radial_w)
    dr, dz = sparse.kron(step, eye(n)), sparse.kron(eye(n), step)
    rows = [[-on_u, None, -dr.T], [None, -on_w, -dz.T], [sparse.kron(outflow, eye(n)), dz, None]]
    fu, fw = source(inner[:, None], centres)[0], source(centres[:, None], inner)[1]
    matrix, rhs = sparse.bmat(rows, "lil"), np.r_[fu.ravel(), fw.ravel(), np.zeros(n * n)]
    matrix[-1] = 0
    matrix[-1, -1] = 1
    u, w, p = np.split(spsolve(matrix.tocsc(), rhs), [fu.size, 2 * fu.size])
    return {
        "u": {"r": inner, "z": centres, "values": u},
        "w": {"r": centres, "z": inner, "values": w},
        "p": {"r": centres, "z": centres, "values": p},
    }
