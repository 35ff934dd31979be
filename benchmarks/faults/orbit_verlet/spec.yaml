checks:
  - kind: ode
    name: eccentric orbit
    solver: solver:propagate
    args: [r, v, dt, n_steps]
    order: 2
    parameters: {G: 6.674e-11, M: 1.989e+30}
    equations:
      r: v
      v: -G*M*r/norm(r)^3
    y0: {r: [1.496e+11, 0], v: [0, 3.3e+4]}
    t_end: 1.5e+7
    conserved:
      energy: dot(v, v)/2 - G*M/norm(r)
