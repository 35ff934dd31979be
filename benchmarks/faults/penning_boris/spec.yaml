checks:
  - kind: ode
    name: Penning trap
    solver: solver:track
    args: [y0, dt, n_steps]
    order: 2
    parameters: {q: 1.602e-19, m: 1.6726e-27, B: 0.15, U: 10.0, d: 0.005}
    equations: {x: vx, y: vy, z: vz,
      vx: q/m*(U*x/(2*d^2) + B*vy),
      vy: q/m*(U*y/(2*d^2) - B*vx),
      vz: -q/m*U*z/d^2}
    y0: {x: 0.001, y: 0, z: 0.0005, vx: 0, vy: 3000, vz: 1000}
    t_end: 8.0e-7
