checks:
  - kind: pde
    name: dye in a channel
    solver: solver:advance
    args: [source, initial, boundary, t_end, n]
    order: 2
    domain: {x: [0, 2], y: [0, 1]}
    periodic: [x]
    parameters: {U: 0.6, kappa: 0.04, k: 0.5}
    equations:
      c: -4*U*y*(1 - y)*diff(c, x) + kappa*laplacian(c) - k*c
    t_end: 0.3
