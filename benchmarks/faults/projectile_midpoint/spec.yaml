checks:
  - kind: ode
    name: ball with drag
    solver: solver:fly
    args: [y0, dt, n_steps, m, wind, source]
    order: 2
    parameters: {g: 9.81, rho: 1.225, Cd: 0.35, R: 0.0366, m: 0.145, wind: -4}
    definitions: {speed: sqrt((vx - wind)^2 + vz^2)}
    equations:
      x: vx
      z: vz
      vx: -0.5*rho*Cd*pi*R^2/m*speed*(vx - wind)
      vz: -g - 0.5*rho*Cd*pi*R^2/m*speed*vz
    y0: {x: 0, z: 1, vx: 30, vz: 20}
    t_end: 3
