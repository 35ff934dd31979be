checks:
  - kind: simulation
    name: canal
    function: canal:simulate
    ns: [48, 96, 192, 384]
    parameters: {g: 9.81}
    equations:
      h: -diff(q, x)
      q: -diff(q^2/h + g*h^2/2, x)
