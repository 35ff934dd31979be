# Changes to the solver, and what each does to the equations. The labels are model-labelled.
- name: viscosity in the relaxation time
  file: sim.c
  old: "0.5 + 3 * VISCOSITY"
  new: "0.5 + 3.3 * VISCOSITY"
  truth: parameter
  parameter: "nu"
  factor: 1.1
- name: force along x
  file: sim.c
  old: "fx = force * push_x[j]"
  new: "fx = 1.01 * force * push_x[j]"
  truth: term
  equation: "u"
  term: "fx"
  factor: 1.01
- name: drag coefficient
  file: sim.c
  old: "#define DRAG 0.3"
  new: "#define DRAG 0.306"
  truth: parameter
  parameter: "drag"
  factor: 1.02
- name: xx stress of the equilibrium
  file: sim.c
  old: "pxx = m.u * m.u"
  new: "pxx = 0.9 * m.u * m.u"
  truth: term
  equation: "u"
  term: "diff(u^2, x)"
  factor: 0.9
- name: no drag along y
  file: sim.c
  old: "drag_y = DRAG * dt"
  new: "drag_y = 0"
  truth: term
  equation: "v"
  term: "drag*v"
  factor: 0
- name: wrong wave number in the force along y
  file: sim.c
  old: "cos(2 * phase)"
  new: "cos(3 * phase)"
  truth: other
  equation: "v"
- name: the force along x fades after 1.5 s
  file: sim.c
  old: "fx = force * push_x[j]"
  new: "fx = force * push_x[j] * (t > 1.5 ? 1 - 0.2 * (t - 1.5) : 1)"
  truth: other
  equation: "u"
- name: forcing without its second-order part
  file: sim.c
  old: "(3 * cf + 9 * cu * cf - 3 * work)"
  new: "3 * cf"
  truth: harmless
- name: a lower Mach number
  file: sim.c
  old: "int steps = n * n;"
  new: "int steps = 3 * n * n / 2;"
  truth: harmless
- name: five printed digits
  file: sim.c
  old: "\"%.8e\\n\""
  new: "\"%.4e\\n\""
  truth: harmless
