checks:
  - kind: simulation
    name: lossy cavity
    command: python {here}/sim.py {n}
    file: cavity.nc
    ns: [10, 20, 40]
    t_end: 6.0e-10
    parameters: {eps0: 8.8541878128e-12, mu0: 1.25663706212e-6, sigma: 0.02}
    definitions: {eps: eps0*(2 + 8*x + 5*z)}
    equations:
      Ex: (diff(Hz, y) - diff(Hy, z) - sigma*Ex)/eps
      Ey: (diff(Hx, z) - diff(Hz, x) - sigma*Ey)/eps
      Ez: (diff(Hy, x) - diff(Hx, y) - sigma*Ez)/eps
      Hx: (diff(Ey, z) - diff(Ez, y))/mu0
      Hy: (diff(Ez, x) - diff(Ex, z))/mu0
      Hz: (diff(Ex, y) - diff(Ey, x))/mu0
