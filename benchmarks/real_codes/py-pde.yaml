checks:
  - kind: simulation
    name: Allen-Cahn equation
    command: python {here}/py-pde_decks/solve.py allen-cahn {n}
    env: {PYTHONPATH: "{here}"}
    file: out.h5
    columns: {t: times, c: data}
    domain: {x: [0, 8], y: [0, 8]}
    ns: [16, 32, 64, 128]
    timeout: 600
    parameters: {gamma: 0.2}
    equations: {c: gamma*laplacian(c) - c^3 + c}

  - kind: simulation
    name: KPZ equation as documented
    command: python {here}/py-pde_decks/solve.py kpz {n}
    env: {PYTHONPATH: "{here}"}
    file: out.h5
    columns: {t: times, h: data}
    domain: {x: [0, 8], y: [0, 8]}
    ns: [16, 32, 64, 128]
    timeout: 600
    parameters: {nu: 0.2, lambda: 0.5}
    equations: {h: "nu*laplacian(h) + lambda/2*dot(grad(h), grad(h))"}
