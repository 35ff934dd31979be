"""Gray-Scott spots in a closed dish: five-point differences and Heun's method."""

import sys

import h5py
import numpy as np

LX, LY = 0.4, 0.3
DU, DV = 2.0e-5, 1.0e-5
FEED, KILL = 0.04, 0.06
T_END = 120.0
FRAMES = 30


def laplacian(a, dx):
    g = np.pad(a, 1, mode="edge")
    return (g[1:-1, 2:] + g[1:-1, :-2] + g[2:, 1:-1] + g[:-2, 1:-1] - 4 * a) / dx**2


def rates(u, v, dx):
    reaction = u * v**2
    du = DU * laplacian(u, dx) - reaction + FEED * (1 - u)
    dv = DV * laplacian(v, dx) + reaction - (FEED + KILL) * v
    return du, dv


def main(nx):
    dx = LX / nx
    x, y = (np.arange(nx) + 0.5) * dx, (np.arange(round(LY / dx)) + 0.5) * dx
    xx, yy = np.meshgrid(x, y)
    seed = np.exp(-(((xx - 0.14) / 0.05) ** 2) - ((yy - 0.13) / 0.035) ** 2)
    seed += 0.9 * np.exp(-(((xx - 0.28) / 0.035) ** 2) - ((yy - 0.18) / 0.045) ** 2)
    u, v = 1 - 0.6 * seed, 0.32 * seed
    steps = int(np.ceil(T_END / FRAMES / (0.1 * dx**2 / DU)))
    dt = T_END / FRAMES / steps
    with h5py.File("spots.h5", "w") as out:
        axes = {"t": np.linspace(0, T_END, FRAMES + 1), "y": y, "x": x}
        for name, values in axes.items():
            out.create_dataset(name, data=values).make_scale(name)
        for name in "uv":
            field = out.create_dataset(name, (FRAMES + 1, *u.shape), dtype="f8")
            for dim, axis in zip(field.dims, axes, strict=True):
                dim.attach_scale(out[axis])
        for frame in range(FRAMES + 1):
            for _ in range(steps if frame else 0):
                du, dv = rates(u, v, dx)
                eu, ev = rates(u + dt * du, v + dt * dv, dx)
                u, v = u + dt / 2 * (du + eu), v + dt / 2 * (dv + ev)
            out["u"][frame], out["v"][frame] = u, v


if __name__ == "__main__":
    main(int(sys.argv[1]))
