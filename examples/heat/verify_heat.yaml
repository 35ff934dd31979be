checks:
  - kind: pde
    name: plate
    solver: plate:solve
    args: [source, initial, boundary, t_end, n]
    order: 2
    domain: {x: [0, 1.5], y: [0, 1]}
    boundaries: {x: [given, insulated]}
    parameters: {alpha: 0.1}
    equations: {T: alpha*laplacian(T)}
    units: {T: K, x: m, y: m, alpha: m^2/s}
    t_end: 0.5
