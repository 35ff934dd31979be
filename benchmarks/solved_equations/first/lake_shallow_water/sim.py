"""Rotating shallow water over a shoal, in a periodic basin: MUSCL, Rusanov's flux, Heun."""

import sys

import netCDF4
import numpy as np

LX, LY = 8000.0, 6000.0  # m
G = 9.81  # m/s^2
CORIOLIS = 1.2e-4  # 1/s
DRAG = 0.02
T_END = 240.0  # s
FRAMES = 24
CFL = 0.4


def slope(q, axis):
    ahead = np.roll(q, -1, axis) - q
    behind = np.roll(ahead, 1, axis)
    return 0.5 * (ahead + behind)


def flux_x(q):
    depth, qx, qy = q
    u = qx / depth
    return np.array([qx, qx * u + 0.5 * G * depth**2, qy * u])


def flux_y(q):
    depth, qx, qy = q
    v = qy / depth
    return np.array([qy, qx * v, qy * v + 0.5 * G * depth**2])


def flux_difference(q, flux, axis, normal):
    half = 0.5 * slope(q, axis)
    left, right = q + half, np.roll(q - half, -1, axis)
    speed = np.abs(q[normal]) / q[0] + np.sqrt(G * q[0])
    speed = np.maximum(speed, np.roll(speed, -1, axis))
    face = 0.5 * (flux(left) + flux(right) - speed * (right - left))
    return face - np.roll(face, 1, axis)


def main(nx):
    ny = 3 * nx // 4
    dx, dy = LX / nx, LY / ny
    x, y = (np.arange(nx) + 0.5) * dx, (np.arange(ny) + 0.5) * dy
    a, b = np.meshgrid(2 * np.pi * x / LX, 2 * np.pi * y / LY)
    bed = -8 + 3 * np.exp(np.cos(a - 3) + np.cos(b - 2.5) - 2)
    bed_x, bed_y = slope(bed, -1) / dx, slope(bed, -2) / dy

    def rate(q):
        depth, qx, qy = q
        dq = -flux_difference(q, flux_x, -1, 1) / dx - flux_difference(q, flux_y, -2, 2) / dy
        friction = DRAG * np.sqrt(qx**2 + qy**2) / depth**2
        dq[1] += -G * depth * bed_x + CORIOLIS * qy - friction * qx
        dq[2] += -G * depth * bed_y - CORIOLIS * qx - friction * qy
        return dq

    depth = 0.6 * np.cos(a - 1) * np.cos(b) + 0.2 * np.sin(b) - bed
    q = np.array([depth, depth * (1.0 + 0.7 * np.sin(b)), depth * (0.4 + 0.8 * np.cos(a))])
    with netCDF4.Dataset("lake.nc", "w") as out:
        for name, values in (("time", np.linspace(0, T_END, FRAMES + 1)), ("y", y), ("x", x)):
            out.createDimension(name, len(values))
            out.createVariable(name, "f8", (name,))[:] = values
        out.createVariable("bed", "f8", ("y", "x"))[:] = bed
        for name in ("depth", "u", "v"):
            out.createVariable(name, "f8", ("time", "y", "x"))
        for frame in range(FRAMES + 1):
            if frame:
                fastest = (np.abs(q[1:]) / q[0] + np.sqrt(G * q[0])).max()
                steps = int(np.ceil(T_END / FRAMES * fastest / (CFL * dx)))
                dt = T_END / FRAMES / steps
                for _ in range(steps):
                    stage = q + dt * rate(q)
                    q = 0.5 * (q + stage + dt * rate(stage))
            out["depth"][frame], out["u"][frame], out["v"][frame] = q[0], q[1] / q[0], q[2] / q[0]


if __name__ == "__main__":
    main(int(sys.argv[1]))
