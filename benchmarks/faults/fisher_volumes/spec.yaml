checks:
  - kind: pde
    name: Fisher-KPP in a closed habitat
    solver: solver:invade
    order: 2
    domain: {x: [0, 3]}
    boundaries: {x: insulated}
    parameters: {D: 0.12, r: 1.4, K: 1.25, b: 0.3}
    equations:
      u: D*diff(u, x, 2) + r*(1 + b*cos(2*x))*u*(1 - u/K)
    t_end: 0.8
