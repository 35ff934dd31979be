checks:
  - kind: simulation
    name: Gray-Scott spots
    command: python {here}/sim.py {n}
    file: spots.h5
    ns: [32, 48, 72, 108]
    t_end: 120
    parameters: {Du: 2.0e-5, Dv: 1.0e-5, F: 0.04, k: 0.06}
    equations:
      u: Du*laplacian(u) - u*v^2 + F*(1 - u)
      v: Dv*laplacian(v) + u*v^2 - (F + k)*v
