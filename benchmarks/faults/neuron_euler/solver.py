"""A FitzHugh-Nagumo neuron under a periodic stimulus, with forward Euler."""

import math

PARAMS = {"a": 0.7, "b": 0.8, "tau": 12.5, "current": 0.5, "period": 4.0}


def stimulus(t):
    return PARAMS["current"] * math.sin(2 * math.pi * t / PARAMS["period"])


def run(v, w, duration, dt, inject):
    a, b, tau = PARAMS["a"], PARAMS["b"], PARAMS["tau"]
    for step in range(round(duration / dt)):
        t = step * dt
        extra_v, extra_w = inject(t)
        dv = v - v * v * v / 3 - w + stimulus(t)
        dw = (v + a - b * w) / tau
        v += dt * (dv + extra_v)
        w += dt * (dw + extra_w)
    return {"v": v, "w": w}
