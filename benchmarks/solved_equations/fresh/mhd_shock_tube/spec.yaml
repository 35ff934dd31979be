build: gfortran -O2 -o sim sim.f90
checks:
  - kind: simulation
    name: MHD shock tube with a turning field
    command: ./sim {n}
    file: tube.csv
    ns: [100, 200, 400, 800]
    t_end: 0.125
    parameters: {gamma: 1.6666666666666667, Bx: 0.75}
    definitions:
      mx: rho*u
      my: rho*v
      mz: rho*w
      pmag: (Bx^2 + By^2 + Bz^2)/2
      E: p/(gamma - 1) + rho*(u^2 + v^2 + w^2)/2 + pmag
    equations:
      rho: -diff(mx, x)
      mx: -diff(mx*u + p + pmag, x)
      my: -diff(my*u - Bx*By, x)
      mz: -diff(mz*u - Bx*Bz, x)
      By: -diff(By*u - Bx*v, x)
      Bz: -diff(Bz*u - Bx*w, x)
      E: -diff((E + p + pmag)*u - Bx*(Bx*u + By*v + Bz*w), x)
