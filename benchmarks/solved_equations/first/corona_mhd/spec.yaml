build: gfortran -O2 -o sim sim.f90
checks:
  - kind: simulation
    name: coronal waves
    command: ./sim {n}
    file: "corona_*.csv"
    ns: [100, 200, 400, 800]
    t_end: 44
    parameters: {gamma: 1.6666666666666667, mu0: 1.2566370614359173e-6, Bx: 3.0e-4}
    definitions:
      mx: rho*vx
      my: rho*vy
      mz: rho*vz
      pm: (Bx^2 + By^2 + Bz^2)/(2*mu0)
      E: p/(gamma - 1) + rho*(vx^2 + vy^2 + vz^2)/2 + pm
    equations:
      rho: -diff(mx, x)
      mx: -diff(mx*vx + p + pm, x)
      my: -diff(my*vx - Bx*By/mu0, x)
      mz: -diff(mz*vx - Bx*Bz/mu0, x)
      By: -diff(By*vx - Bx*vy, x)
      Bz: -diff(Bz*vx - Bx*vz, x)
      E: -diff((E + p + pm)*vx - Bx*(Bx*vx + By*vy + Bz*vz)/mu0, x)
