checks:
  - kind: simulation
    name: shallow water over a shoal
    command: python {here}/sim.py {n}
    file: lake.nc
    ns: [12, 24, 48, 96]
    t_end: 240
    parameters: {g: 9.81, f: 1.2e-4, cd: 0.02}
    definitions: {qx: depth*u, qy: depth*v, speed: sqrt(u^2 + v^2)}
    equations:
      depth: -diff(qx, x) - diff(qy, y)
      qx: -diff(qx*u + g*depth^2/2, x) - diff(qx*v, y) - g*depth*diff(bed, x) + f*qy - cd*speed*u
      qy: -diff(qy*u, x) - diff(qy*v + g*depth^2/2, y) - g*depth*diff(bed, y) - f*qx - cd*speed*v
