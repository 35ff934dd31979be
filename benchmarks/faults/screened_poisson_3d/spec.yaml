checks:
  - kind: pde
    name: screened potential
    solver: solver:potential
    order: 2
    domain: {x: [0, 1], y: [0, 1], z: [0, 0.5]}
    parameters: {ep: 2.0, en: 0.7, lam: 0.4}
    equations:
      phi: ep*(diff(phi, x, 2) + diff(phi, y, 2)) + en*diff(phi, z, 2) - phi/lam^2
