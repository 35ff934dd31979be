build: cc -O2 -o sim sim.c -lm
checks:
  - kind: simulation
    name: Stirred cell, lattice Boltzmann
    command: ./sim {n}
    file: flow.pvd
    ns: [24, 32, 48, 64]
    t_end: 3
    parameters: {rho0: 1000.0, nu: 1.0e-6, drag: 0.3, stirring: 0.004, L: 0.01}
    definitions:
      fx: stirring*(1 - exp(-(t/0.8)^2))*sin(2*pi*y/L)
      fy: stirring*(1 - exp(-(t/0.8)^2))*(0.6*cos(4*pi*x/L) + 0.4*sin(2*pi*x/L))
    equations:
      u: -diff(u^2, x) - diff(u*v, y) - diff(p, x)/rho0 + nu*laplacian(u) - drag*u + fx
      v: -diff(u*v, x) - diff(v^2, y) - diff(p, y)/rho0 + nu*laplacian(v) - drag*v + fy
    constraints: ["diff(u, x) + diff(v, y)"]
