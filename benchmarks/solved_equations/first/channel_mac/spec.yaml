checks:
  - kind: simulation
    name: eddies in a channel
    function: sim:run
    ns: [16, 32, 64, 128]
    t_end: 0.6
    parameters: {rho: 900, nu: 1.0e-4, G: 0.05}
    equations:
      u: -diff(u^2, x) - diff(u*v, y) - diff(p, x)/rho + nu*laplacian(u) + G
      v: -diff(u*v, x) - diff(v^2, y) - diff(p, y)/rho + nu*laplacian(v)
    constraints: ["diff(u, x) + diff(v, y)"]
