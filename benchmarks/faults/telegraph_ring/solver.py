"""Telegrapher's equations on a closed loop of lossy coaxial cable.

Method of lines: fourth-order central differences and classical Runge-Kutta.
"""

import math

import numpy as np

LOOP = 10.0  # m
L_PER_M = 250e-9  # H/m
C_PER_M = 100e-12  # F/m
R_PER_M = 3.2  # ohm/m
G_PER_M = 6e-4  # S/m
CFL = 1.0


def ddz(w, dz):
    near = np.roll(w, -1) - np.roll(w, 1)
    far = np.roll(w, -2) - np.roll(w, 2)
    return (8 * near - far) / (12 * dz)


def propagate(source, initial, t_end, n):
    z, dz = np.linspace(0, LOOP, n, endpoint=False, retstep=True)
    speed = 1 / math.sqrt(L_PER_M * C_PER_M)
    nsteps = math.ceil(t_end * speed / (CFL * dz))
    dt = t_end / nsteps

    def line(t, w):
        volts, amps = w
        dv = -(ddz(amps, dz) + G_PER_M * volts) / C_PER_M
        di = -(ddz(volts, dz) + R_PER_M * amps) / L_PER_M
        return np.stack([dv, di]) + source(z, t)

    w = np.array(initial(z), dtype=float)
    for step in range(nsteps):
        t = step * dt
        a = line(t, w)
        b = line(t + 0.5 * dt, w + 0.5 * dt * a)
        c = line(t + 0.5 * dt, w + 0.5 * dt * b)
        d = line(t + dt, w + dt * c)
        w = w + dt * (a + 2 * (b + c) + d) / 6
    return z, w[0], w[1]
