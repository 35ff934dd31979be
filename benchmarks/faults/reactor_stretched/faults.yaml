- name: rate 0.1% too large
  old: "RATE = 1.8"
  new: "RATE = 1.8018"
  causes:
    - {kind: term, equation: c, term: -k*c^2, factor: 1.001}
    - {kind: parameter, name: k, factor: 1.001}
- name: dispersion doubled
  old: "DISPERSION = 0.15"
  new: "DISPERSION = 0.3"
  causes:
    - {kind: term, equation: c, term: "D*diff(c, x, 2)", factor: 2.0}
    - {kind: parameter, name: D, factor: 2.0}
- name: velocity 10% too small
  old: "VELOCITY = 0.6"
  new: "VELOCITY = 0.54"
  causes:
    - {kind: term, equation: c, term: "-U*diff(c, x)", factor: 0.9}
    - {kind: parameter, name: U, factor: 0.9}
- name: outlet gradient without its factor of two
  old: "east[-1] * 2 * left[-1]"
  new: "east[-1] * left[-1]"
  causes:
    - {kind: boundary, where: "x = 1"}
- name: first-order reaction
  old: "RATE * c**2"
  new: "RATE * c"
  causes: []
- name: stretching ignored in the stencil
  old: "np.append(left[1:], left[-1])"
  new: "left"
  causes: []
