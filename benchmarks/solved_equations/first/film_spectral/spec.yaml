checks:
  - kind: simulation
    name: falling film
    function: sim:run
    ns: [64, 96, 128, 192]
    t_end: 8
    parameters: {a: 1, d: 0.3, b: 0.8}
    equations:
      u: -u*diff(u, x) - a*diff(u, x, 2) - d*diff(u, x, 3) - b*diff(u, x, 4)
