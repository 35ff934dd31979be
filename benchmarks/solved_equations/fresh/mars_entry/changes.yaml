# Changes to the solver, and what each does to the equations. The labels are model-labelled.
- name: scale height
  file: sim.c
  old: "SCALE_HEIGHT 11100.0"
  new: "SCALE_HEIGHT 11211.0"
  truth: parameter
  parameter: "H"
  factor: 1.01
- name: drag in the equation of the speed
  file: sim.c
  old: "= -drag -"
  new: "= -0.99 * drag -"
  truth: term
  equation: "speed"
  term: "drag"
  factor: 0.99
- name: lift
  file: sim.c
  old: "= LIFT_TO_DRAG * drag"
  new: "= 1.05 * LIFT_TO_DRAG * drag"
  truth: term
  equation: "angle"
  term: "LD*drag/speed"
  factor: 1.05
- name: no centrifugal term
  file: sim.c
  old: "(v / r - g / v)"
  new: "(-g / v)"
  truth: term
  equation: "angle"
  term: "speed/dist"
  factor: 0
- name: gravity along the path
  file: sim.c
  old: "- g * sin(angle)"
  new: "- 0.5 * g * sin(angle)"
  truth: term
  equation: "speed"
  term: "g*sin(angle)"
  factor: 0.5
- name: the capsule banks below 30 km
  file: sim.c
  old: "= LIFT_TO_DRAG * drag"
  new: "= (s[ALTITUDE] < 3.0e4 ? 0.7 : 1) * LIFT_TO_DRAG * drag"
  truth: other
  equation: "angle"
- name: a tail wind in the downrange
  file: sim.c
  old: "RADIUS / r * v * cos(angle)"
  new: "RADIUS / r * (v * cos(angle) + 150)"
  truth: other
  equation: "downrange"
- name: midpoint rule
  file: sim.c
  old: "{1. / 6, 1. / 3, 1. / 3, 1. / 6}"
  new: "{0, 1, 0, 0}"
  truth: harmless
- name: forward Euler
  file: sim.c
  old: "{1. / 6, 1. / 3, 1. / 3, 1. / 6}"
  new: "{1, 0, 0, 0}"
  truth: harmless
- name: six printed digits
  file: sim.c
  old: "%18.10e"
  new: "%13.5e"
  truth: harmless
