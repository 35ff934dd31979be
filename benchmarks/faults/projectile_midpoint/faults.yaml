- name: diameter for radius
  old: "RADIUS = 0.0366"
  new: "RADIUS = 0.0732"
  causes:
    - {kind: parameter, name: rho, factor: 4.0}
    - {kind: parameter, name: Cd, factor: 4.0}
    - {kind: parameter, name: R, factor: 2.0}
    - {kind: parameter, name: R, factor: -2.0}
    - {kind: parameter, name: m, factor: 0.25}
- name: transposed digits in gravity
  old: "G = 9.81"
  new: "G = 9.18"
  causes:
    - {kind: term, equation: vz, term: -g, factor: 0.93577982}
    - {kind: parameter, name: g, factor: 0.93577982}
- name: vertical drag with the wrong sign
  old: "-G - drag"
  new: "-G + drag"
  causes:
    - {kind: term, equation: vz, term: -0.5*rho*Cd*pi*R^2/m*speed*vz, factor: -1.0}
- name: wind left out of the drag's direction
  old: "airspeed * (vx - wind)"
  new: "airspeed * vx"
  causes:
    - {kind: term, equation: vx, term: -wind, factor: 0.0}
- name: midpoint forcing at the start of the step
  old: "source(t + 0.5 * dt)"
  new: "source(t)"
  causes:
    - {kind: stage, stage: 2, observed: 0.0, expected: 0.5}
- name: a full step to the midpoint
  old: "state + 0.5 * dt *"
  new: "state + dt *"
  causes: []
