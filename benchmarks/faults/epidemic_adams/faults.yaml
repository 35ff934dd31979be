- name: transposed digits in the contact rate
  old: "contact = 0.52"
  new: "contact = 0.25"
  causes:
    - {kind: parameter, name: beta, factor: 0.48076923}
- name: recovery rate rounded
  old: "recovery = 1 / 7"
  new: "recovery = 0.143"
  causes:
    - {kind: parameter, name: gamma, factor: 1.001}
- name: lost immunity never returns to the susceptible
  old: "-infections + self.waning * r"
  new: "-infections"
  causes:
    - {kind: term, equation: s, term: xi*r, factor: 0.0}
- name: slope stored with the next time
  old: "model(t, y)"
  new: "model(t + h, y)"
  causes:
    - {kind: stage, stage: 1, observed: 1.0, expected: 0.0}
- name: started with Euler steps
  old: "(slopes[-1] + 4 * middle + end) / 6"
  new: "slopes[-1]"
  causes: []
- name: immunity wanes with the infected
  old: "i - self.waning * r"
  new: "i - self.waning * i"
  causes: []
