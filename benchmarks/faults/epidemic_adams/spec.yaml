checks:
  - kind: ode
    name: SIRS epidemic
    solver: solver:simulate
    returns: trajectory
    order: 3
    parameters: {beta: 0.52, gamma: 1/7, xi: 1/60}
    equations:
      s: -beta*s*i + xi*r
      i: beta*s*i - gamma*i
      r: gamma*i - xi*r
    y0: {s: 0.85, i: 0.1, r: 0.05}
    t_end: 15
