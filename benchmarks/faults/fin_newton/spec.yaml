checks:
  - kind: pde
    name: radiating pin fin
    solver: solver:fin_profile
    args: [source, boundary, gradient, n]
    order: 2
    domain: {x: [0, 0.08]}
    scale: 1000
    parameters: {k: 45.0, d: 0.006, hc: 25.0, eps: 0.8, sigma: 5.67e-8, Ta: 293.15}
    equations:
      T: k*diff(T, x, 2) - 4/d*(hc*(T - Ta) + eps*sigma*(T^4 - Ta^4))
