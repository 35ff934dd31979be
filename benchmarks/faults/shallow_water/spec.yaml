checks:
  - kind: pde
    name: shallow water
    solver: solver:solve
    order: 2
    domain: {x: [0, 10]}
    periodic: [x]
    parameters: {g: 9.81, r: 0.25}
    equations:
      h: -diff(h*u, x)
      u: -u*diff(u, x) - g*diff(h, x) - r*u
    t_end: 1
