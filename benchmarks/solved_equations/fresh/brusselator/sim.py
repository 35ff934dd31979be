"""The Brusselator in a square dish with closed walls: five-point cells and Heun's method."""

import numpy as np

A = 1.2
B = 2.6
DU = 0.4
DV = 1.1
SIDE = 20.0
T_END = 4.5
FRAMES = 45


def laplacian(field, h):
    g = np.pad(field, 1, mode="edge")
    along_x = g[1:-1, 2:] - 2 * field + g[1:-1, :-2]
    along_y = g[2:, 1:-1] - 2 * field + g[:-2, 1:-1]
    return (along_x + along_y) / h**2


def run(n):
    h = SIDE / n
    axis = (np.arange(n) + 0.5) * h
    x, y = np.meshgrid(axis, axis)

    def rate(state):
        u, v = state
        autocatalysis = u * u * v
        du = DU * laplacian(u, h) + A - (B + 1) * u + autocatalysis
        dv = DV * laplacian(v, h) + B * u - autocatalysis
        return np.array([du, dv])

    def wave(i, j):
        return np.cos(i * np.pi * x / SIDE) * np.cos(j * np.pi * y / SIDE)

    u0 = A + 0.4 * wave(2, 1) + 0.25 * wave(3, 4)
    v0 = B / A + 0.5 * wave(1, 3) - 0.3 * wave(4, 2)
    state = np.array([u0, v0])
    interval = T_END / FRAMES
    steps = int(np.ceil(interval / min(0.03 * h, 0.2 * h**2 / max(DU, DV))))
    dt = interval / steps
    frames = [state]
    for _ in range(FRAMES):
        for _ in range(steps):
            trial = state + dt * rate(state)
            state = (state + trial + dt * rate(trial)) / 2
        frames.append(state)
    history = np.array(frames)
    times = np.linspace(0, T_END, FRAMES + 1)
    return {"t": times, "x": axis, "y": axis, "u": history[:, 0], "v": history[:, 1]}
