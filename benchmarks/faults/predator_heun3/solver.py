"""Rosenzweig-MacArthur predator and prey, with Heun's third-order method."""

import numpy as np

PARS = {
    "growth": 1.3,
    "capacity": 60.0,
    "attack": 0.08,
    "handling": 0.45,
    "efficiency": 0.35,
    "mortality": 0.4,
}


def rates(pop, p=PARS):
    hares, lynx = pop
    intake = p["attack"] * hares / (1 + p["attack"] * p["handling"] * hares)
    births = p["growth"] * hares * (1 - hares / p["capacity"])
    return np.array([births - intake * lynx, (p["efficiency"] * intake - p["mortality"]) * lynx])


def simulate(immigration, pop0, years, steps):
    dt = years / steps
    pop = np.array(pop0, dtype=float)
    history = [pop]
    for t in dt * np.arange(steps):
        s1 = rates(pop) + immigration(t)
        s2 = rates(pop + dt / 3 * s1) + immigration(t + dt / 3)
        s3 = rates(pop + 2 * dt / 3 * s2) + immigration(t + 2 * dt / 3)
        pop = pop + dt * (s1 + 3 * s3) / 4
        history.append(pop)
    return np.array(history)
