checks:
  - kind: simulation
    name: Quasi-geostrophic eddies
    command: python {here}/sim.py {n}
    file: "ocean_*.npz"
    ns: [24, 32, 48, 64]
    t_end: 1728000
    parameters: {beta: 2.0e-11, nu: 1200.0, drag: 2.0e-7, Ld: 100000.0}
    equations:
      q: diff(psi, y)*diff(q, x) - diff(psi, x)*diff(q, y) - beta*diff(psi, x) + nu*laplacian(q) - drag*q
    constraints: ["laplacian(psi) - psi/Ld^2 - q"]
