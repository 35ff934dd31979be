checks:
  - kind: pde
    name: rod
    build: gfortran -O2 -o rod mms.f90 rod.f90
    command: ./rod {n}
    order: 2
    domain: {x: [0, 1]}
    parameters: {k: 0.7, c: 2}
    equations:
      u: k*diff(u, x, 2) - c*u
