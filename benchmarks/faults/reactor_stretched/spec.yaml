checks:
  - kind: pde
    name: tubular reactor
    solver: solver:steady_state
    args: [source, boundary, gradient, n]
    order: 2
    domain: {x: [0, 1]}
    parameters: {D: 0.15, U: 0.6, k: 1.8}
    equations:
      c: D*diff(c, x, 2) - U*diff(c, x) - k*c^2
