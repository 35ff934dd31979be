build: cc -O2 -o sim sim.c -lm
checks:
  - kind: simulation
    name: Blast in a crosswind
    command: ./sim {n}
    file: "out*.dat"
    ns: [15, 30, 60, 120]
    t_end: 0.006
    parameters: {gamma: 1.4}
    definitions:
      mx: rho*u
      my: rho*v
      E: p/(gamma - 1) + rho*(u^2 + v^2)/2
    equations:
      rho: -diff(mx, x) - diff(my, y)
      mx: -diff(mx*u + p, x) - diff(mx*v, y)
      my: -diff(my*u, x) - diff(my*v + p, y)
      E: -diff(E*u + p*u, x) - diff(E*v + p*v, y)
