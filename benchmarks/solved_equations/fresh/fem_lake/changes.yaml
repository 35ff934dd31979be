# Changes to the solver, and what each does to the equations. The labels are model-labelled.
- name: mixing coefficient
  file: sim.c
  old: "#define MIXING 4.0"
  new: "#define MIXING 4.08"
  truth: parameter
  parameter: "D"
  factor: 1.02
- name: speed of the gyre
  file: sim.c
  old: "#define GYRE 1.5e-4"
  new: "#define GYRE 1.485e-4"
  truth: parameter
  parameter: "gyre"
  factor: 0.99
- name: current along y
  file: sim.c
  old: "v = GYRE * xq"
  new: "v = 0.9 * GYRE * xq"
  truth: term
  equation: "c"
  term: "gyre*x*diff(c, y)"
  factor: 0.9
- name: decay applied twice
  file: sim.c
  old: "- DECAY * conc[i]"
  new: "- 2 * DECAY * conc[i]"
  truth: term
  equation: "c"
  term: "decay*c"
  factor: 2
- name: strength of the outfall
  file: sim.c
  old: "source[i] = OUTFALL"
  new: "source[i] = 1.05 * OUTFALL"
  truth: term
  equation: "c"
  term: "outfall*plume"
  factor: 1.05
- name: outfall in the wrong place
  file: sim.c
  old: "patch(i, -400, 300, 250)"
  new: "patch(i, -300, 400, 250)"
  truth: other
  equation: "c"
- name: a cross term in the mixing tensor
  file: sim.c
  old: "gx[i] * gx[j] + gy[i] * gy[j]"
  new: "gx[i] * gx[j] + gy[i] * gy[j] + 0.4 * (gx[i] * gy[j] + gy[i] * gx[j])"
  truth: other
  equation: "c"
- name: another mesh
  file: sim.c
  old: "state = 2718"
  new: "state = 31415"
  truth: harmless
- name: one-point quadrature of the current
  file: sim.c
  old: "xq = (3 * xm + x[c[i]]) / 4, yq = (3 * ym + y[c[i]]) / 4"
  new: "xq = xm, yq = ym"
  truth: harmless
- name: five printed digits
  file: sim.c
  old: "\"%.9e\\n\""
  new: "\"%.4e\\n\""
  truth: harmless
