checks:
  - kind: ode
    name: stiff dimerisation
    solver: solver:react
    order: 2
    parameters: {kf: 500, kr: 1000, kd: 0.7}
    equations:
      a: -2*kf*a^2 + 2*kr*b
      b: kf*a^2 - kr*b - kd*b
    y0: {a: 1, b: 0.5}
    t_end: 2
