checks:
  - kind: pde
    name: membrane on an elastic bed
    solver: solver:deflection
    order: 2
    norm: l2
    domain: {x: [0, 1], y: [0, 1]}
    parameters: {T: 1.5, a: 0.5, k: 6}
    equations:
      w: diff(T*(1 + a*x*y)*diff(w, x), x) + diff(T*(1 + a*x*y)*diff(w, y), y) - k*w
