"""A proton in an ideal Penning trap: Boris push between two half drifts."""

import numpy as np

QE = 1.602e-19  # C
MASS = 1.6726e-27  # kg
BFIELD = np.array([0.0, 0.0, 0.15])  # T
VOLTAGE = 10.0  # V
SIZE = 5e-3  # m


def efield(pos):
    return VOLTAGE / SIZE**2 * np.array([pos[0] / 2, pos[1] / 2, -pos[2]])


def push(vel, E, dt):
    qmdt2 = 0.5 * dt * QE / MASS
    tvec = qmdt2 * BFIELD
    svec = 2 * tvec / (1 + tvec @ tvec)
    vminus = vel + qmdt2 * E
    vprime = vminus + np.cross(vminus, tvec)
    vplus = vminus + np.cross(vprime, svec)
    return vplus + qmdt2 * E


def track(state, dt, nsteps):
    pos, vel = np.array(state, dtype=float).reshape(2, 3)
    for _ in range(nsteps):
        mid = pos + 0.5 * dt * vel
        vel = push(vel, efield(mid), dt)
        pos = mid + 0.5 * dt * vel
    return np.concatenate([pos, vel])
