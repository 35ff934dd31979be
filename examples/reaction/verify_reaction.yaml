checks:
  - kind: ode
    name: Robertson
    solver: kinetics:integrate
    order: 2
    parameters: {k1: 0.04, k2: 3e7, k3: 1e4}
    equations:
      a: -k1*a + k3*b*c
      b: k1*a - k2*b^2 - k3*b*c
      c: k2*b^2
    y0: {a: 1, b: 0, c: 0}
    t_end: 40
    conserved: {mass: a + b + c}
