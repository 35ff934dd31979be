- name: flux without its half
  old: "0.5 * u**2"
  new: "u**2"
  causes:
    - {kind: term, equation: u, term: "-u*diff(u, x)", factor: 2.0}
- name: viscosity 1% too large
  old: "VISCOSITY = 0.08"
  new: "VISCOSITY = 0.0808"
  causes:
    - {kind: term, equation: u, term: "nu*diff(u, x, 2)", factor: 1.01}
    - {kind: parameter, name: nu, factor: 1.01}
- name: advection with the wrong sign
  old: "dudt[1:-1] -="
  new: "dudt[1:-1] +="
  causes:
    - {kind: term, equation: u, term: "-u*diff(u, x)", factor: -1.0}
- name: right end frozen at its initial value
  old: "boundary(1.0, t)"
  new: "boundary(1.0, 0.0)"
  causes:
    - {kind: boundary, where: "x = 1"}
- name: one-sided flux difference
  old: "(flux[2:] - flux[:-2]) / (2 * dx)"
  new: "(flux[1:-1] - flux[:-2]) / dx"
  causes: []
- name: grid spacing off by one
  old: "dx = 1.0 / n"
  new: "dx = 1.0 / (n + 1)"
  causes: []
- name: a moving frame's velocity left in the flux
  old: "0.5 * u**2"
  new: "0.5 * u**2 - 0.1 * u"
  causes: []
