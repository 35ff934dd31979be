checks:
  - kind: pde
    name: flow in a box
    solver: projection:solve
    order: {u: 2, v: 2, p: 1}   # the pressure is that of the last step's middle
    domain: {x: [0, 1], y: [0, 1]}
    boundaries: {x: 0, y: 0}
    parameters: {nu: 0.02}
    definitions: {U: [u, v]}
    equations:
      U: -div(outer(U, U)) - grad(p) + nu*laplacian(U)
    constraints: {p: div(U)}
    t_end: 0.25
