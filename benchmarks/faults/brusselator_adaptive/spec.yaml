checks:
  - kind: ode
    name: Brusselator
    solver: solver:solve
    args: [source, y0, t_end, tol]
    order: 5
    parameters: {A: 1.2, B: 3.1}
    equations:
      x: A + x^2*y - (B + 1)*x
      y: B*x - x^2*y
    y0: {x: 1.5, y: 2}
    t_end: 3
