checks:
  - kind: ode
    name: ASE on carbon monoxide
    solver: dimer_ase:vibrate
    args: [y0, dt, n_steps]
    order: 2
    parameters: {depth: 11.2, r0: 1.13, rho: 2.6, m1: 12.011, m2: 15.999}
    definitions:
      r: sqrt(dot(x2 - x1, x2 - x1))
      e: exp(rho*(1 - r/r0))
      pull: 2*depth*rho/r0*e*(1 - e)*(x2 - x1)/r
    equations: {x1: v1, x2: v2, v1: pull/m1, v2: -pull/m2}
    y0: {x1: [0, 0, 0], x2: [1.2, 0.3, 0.1], v1: [0, 0.1, 0], v2: [0, -0.05, 0.1]}
    t_end: 2  # in ASE's unit of time, which is 10.18 fs
    conserved: {energy: "(m1*dot(v1, v1) + m2*dot(v2, v2))/2 + depth*e*(e - 2)"}
