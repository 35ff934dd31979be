"""A metal box filled with a lossy, graded dielectric: Maxwell's equations on Yee's grid.

Arrays are indexed [z, y, x]. H takes two half steps, so that it is known at the times of E.
"""

import sys

import netCDF4
import numpy as np

SIZE = {"z": 0.06, "y": 0.08, "x": 0.10}  # m
EPS0 = 8.8541878128e-12  # F/m
MU0 = 1.25663706212e-6  # H/m
SIGMA = 0.02  # S/m
T_END = 6.0e-10  # s
FRAMES = 30
COURANT = 0.5
PLACES = {
    "Ex": ("z_face", "y_face", "x"),
    "Ey": ("z_face", "y", "x_face"),
    "Ez": ("z", "y_face", "x_face"),
    "Hx": ("z", "y", "x_face"),
    "Hy": ("z", "y_face", "x"),
    "Hz": ("z_face", "y", "x"),
}
INNER = slice(1, -1)


def permittivity(x, z):
    return EPS0 * (2 + 8 * x + 5 * z)


def main(n):
    d = SIZE["x"] / n
    axes = {}
    for name, size in SIZE.items():
        axes[name + "_face"] = np.arange(round(size / d) + 1) * d
        axes[name] = axes[name + "_face"][:-1] + d / 2

    def points(name):
        return np.meshgrid(*(axes[axis] for axis in PLACES[name]), indexing="ij")

    def phases(name):
        return [np.pi * p / size for p, size in zip(points(name), SIZE.values(), strict=True)]

    def ddx(a):
        return np.diff(a, axis=2) / d

    def ddy(a):
        return np.diff(a, axis=1) / d

    def ddz(a):
        return np.diff(a, axis=0) / d

    c, b, a = phases("Ex")
    ex = 100 * np.cos(a) * np.sin(b) * np.sin(c)
    c, b, a = phases("Ey")
    ey = (80 * np.sin(a) - 50 * np.sin(2 * a) * np.cos(b)) * np.sin(c)
    c, b, a = phases("Ez")
    ez = np.sin(a) * (70 * np.sin(2 * b) - 90 * np.sin(b) * np.cos(c))
    hx, hy, hz = (np.zeros_like(points(name)[0]) for name in ("Hx", "Hy", "Hz"))
    eps_x, eps_y, eps_z = (permittivity(p[2], p[0]) for p in map(points, ("Ex", "Ey", "Ez")))
    steps = int(np.ceil(T_END / FRAMES / (COURANT * d * np.sqrt(2 * EPS0 * MU0))))
    dt = T_END / FRAMES / steps

    def advance_h():
        hx[:] += dt / (2 * MU0) * (ddz(ey) - ddy(ez))
        hy[:] += dt / (2 * MU0) * (ddx(ez) - ddz(ex))
        hz[:] += dt / (2 * MU0) * (ddy(ex) - ddx(ey))

    def advance_e(e, eps, sigma, inside, curl):
        loss = sigma * dt / (2 * eps[inside])
        e[inside] = ((1 - loss) * e[inside] + dt / eps[inside] * curl) / (1 + loss)

    with netCDF4.Dataset("cavity.nc", "w") as out:
        for name, values in {"time": np.linspace(0, T_END, FRAMES + 1), **axes}.items():
            out.createDimension(name, len(values))
            out.createVariable(name, "f8", (name,))[:] = values
        for name, place in PLACES.items():
            out.createVariable(name, "f8", ("time", *place))
        for frame in range(FRAMES + 1):
            for _ in range(steps if frame else 0):
                advance_h()
                curl_x = ddy(hz)[INNER] - ddz(hy)[:, INNER]
                curl_y = ddz(hx)[:, :, INNER] - ddx(hz)[INNER]
                curl_z = ddx(hy)[:, INNER] - ddy(hx)[:, :, INNER]
                advance_e(ex, eps_x, SIGMA, np.s_[INNER, INNER, :], curl_x)
                advance_e(ey, eps_y, SIGMA, np.s_[INNER, :, INNER], curl_y)
                advance_e(ez, eps_z, SIGMA, np.s_[:, INNER, INNER], curl_z)
                advance_h()
            for name, field in zip(PLACES, (ex, ey, ez, hx, hy, hz), strict=True):
                out[name][frame] = field


if __name__ == "__main__":
    main(int(sys.argv[1]))
