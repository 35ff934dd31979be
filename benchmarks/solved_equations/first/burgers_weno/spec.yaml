build: gfortran -O2 -o sim sim.f90
checks:
  - kind: simulation
    name: forced Burgers
    command: ./sim {n}
    file: burgers.txt
    ns: [100, 200, 400, 800]
    t_end: 0.72
    parameters: {c: 0.3, k: 0.6, A: 0.8, omega: 5}
    equations:
      u: -diff(u^2/2 + c*u, x) - k*u + A*sin(pi*x - omega*t)
