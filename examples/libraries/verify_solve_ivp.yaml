checks:
  - kind: ode
    name: SciPy on van der Pol's oscillator
    solver: scipy.integrate:solve_ivp
    args: {fun: f, t_span: t_span, y0: y0, rtol: rtol, atol: atol}
    options: {method: RK45, dense_output: true}
    order: 5
    parameters: {mu: 2}
    equations: {x: v, v: mu*(1 - x^2)*v - x}
    y0: {x: 2, v: 0}
    t_end: 5
