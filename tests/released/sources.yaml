checks:
  - kind: pde
    name: steady rod
    command: ./rod {n}
    order: 2
    domain: {x: [0, 1]}
    boundaries: {x: [1.5, insulated]}
    parameters: {k: 0.7, c: 2}
    equations: {u: "diff(k*(1 + x)*diff(u, x), x) - c*u^2"}
  - kind: pde
    name: wave in a channel
    command: ./wave {n}
    order: 2
    domain: {x: [0, 2*pi], y: [-1, 1]}
    periodic: [x]
    scale: {u: 3, v: 0.5}
    equations: {u: v, v: 4*laplacian(u) - sin(u)}
    t_end: 0.5
