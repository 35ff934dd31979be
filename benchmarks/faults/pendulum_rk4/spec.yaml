checks:
  - kind: ode
    name: driven pendulum
    solver: solver:integrate
    order: 4
    parameters: {g: 9.81, L: 1.5, c: 0.4, A: 1.2, nu: 0.35}
    equations:
      theta: omega
      omega: -g/L*sin(theta) - c*omega + A*cos(2*pi*nu*t)
    y0: {theta: 0.8, omega: 0}
    t_end: 3
