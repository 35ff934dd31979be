"""Euler's equations for a tumbling satellite with rate damping and a thruster.

The implicit midpoint rule, solved by fixed-point iteration.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Satellite:
    Ixx: float = 12.0  # kg m^2
    Iyy: float = 19.0
    Izz: float = 26.0
    damping: float = 0.8  # N m s
    thrust: float = 0.35  # N m, about z

    def spin_up(self, w):
        p, q, r = w
        roll = (self.Iyy - self.Izz) * q * r - self.damping * p
        pitch = (self.Izz - self.Ixx) * r * p - self.damping * q
        yaw = (self.Ixx - self.Iyy) * p * q - self.damping * r + self.thrust
        return np.array([roll / self.Ixx, pitch / self.Iyy, yaw / self.Izz])


def tumble(*, omega0, duration, steps, disturbance):
    body = Satellite()
    h = duration / steps
    w = np.array(omega0, dtype=float)
    for k in range(steps):
        external = disturbance((k + 0.5) * h)
        new = w
        for _ in range(100):
            last = new
            new = w + h * (body.spin_up(0.5 * (w + last)) + external)
            if np.linalg.norm(new - last) <= 1e-14 * np.linalg.norm(new):
                break
        w = new
    return w
