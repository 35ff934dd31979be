"""Solve one of py-pde's own equations on n by n cells: python solve.py NAME N."""

import sys

import pde

name, n = sys.argv[1], int(sys.argv[2])
equation = {"allen-cahn": pde.AllenCahnPDE(0.2), "kpz": pde.KPZInterfacePDE(nu=0.2, lmbda=0.5)}
grid = pde.CartesianGrid([[0, 8], [0, 8]], n, periodic=True)
start = pde.ScalarField.from_expression(grid, "sin(pi*x/4)*cos(pi*y/2) + 0.3*cos(pi*x/2)")
with pde.FileStorage("out.h5") as storage:
    equation[name].solve(start, 1, dt=10 / n**2 / 4, backend="numpy", tracker=storage.tracker(0.04))
