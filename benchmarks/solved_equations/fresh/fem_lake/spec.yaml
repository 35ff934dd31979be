build: cc -O2 -o sim sim.c -lm
checks:
  - kind: simulation
    name: Pollutant in a lake
    command: ./sim {n}
    file: "lake_*.vtk"
    ns: [6, 12, 24, 48]
    t_end: 7200
    parameters: {D: 4.0, gyre: 1.5e-4, decay: 6.0e-5, outfall: 6.0e-7}
    definitions:
      plume: exp(-((x + 400)^2 + (y - 300)^2)/250^2)
    equations:
      c: gyre*y*diff(c, x) - gyre*x*diff(c, y) + D*laplacian(c) - decay*c + outfall*plume
