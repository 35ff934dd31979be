- name: magnetic field reversed
  old: "0.0, 0.15]"
  new: "0.0, -0.15]"
  causes:
    - {kind: parameter, name: B, factor: -1.0}
- name: neutron mass for the proton's
  old: "MASS = 1.6726e-27"
  new: "MASS = 1.6749e-27"
  causes:
    - {kind: parameter, name: q, factor: 0.9986268}
    - {kind: parameter, name: m, factor: 1.001375}
- name: axial field halved like the radial
  old: "-pos[2]]"
  new: "-pos[2] / 2]"
  causes:
    - {kind: term, equation: vz, term: -q/m*U*z/d^2, factor: 0.5}
- name: field taken before the half drift
  old: "efield(mid)"
  new: "efield(pos)"
  causes: []
- name: x for y in the radial field
  old: "pos[1] / 2"
  new: "pos[0] / 2"
  causes: []
