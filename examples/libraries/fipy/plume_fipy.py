"""A solute that diffuses and decays in a column, by FiPy's implicit steps."""

from fipy import CellVariable, DiffusionTerm, Grid1D, ImplicitSourceTerm, TransientTerm


def seep(source, initial, t_end, n):
    mesh, steps = Grid1D(nx=n, Lx=1.0), n**2 // 32  # steps of first order must shrink like h^2
    c, added = CellVariable(mesh, value=initial(mesh.x.value)), CellVariable(mesh)
    c.constrain(0.0, mesh.facesLeft)
    equation = TransientTerm() == DiffusionTerm(0.2) - ImplicitSourceTerm(0.8) + added
    for step in range(1, steps + 1):
        added.value = source(mesh.x.value, t_end * step / steps)  # at the step's end
        equation.solve(c, dt=t_end / steps)
    return mesh.x.value, c.value
