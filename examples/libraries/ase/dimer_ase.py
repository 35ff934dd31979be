"""Two atoms in a Morse potential, by ASE's velocity Verlet. All is in eV, angstrom and amu."""

from ase import Atoms
from ase.calculators.morse import MorsePotential
from ase.md.verlet import VelocityVerlet


def vibrate(y0, dt, n_steps):
    positions, velocities = y0.reshape(2, -1, 3)
    atoms = Atoms("CO", positions, velocities=velocities)
    atoms.calc = MorsePotential(epsilon=11.2, r0=1.13, rho0=2.6)
    VelocityVerlet(atoms, dt).run(n_steps)
    return atoms.get_positions(), atoms.get_velocities()
