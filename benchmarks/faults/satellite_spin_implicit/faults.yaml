- name: gyroscopic term in roll with the wrong sign
  old: "(self.Iyy - self.Izz)"
  new: "(self.Izz - self.Iyy)"
  causes:
    - {kind: term, equation: w1, term: (I2 - I3)*w2*w3, factor: -1.0}
    - {kind: term, equation: w1, term: I2, factor: 1.736842}
    - {kind: term, equation: w1, term: -I3, factor: 0.4615385}
- name: middle moment of inertia 1% too large
  old: "Iyy: float = 19.0"
  new: "Iyy: float = 19.19"
  causes:
    - {kind: parameter, name: I2, factor: 1.01}
- name: thruster left out
  old: " + self.thrust"
  new: ""
  causes:
    - {kind: term, equation: w3, term: M, factor: 0.0}
    - {kind: parameter, name: M, factor: 0.0}
- name: disturbance at the start of the step
  old: "(k + 0.5) * h"
  new: "k * h"
  causes:
    - {kind: stage, stage: 1, observed: 0, expected: 0.5}
- name: yaw damped by the pitch rate
  old: "self.damping * r"
  new: "self.damping * q"
  causes: []
