checks:
  - kind: ode
    name: two-level atom in a pulse
    solver: solver:evolve
    args: [y0, t_end, n_steps]
    order: 2
    parameters: {Omega: 9.0e+14, Delta: 3.5e+14, T: 8.0e-15}
    equations:
      g: -0.5j*Omega*sin(pi*t/T)^2*e
      e: -0.5j*Omega*sin(pi*t/T)^2*g + 1j*Delta*e
    y0: {g: 1, e: 0}
    t_end: 6.0e-15
    conserved:
      probability: abs(g)^2 + abs(e)^2
