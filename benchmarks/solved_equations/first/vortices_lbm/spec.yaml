build: cc -O2 -o sim sim.c -lm
checks:
  - kind: simulation
    name: stirred layer
    command: ./sim {n}
    file: "flow_*.vtk"
    ns: [24, 36, 54, 81]
    t_end: 1
    parameters: {nu: 0.012, r: 0.5, F: 3, tau: 0.25}
    equations:
      u: -diff(u^2, x) - diff(u*v, y) - diff(p, x) + nu*laplacian(u) - r*u + F*(1 - exp(-t^2/tau^2))*sin(2*pi*y)
      v: -diff(u*v, x) - diff(v^2, y) - diff(p, y) + nu*laplacian(v) - r*v + F*(1 - exp(-t^2/tau^2))*cos(4*pi*x)
    constraints: ["diff(u, x) + diff(v, y)"]
