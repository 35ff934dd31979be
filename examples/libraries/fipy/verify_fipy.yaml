checks:
  - kind: pde
    name: FiPy on a decaying solute
    solver: plume_fipy:seep
    order: 2
    domain: {x: [0, 1]}
    boundaries: {x: [0, insulated]}
    parameters: {D: 0.2, k: 0.8}
    equations:
      c: D*diff(c, x, 2) - k*c
    t_end: 0.5
    ns: [8, 16, 32, 64]
