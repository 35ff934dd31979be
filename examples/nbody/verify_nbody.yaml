checks:
  - kind: ode
    name: three bodies
    solver: nbody:leapfrog
    args: [y0, t_end, n_steps]
    order: 2
    parameters: {G: 1, ma: 1, mb: 0.3, mc: 0.1}
    definitions: {ab: G*(b - a)/norm(b - a)^3, ac: G*(c - a)/norm(c - a)^3, bc: G*(c - b)/norm(c - b)^3}
    equations: {a: va, b: vb, c: vc, va: mb*ab + mc*ac, vb: -ma*ab + mc*bc, vc: -ma*ac - mb*bc}
    y0: {a: [0, 0], b: [1, 0.1], c: [-0.4, 2.5], va: [0, -0.2], vb: [0.1, 0.9], vc: [-0.7, -0.1]}
    t_end: 4
    conserved:
      momentum: ma*va + mb*vb + mc*vc
      energy: (ma*dot(va, va) + mb*dot(vb, vb) + mc*dot(vc, vc))/2
        - G*(ma*mb/norm(b - a) + ma*mc/norm(c - a) + mb*mc/norm(c - b))
