- name: half of the pressure gradient
  old: "- G * ddx"
  new: "- 0.5 * G * ddx"
  causes:
    - {kind: term, equation: u, term: "-g*diff(h, x)", factor: 0.5}
    - {kind: parameter, name: g, factor: 0.5}
- name: momentum advection dropped
  old: "-u * ddx(u, dx) - G"
  new: "-G"
  causes:
    - {kind: term, equation: u, term: "-u*diff(u, x)", factor: 0.0}
- name: last stage at the start of the step
  old: "rhs(t + dt, q"
  new: "rhs(t, q"
  causes:
    - {kind: stage, stage: 4, observed: 0.0, expected: 1.0}
- name: one step too few
  old: "range(nt)"
  new: "range(nt - 1)"
  causes:
    - {kind: steps, extra: -1}
- name: wrap-around skips a cell
  old: "field[-1:], field,"
  new: "field[-2:-1], field,"
  causes:
    - {kind: boundary, where: "x"}
- name: depth taken out of the mass flux
  old: "-ddx(depth * u, dx)"
  new: "-depth * ddx(u, dx)"
  causes: []
- name: depth in the flux lags at the start of the step
  old: "ddx(depth * u, dx)"
  new: "ddx(q[0] * u, dx)"
  causes: []
