checks:
  - kind: ode
    name: tumbling satellite
    solver: solver:tumble
    args: {omega0: y0, duration: t_end, steps: n_steps, disturbance: source}
    order: 2
    parameters: {I1: 12, I2: 19, I3: 26, c: 0.8, M: 0.35}
    equations:
      w1: ((I2 - I3)*w2*w3 - c*w1)/I1
      w2: ((I3 - I1)*w3*w1 - c*w2)/I2
      w3: ((I1 - I2)*w1*w2 - c*w3 + M)/I3
    y0: {w1: 0.4, w2: 0.9, w3: -0.3}
    t_end: 8
