"""Classical vibration of an HCl molecule in a Morse well (Forest-Ruth, symplectic)."""

from numpy import exp

D_E = 7.4e-19  # well depth, J
ALPHA = 1.87e10  # 1/m
R_E = 1.275e-10  # bond length, m
MU = 1.627e-27  # reduced mass, kg

W = 1 / (2 - 2 ** (1 / 3))
DRIFTS = (W / 2, (1 - W) / 2, (1 - W) / 2, W / 2)
KICKS = (W, 1 - 2 * W, W, 0.0)


def force(r):
    decay = exp(-ALPHA * (r - R_E))
    return -2 * D_E * ALPHA * decay * (1 - decay)


def propagate(r, v, dt, nsteps):
    step = 0
    while step < nsteps:
        for c, d in zip(DRIFTS, KICKS, strict=False):
            r += c * dt * v
            v += d * dt * force(r) / MU
        step += 1
    return r, v


def run(r, v, t_end, nsteps):
    return propagate(float(r), float(v), t_end / nsteps, nsteps)
