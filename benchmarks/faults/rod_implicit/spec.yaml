checks:
  - kind: pde
    name: graded rod
    solver: solver:solve
    args: [source, initial, boundary, gradient, t_end, n, n_steps]
    order: {space: 2, time: 1}
    domain: {x: [0, 2]}
    parameters: {k0: 0.3, b: 0.5, c: 0.8}
    equations:
      u: diff(k0*(1 + b*x)*diff(u, x), x) - c*u
    t_end: 0.5
