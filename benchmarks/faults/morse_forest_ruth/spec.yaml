checks:
  - kind: ode
    name: Morse oscillator
    solver: solver:run
    args: [r, v, t_end, n_steps]
    order: 4
    parameters: {De: 7.4e-19, a: 1.87e+10, r0: 1.275e-10, mu: 1.627e-27}
    equations:
      r: v
      v: 2*De*a/mu*(exp(-2*a*(r - r0)) - exp(-a*(r - r0)))
    y0: {r: 1.5e-10, v: 0}
    t_end: 1.0e-14
