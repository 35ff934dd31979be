checks:
  - kind: pde
    name: py-pde on a spreading population
    solver: front_py_pde:spread
    order: 2
    domain: {x: [0, 2]}
    boundaries: {x: [0, insulated]}
    parameters: {D: 0.1, r: 1.5}
    equations:
      u: D*diff(u, x, 2) + r*u*(1 - u)
    t_end: 0.5
