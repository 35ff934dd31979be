"""An SIRS epidemic with three-step Adams-Bashforth, started with Kutta's method."""

import numpy as np


class Epidemic:
    contact = 0.52  # per day
    recovery = 1 / 7
    waning = 1 / 60

    def __init__(self, source):
        self.source = source

    def __call__(self, t, state):
        s, i, r = state
        infections = self.contact * s * i
        ds = -infections + self.waning * r
        di = infections - self.recovery * i
        dr = self.recovery * i - self.waning * r
        return np.array([ds, di, dr]) + self.source(t)


def simulate(source, y0, t_end, n_steps):
    model = Epidemic(source)
    days, h = np.linspace(0, t_end, n_steps + 1, retstep=True)
    states = [np.asarray(y0, dtype=float)]
    slopes = []
    for t in days[:-1]:
        y = states[-1]
        slopes.append(model(t, y))
        if len(slopes) < 3:
            middle = model(t + h / 2, y + h / 2 * slopes[-1])
            end = model(t + h, y + h * (2 * middle - slopes[-1]))
            slope = (slopes[-1] + 4 * middle + end) / 6
        else:
            slope = (23 * slopes[-1] - 16 * slopes[-2] + 5 * slopes[-3]) / 12
        states.append(y + h * slope)
    return days, np.array(states)
