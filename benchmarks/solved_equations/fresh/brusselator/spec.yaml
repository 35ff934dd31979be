checks:
  - kind: simulation
    name: Brusselator
    function: sim:run
    ns: [12, 24, 48, 96]
    t_end: 4.5
    parameters: {a: 1.2, b: 2.6, Du: 0.4, Dv: 1.1}
    equations:
      u: Du*laplacian(u) + a - (b + 1)*u + u^2*v
      v: Dv*laplacian(v) + b*u - u^2*v
