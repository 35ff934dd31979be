build: gfortran -O2 -o sim sim.f90
checks:
  - kind: simulation
    name: catalyst pellet
    command: ./sim {n}
    columns: {x: r}
    ns: [20, 40, 80, 160]
    t_end: 1.5
    parameters: {D: 4.0e-7, kappa: 0.3, C: 1.0e+6, k0: 0.6, Ta: 6000, T0: 600, dH: 1.0e+6}
    definitions: {rate: k0*exp(Ta*(1/T0 - 1/T))*c}
    equations:
      c: D*diff(x^2*diff(c, x), x)/x^2 - rate
      T: (kappa*(diff(T, x, 2) + 2/x*diff(T, x)) + dH*rate)/C
