build: gfortran -O2 -o sim sim.f90
checks:
  - kind: simulation
    name: Dam break over a sill
    command: ./sim {n}
    file: profiles.txt
    ns: [100, 200, 400, 800]
    t_end: 45
    parameters: {g: 9.81, manning: 0.035}
    definitions:
      b: 0.8*exp(-((x - 580)/60)^2)
    equations:
      h: -diff(q, x)
      q: -diff(q^2/h + g*h^2/2, x) - g*h*diff(b, x) - g*manning^2*q*abs(q)/h^(7/3)
