checks:
  - kind: ode
    name: FitzHugh-Nagumo neuron
    solver: solver:run
    args: {v: v, w: w, duration: t_end, dt: h, inject: source}
    order: 1
    parameters: {a: 0.7, b: 0.8, tau: 12.5, I: 0.5, T: 4}
    equations:
      v: v - v^3/3 - w + I*sin(2*pi*t/T)
      w: (v + a - b*w)/tau
    y0: {v: 1.2, w: 0.4}
    t_end: 3
