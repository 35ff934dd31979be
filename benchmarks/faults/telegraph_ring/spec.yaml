checks:
  - kind: pde
    name: lossy transmission line
    solver: solver:propagate
    order: 4
    domain: {z: [0, 10]}
    periodic: [z]
    scale: {V: 5, J: 0.1}
    parameters: {L: 2.5e-7, C: 1.0e-10, R: 3.2, G: 6.0e-4}
    equations:
      V: -(diff(J, z) + G*V)/C
      J: -(diff(V, z) + R*J)/L
    t_end: 4.0e-8
