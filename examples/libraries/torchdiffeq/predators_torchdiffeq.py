"""Prey and their predators, by torchdiffeq's fourth-order Runge-Kutta method."""

import torch
from torchdiffeq import odeint


def rates(t, y):
    prey, predators = y
    return torch.stack([1.5 * prey - 0.9 * prey * predators, (0.7 * prey - 2.5) * predators])


def populations(source, y0, times):
    y0, times = torch.as_tensor(y0), torch.as_tensor(times)
    return odeint(lambda t, y: rates(t, y) + source(t), y0, times, method="rk4")[-1]
