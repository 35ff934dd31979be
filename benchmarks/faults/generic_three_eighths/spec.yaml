checks:
  - kind: ode
    name: 3/8 rule on a forced van der Pol oscillator
    solver: solver:odeint
    args: [f, t_span, y0, n_steps]
    order: 4
    parameters: {mu: 0.7, A: 0.9, w: 1.6}
    equations:
      x: v
      v: mu*(1 - x^2)*v - x + A*sin(w*t)
    y0: {x: 1.2, v: 0.3}
    t_end: 4
