checks:
  - kind: pde
    name: scikit-fem on a membrane
    solver: membrane_skfem:deflection
    order: 3
    domain: {x: [0, 1], y: [0, 1]}
    equations:
      u: diff((1 + x*y)*diff(u, x), x) + diff((1 + x*y)*diff(u, y), y)
    ns: [2, 3, 4, 5]
