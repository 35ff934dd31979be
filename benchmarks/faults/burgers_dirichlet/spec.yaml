checks:
  - kind: pde
    name: viscous Burgers
    solver: solver:solve
    args: [source, initial, boundary, t_end, n]
    order: 2
    domain: {x: [0, 1]}
    parameters: {nu: 0.08}
    equations:
      u: -u*diff(u, x) + nu*diff(u, x, 2)
    t_end: 0.4
