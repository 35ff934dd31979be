checks:
  - kind: simulation
    name: dust in a sheared wind
    command: python {here}/sim.py {n}
    file: "puff_*.npz"
    ns: [16, 32, 64, 128]
    t_end: 240
    parameters: {U: 1.5, y0: 20, Kx: 120, K0: 2, K1: 0.04, ws: 0.12, decay: 1.5e-3}
    equations:
      c: -U*log(1 + y/y0)*diff(c, x) + Kx*diff(c, x, 2) + (K0 + K1*y)*diff(c, y, 2) + (K1 + ws)*diff(c, y) - decay*c
