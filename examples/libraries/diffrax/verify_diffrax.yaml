checks:
  - kind: ode
    name: diffrax on a pendulum
    solver: pendulum_diffrax:swing
    args: [source, y0, t_end, rtol, atol]
    order: 5
    parameters: {g: 9.81, c: 0.3}
    equations: {angle: rate, rate: -g*sin(angle) - c*rate}
    y0: {angle: 1, rate: 0}
    t_end: 2
