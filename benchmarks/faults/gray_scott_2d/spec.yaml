checks:
  - kind: pde
    name: Gray-Scott
    solver: solver:simulate
    order: 2
    domain: {x: [0, 1], y: [0, 1]}
    boundaries: {x: insulated, y: insulated}
    parameters: {Du: 0.04, Dv: 0.02, F: 0.3, k: 0.15}
    equations:
      u: Du*laplacian(u) - u*v^2 + F*(1 - u)
      v: Dv*laplacian(v) + u*v^2 - (F + k)*v
    t_end: 0.5
