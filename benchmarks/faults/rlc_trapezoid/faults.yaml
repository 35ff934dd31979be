- name: capacitance a power of ten too large
  old: "C = 4.7e-6"
  new: "C = 47e-6"
  causes:
    - {kind: term, equation: cur, term: -q/C, factor: 0.1}
    - {kind: parameter, name: C, factor: 10.0}
- name: digits of the resistance transposed
  old: "R = 47.0"
  new: "R = 74.0"
  causes:
    - {kind: term, equation: cur, term: -R*cur, factor: 1.574468}
    - {kind: parameter, name: R, factor: 1.574468}
- name: 2 pi left out of the supply's phase
  old: "2 * np.pi * FREQ * t"
  new: "FREQ * t"
  causes:
    - {kind: term, equation: cur, term: 2*pi*nu*t, factor: 0.1591549}
    - {kind: term, equation: cur, term: 2*pi*nu*t, factor: -0.1591549}
    - {kind: parameter, name: nu, factor: 0.1591549}
    - {kind: parameter, name: nu, factor: -0.1591549}
- name: supply not divided by the inductance
  old: "supply(t) / L"
  new: "supply(t)"
  causes:
    - {kind: term, equation: cur, term: V0*cos(2*pi*nu*t), factor: 0.022}
    - {kind: parameter, name: V0, factor: 0.022}
- name: theta raised to damp ringing
  old: "THETA = 0.5"
  new: "THETA = 0.55"
  causes: []
- name: sine for cosine
  old: "np.cos("
  new: "np.sin("
  causes: []
