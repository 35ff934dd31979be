- name: cooling 10% too weak
  old: "COOLING = 0.8"
  new: "COOLING = 0.72"
  causes:
    - {kind: term, equation: u, term: -c*u, factor: 0.9}
    - {kind: parameter, name: c, factor: 0.9}
- name: conductivity a power of ten too large
  old: "K0 = 0.3"
  new: "K0 = 3.0"
  causes:
    - {kind: term, equation: u, term: "diff(k0*(1 + b*x)*diff(u, x), x)", factor: 10.0}
    - {kind: parameter, name: k0, factor: 10.0}
- name: grading dropped
  old: "K0 * (1 + GRADING * x)"
  new: "K0 * np.ones_like(x)"
  causes:
    - {kind: term, equation: u, term: b*x, factor: 0.0}
    - {kind: parameter, name: b, factor: 0.0}
- name: flux at the right end with the wrong sign
  old: "rhs[-1] += 2"
  new: "rhs[-1] -= 2"
  causes:
    - {kind: boundary, where: "x = 2"}
- name: left value taken one node inside
  old: "boundary(x[0], t)"
  new: "boundary(x[1], t)"
  causes:
    - {kind: boundary, where: "x = 0"}
- name: conductivity at nodes in place of faces
  old: "conductivity(x[:-1] + dx / 2)"
  new: "conductivity(x[:-1])"
  causes: []
- name: grading and cooling both wrong
  old: "GRADING = 0.5\nCOOLING = 0.8"
  new: "GRADING = 0.25\nCOOLING = 0.88"
  causes: []
