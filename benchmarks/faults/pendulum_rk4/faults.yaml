- name: damping 10% too large
  old: "DAMPING = 0.4"
  new: "DAMPING = 0.44"
  causes:
    - {kind: term, equation: omega, term: -c*omega, factor: 1.1}
    - {kind: parameter, name: c, factor: 1.1}
- name: gravity rounded to 9.8
  old: "GRAVITY = 9.81"
  new: "GRAVITY = 9.8"
  causes:
    - {kind: term, equation: omega, term: -g/L*sin(theta), factor: 0.99898063}
    - {kind: parameter, name: g, factor: 0.99898063}
    - {kind: parameter, name: L, factor: 1.0010204}
- name: frequency in hertz used as an angular frequency
  old: "2 * np.pi * FREQUENCY"
  new: "FREQUENCY"
  causes:
    - {kind: parameter, name: nu, factor: 0.15915494}
    - {kind: parameter, name: nu, factor: -0.15915494}
- name: third stage at the end of the step
  old: "k3 = rhs(t + h / 2,"
  new: "k3 = rhs(t + h,"
  causes:
    - {kind: stage, stage: 3, observed: 1.0, expected: 0.5}
- name: one step too few
  old: "range(n_steps)"
  new: "range(n_steps - 1)"
  causes:
    - {kind: steps, extra: -1}
- name: small-angle approximation
  old: "np.sin(theta)"
  new: "theta"
  causes: []
- name: third stage built on the first
  old: "y + h / 2 * k2"
  new: "y + h / 2 * k1"
  causes: []
