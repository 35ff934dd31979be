- name: capacitance 0.1% too large
  old: "C_PER_M = 100e-12"
  new: "C_PER_M = 100.1e-12"
  causes:
    - {kind: term, equation: V, term: "-(diff(J, z) + G*V)/C", factor: 0.999001}
    - {kind: parameter, name: C, factor: 1.001}
- name: shunt conductance left out
  old: " + G_PER_M * volts"
  new: ""
  causes:
    - {kind: term, equation: V, term: G*V, factor: 0.0}
    - {kind: parameter, name: G, factor: 0.0}
- name: digits of the resistance transposed
  old: "R_PER_M = 3.2"
  new: "R_PER_M = 2.3"
  causes:
    - {kind: term, equation: J, term: R*J, factor: 0.71875}
    - {kind: parameter, name: R, factor: 0.71875}
- name: fourth stage at the half step
  old: "d = line(t + dt,"
  new: "d = line(t + 0.5 * dt,"
  causes:
    - {kind: stage, stage: 4, observed: 0.5, expected: 1}
- name: second-order stencil
  old: "(8 * near - far) / (12 * dz)"
  new: "near / (2 * dz)"
  causes: []
- name: stray smoothing term in the voltage
  old: "return np.stack([dv, di])"
  new: "dv = dv + 2e6 * ddz(ddz(volts, dz), dz)\n        return np.stack([dv, di])"
  causes: []
