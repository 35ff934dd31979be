build: cc -O2 -o sim sim.c -lm
checks:
  - kind: simulation
    name: golf ball
    command: ./sim {n}
    match: 't=(?P<t>\S+) pos=\((?P<px>[^,]+), (?P<pz>[^)]+)\) vel=\((?P<vx>[^,]+), (?P<vz>[^)]+)\) spin=(?P<w>\S+)'
    ns: [40, 80, 160, 320]
    t_end: 6
    parameters: {g: 9.81, m: 0.0459, R: 0.02135, rho: 1.2, cd: 0.25, cl: 1.6, cw: 1.0e-3, W: 4}
    definitions:
      ax: vx + W*(1 + pz/30)
      speed: sqrt(ax^2 + vz^2)
    equations:
      px: vx
      pz: vz
      vx: rho*pi*R^2/(2*m)*(-cd*speed*ax - cl*R*w*vz)
      vz: rho*pi*R^2/(2*m)*(-cd*speed*vz + cl*R*w*ax) - g
      w: -cw*speed*w
