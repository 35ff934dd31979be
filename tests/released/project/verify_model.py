import model
import numpy as np

from physverify import ManufacturedODE, ode_checks


def rhs(t, y):
    return -1.5 * y


def checks():
    mms = ManufacturedODE(lambda t: 2 + np.sin(t), rhs)
    problem = {"y0_free": 1.0, "t_end": 1, "ns": (10, 20, 40, 80), "patch": (1.0, 0.3)}
    return ode_checks("decay", model.midpoint, rhs_ref=rhs, mms=mms, order=2, **problem)
