checks:
  - {kind: ode, name: decay, solver: "model:midpoint", order: 2, equations: {y: -1.5*y}, y0: {y: 1}, t_end: 1}
  - {kind: ode, name: other rate, solver: "model:midpoint", order: 2, equations: {y: -1.2*y}, y0: {y: 1}, t_end: 1}
  - {kind: ode, name: adaptive, solver: "model:adaptive", args: [y0, t_end, tol], equations: {y: -1.5*y}, y0: {y: 1}, t_end: 1}
  - {kind: pde, name: poisson, solver: "model:poisson", order: 2, domain: {x: [0, 1]}, equations: {u: laplacian(u)}}
  - {kind: refinement, name: area, function: "model:area", ns: [4, 8, 16, 32], order: 2, quantity: q}
  - {kind: agree, name: cube, function: "model:cube", formula: x*x*x, variables: {x: [1, 2]}}
  - {kind: data, name: table, values: {mass: [2, 2, 2]}, conserved: mass}
  - {kind: card, name: own, card: own, output: {speed: 1.5}, refinement: [[0.4, 1.6e-2], [0.2, 4e-3], [0.1, 1e-3]]}
