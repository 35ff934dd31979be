"""A population that spreads and grows along a strip, by py-pde."""

import pde


def spread(source, initial, t_end, n):
    grid, walls = pde.CartesianGrid([(0, 2)], n), {"x-": {"value": 0}, "x+": {"derivative": 0}}
    x = grid.axes_coords[0]

    class Model(pde.PDEBase):
        def evolution_rate(self, u, t=0):  # with Numba's operators, every grid would be compiled
            return 0.1 * u.laplace(walls, backend="scipy") + 1.5 * u * (1 - u) + source(x, t)

    options = {"solver": "scipy", "backend": "numpy", "tracker": None, "rtol": 1e-8, "atol": 1e-10}
    return x, Model().solve(pde.ScalarField(grid, initial(x)), t_end, **options).data
