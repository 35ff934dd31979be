checks:
  - kind: ode
    name: two-layer energy balance
    solver: solver:run_model
    order: 2
    parameters: {S0: 1361, alb: 0.3, eps: 0.61, sigma: 5.67e-8, kappa: 0.73, Cs: 2.9e+8, Cd: 3.3e+9}
    equations:
      Ts: (S0*(1 - alb)/4 - eps*sigma*Ts^4 - kappa*(Ts - Td))/Cs
      Td: kappa*(Ts - Td)/Cd
    y0: {Ts: 280, Td: 276}
    t_end: 3.0e+8
