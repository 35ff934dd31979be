checks:
  - kind: ode
    name: pendulum
    build: cc -O2 -o pendulum pendulum.c -lm
    command: ./pendulum {n} {t_end} {angle} {rate}
    order: 4
    parameters: {g: 9.81, L: 2, c: 0.3}
    equations: {angle: rate, rate: -g/L*sin(angle) - c*rate}
    y0: {angle: 1.1, rate: 0.2}
    t_end: 3
