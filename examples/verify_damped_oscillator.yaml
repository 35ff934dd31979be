checks:
  - kind: ode
    name: damped oscillator
    solver: damped_oscillator:integrate
    order: 2
    parameters: {k: 4, c: 0.4}
    equations: {x: v, v: -k*x - c*v}
    y0: {x: 1, v: 0}
    t_end: 2
