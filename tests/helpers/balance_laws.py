"""Small solvers whose snapshots are held to their equations, with slips that can be switched on."""

import numpy as np

EULER = {
    "parameters": {"gamma": 1.4},
    "definitions": {"m": "rho*u", "E": "p/(gamma - 1) + rho*u^2/2"},
    "equations": {"rho": "-diff(m, x)", "m": "-diff(m*u + p, x)", "E": "-diff((E + p)*u, x)"},
}
RING = {"equations": {"u": "-diff(u^2/2, x) + nu*diff(u, x, 2) - k*u"}}
RING["parameters"] = {"nu": 0.05, "k": 0.4}


def tube(n, frames=26, pressure=1.0, work=1.0, gamma=1.4):
    """Sod's problem by MUSCL, written at the first step past each output time."""
    x = (np.arange(n) + 0.5) / n
    state = np.array([np.where(x < 0.5, 1, 0.125), 0 * x, np.where(x < 0.5, 1, 0.1) / (gamma - 1)])

    def primitive(q):
        return np.array([q[0], q[1] / q[0], (gamma - 1) * (q[2] - q[1] ** 2 / q[0] / 2)])

    def side(rho, u, p):
        energy = p / (gamma - 1) + rho * u * u / 2
        flux = np.array([rho * u, rho * u * u + pressure * p, (energy + work * p) * u])
        return np.array([rho, rho * u, energy]), flux, abs(u) + np.sqrt(gamma * p / rho)

    def rate(q):
        w = primitive(q)[:, np.r_[0, 0, :n, -1, -1]]
        a, b = np.diff(w)[:, :-1], np.diff(w)[:, 1:]
        slopes = np.where(a * b > 0, a * b / np.where(a * b > 0, a + b, 1), 0)
        left, right = side(*(w[:, 1:-1] + slopes)[:, :-1]), side(*(w[:, 1:-1] - slopes)[:, 1:])
        jump = np.maximum(left[2], right[2]) * (right[0] - left[0])
        return -n * np.diff(left[1] + right[1] - jump) / 2

    t, found = 0.0, []
    while True:
        if t >= 0.2 * len(found) / (frames - 1) - 1e-12:
            found.append(
                {"t": t, "x": x, **dict(zip(["rho", "u", "p"], primitive(state), strict=True))}
            )
        if t >= 0.2 - 1e-12:
            return found
        dt = min(0.27 / n, 0.2 - t)
        middle = state + dt * rate(state)
        state, t = (state + middle + dt * rate(middle)) / 2, t + dt


def ring(n, frames=26, nu=0.05, k=0.4, push=1.0, extra=None, dt=None, t_end=1.0):
    """Damped, viscous Burgers flow by central differences. With `dt`, by Euler's method."""
    h = 2 * np.pi / n
    x = h * (np.arange(n) + 0.5)
    u = 0.6 + 0.5 * np.sin(x) + 0.2 * np.cos(3 * x + 1)

    def rate(u, t):
        east, west = np.roll(u, -1), np.roll(u, 1)
        plain = -push * (east**2 - west**2) / (4 * h) + nu * (east - 2 * u + west) / h**2 - k * u
        return plain + (extra(x, t, u) if extra else 0)

    gap, found = t_end / (frames - 1), []
    steps = int(np.ceil(gap / (dt or min(0.2 * h, 4 * h * h))))
    for frame in range(frames):
        found.append({"t": frame * gap, "x": x, "u": u})
        for t in frame * gap + gap / steps * np.arange(steps):
            step = gap / steps
            u = u + step * (rate(u, t) if dt else rate(u + step / 2 * rate(u, t), t + step / 2))
    return found


def trajectory(rate, start, names, t_end, n, rows=None):
    """A log of some of the steps of RK4."""
    h, states = t_end / n, [np.array(start, float)]
    for step in range(n):
        t, y = step * h, states[-1]
        a = rate(t, y)
        b = rate(t + h / 2, y + h / 2 * a)
        c = rate(t + h / 2, y + h / 2 * b)
        states.append(y + h / 6 * (a + 2 * b + 2 * c + rate(t + h, y + h * c)))
    kept = np.s_[:: n // (rows or n)]
    columns = dict(zip(names, np.array(states)[kept].T, strict=True))
    return {"t": h * np.arange(n + 1)[kept], **columns}


def lagrangian(n, stiffness=1.0):
    """An isothermal gas on a mesh that moves with it, with velocities on the nodes."""
    nodes = np.linspace(0, 1, n + 1)
    speeds, mass, found = 0.15 * np.sin(np.pi * nodes) + 0.05 * np.sin(2 * np.pi * nodes), 1 / n, []
    steps = n // 16
    dt = 0.02 / steps
    for frame in range(25):
        rho = mass / np.diff(nodes)
        centres = (nodes[1:] + nodes[:-1]) / 2
        u = {"x": nodes, "values": speeds}
        found.append({"t": 0.02 * frame, "rho": {"x": centres, "values": rho}, "u": u})
        for _ in range(steps):
            nodes = nodes + dt / 2 * speeds
            speeds = speeds - dt * stiffness * np.r_[0, np.diff(mass / np.diff(nodes)), 0] / mass
            nodes = nodes + dt / 2 * speeds
    return found


def walled_plate(n, kappa=1.0):
    """Heat around a cold square block, whose cells are written as zeros."""
    x, y = (np.arange(n) + 0.5) / n, (np.arange(3 * n // 2) + 0.5) / n
    solid = (abs(x[:, None] - 0.5) < 0.125) & (abs(y - 0.75) < 0.125)
    u = np.where(solid, 0.0, 1 + 0.5 * np.cos(2 * np.pi * x[:, None]) * np.cos(2 * np.pi * y))
    steps, found = n * n // 128, []
    for frame in range(21):
        found.append({"t": frame / 800, "x": x, "y": y, "u": u, "solid": 1.0 * solid})
        for _ in range(steps):
            p = np.pad(u, 1, "edge")
            around = p[2:, 1:-1] + p[:-2, 1:-1] + p[1:-1, 2:] + p[1:-1, :-2]
            u = np.where(solid, 0, u + kappa * n * n / (800 * steps) * (around - 4 * u))
    return found
