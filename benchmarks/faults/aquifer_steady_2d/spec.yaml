checks:
  - kind: pde
    name: leaky aquifer
    solver: solver:heads
    order: 2
    domain: {x: [0, 1200], y: [0, 800]}
    scale: 30
    parameters: {Tx: 4.6e-3, Ty: 1.8e-3, s: 5.0e-4, leak: 2.5e-8, Hr: 12.0}
    equations:
      H: diff(Tx*(1 + s*x)*diff(H, x), x) + Ty*(1 + s*x)*diff(H, y, 2) + leak*(Hr - H)
