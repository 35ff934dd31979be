checks:
  - kind: simulation
    name: Convection on a MAC grid
    function: sim:run
    ns: [12, 18, 28, 42]
    t_end: 3
    parameters: {nu: 0.01, kappa: 0.014}
    equations:
      u: -diff(u^2, x) - diff(u*v, y) - diff(p, x) + nu*laplacian(u)
      v: -diff(u*v, x) - diff(v^2, y) - diff(p, y) + nu*laplacian(v) + T
      T: -diff(u*T, x) - diff(v*T, y) + kappa*laplacian(T)
    constraints: ["diff(u, x) + diff(v, y)"]
