checks:
  - kind: ode
    name: hares and lynx
    solver: solver:simulate
    returns: trajectory
    order: 3
    parameters: {r: 1.3, K: 60, a: 0.08, Th: 0.45, eff: 0.35, m: 0.4}
    equations:
      H: r*H*(1 - H/K) - a*H*P/(1 + a*Th*H)
      P: eff*a*H*P/(1 + a*Th*H) - m*P
    y0: {H: 40, P: 9}
    t_end: 6
