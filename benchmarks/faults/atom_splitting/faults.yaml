- name: Rabi frequency without its half
  old: "0.5 * RABI"
  new: "RABI"
  causes:
    - {kind: parameter, name: Omega, factor: 2.0}
- name: wrong sign of the detuning
  old: "np.exp(1j"
  new: "np.exp(-1j"
  causes:
    - {kind: term, equation: e, term: 1j*Delta*e, factor: -1.0}
    - {kind: parameter, name: Delta, factor: -1.0}
- name: a full step of phase in each half
  old: "DETUNING * dt / 2"
  new: "DETUNING * dt"
  causes:
    - {kind: term, equation: e, term: 1j*Delta*e, factor: 2.0}
    - {kind: parameter, name: Delta, factor: 2.0}
- name: pulse 1% too long
  old: "PULSE = 8 *"
  new: "PULSE = 8.08 *"
  causes:
    - {kind: parameter, name: T, factor: 1.01}
    - {kind: parameter, name: T, factor: -1.01}
- name: envelope not squared
  old: "PULSE) ** 2"
  new: "PULSE)"
  causes: []
- name: Lie splitting in place of Strang
  old: "@ psi\n        psi = half_phase * psi"
  new: "@ (half_phase * psi)"
  causes: []
