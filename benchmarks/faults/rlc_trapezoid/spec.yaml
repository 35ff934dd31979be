checks:
  - kind: ode
    name: series RLC circuit
    solver: solver:transient
    order: 2
    parameters: {R: 47.0, L: 0.022, C: 4.7e-6, V0: 5.0, nu: 400.0}
    equations:
      q: cur
      cur: (V0*cos(2*pi*nu*t) - R*cur - q/C)/L
    y0: {q: 1.0e-5, cur: 0}
    t_end: 0.004
