checks:
  - kind: ode
    name: predators and prey with seasons
    solver: solver:odeint
    args: [f, y0, times]
    returns: trajectory
    order: 3
    parameters: {a: 1.1, b: 0.4, c: 0.5, d: 0.2, s: 0.3}
    equations:
      prey: a*(1 + s*sin(2*t))*prey - b*prey*predators
      predators: d*prey*predators - c*predators
    y0: {prey: 4, predators: 2}
    t_end: 4
