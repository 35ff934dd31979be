build: cc -O2 -o sim sim.c -lm
checks:
  - kind: simulation
    name: shock tube
    command: ./sim {n}
    file: "out*.dat"
    ns: [128, 256, 512, 1024]
    t_end: 0.2
    parameters: {gamma: 1.4}
    definitions: {m: rho*u, E: p/(gamma - 1) + rho*u^2/2}
    equations:
      rho: -diff(m, x)
      m: -diff(m*u + p, x)
      E: -diff((E + p)*u, x)
