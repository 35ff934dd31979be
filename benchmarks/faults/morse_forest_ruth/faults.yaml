- name: factor 2 lost in differentiating the potential
  old: "-2 * D_E"
  new: "-D_E"
  causes:
    - {kind: term, equation: v, term: 2*De*a/mu*(exp(-2*a*(r - r0)) - exp(-a*(r - r0))), factor: 0.5}
    - {kind: parameter, name: De, factor: 0.5}
    - {kind: parameter, name: mu, factor: 2.0}
- name: digits of the bond length transposed
  old: "R_E = 1.275e-10"
  new: "R_E = 1.257e-10"
  causes:
    - {kind: term, equation: v, term: -r0, factor: 0.9858824}
    - {kind: parameter, name: r0, factor: 0.9858824}
- name: range parameter 10% too large
  old: "ALPHA = 1.87e10"
  new: "ALPHA = 2.057e10"
  causes:
    - {kind: parameter, name: a, factor: 1.1}
- name: loop runs once too often
  old: "step < nsteps"
  new: "step <= nsteps"
  causes:
    - {kind: steps, extra: 1}
- name: square root for the cube root in the weights
  old: "2 ** (1 / 3)"
  new: "2 ** (1 / 2)"
  causes: []
