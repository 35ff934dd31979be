build: gfortran -O2 -o sim sim.f90
checks:
  - kind: simulation
    name: Sound pulse in a wind
    command: ./sim {n}
    file: "sound_*.vtk"
    ns: [16, 24, 36]
    t_end: 0.0036
    parameters: {rho0: 1.2, c0: 340.0, wind: 60.0, absorption: 150.0}
    definitions:
      c: c0*(1 + 0.12*sin(pi*z))
    equations:
      p: -wind*diff(p, x) - rho0*c^2*(diff(u, x) + diff(v, y) + diff(w, z)) - absorption*p
      u: -wind*diff(u, x) - diff(p, x)/rho0
      v: -wind*diff(v, x) - diff(p, y)/rho0
      w: -wind*diff(w, x) - diff(p, z)/rho0
