checks:
  - kind: simulation
    name: plate with a hole
    command: python {here}/sim.py {n}
    file: "plate_*.vtk"
    ns: [12, 24, 48, 96]
    t_end: 60
    parameters: {C: 3.6e+6, k0: 45, H: 2.0e+4, Ta: 293, Q: 4.0e+6}
    definitions:
      k: k0*(1 + 4*x + 60*y^2)
      spot: exp(-((x + 0.035)^2 + (y - 0.015)^2)/0.025^2)
    equations:
      T: (diff(k*diff(T, x), x) + diff(k*diff(T, y), y) - H*(T - Ta) + Q*spot)/C
