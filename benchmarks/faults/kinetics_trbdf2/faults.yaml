- name: decay 1% too fast
  old: "K_DECAY = 0.7"
  new: "K_DECAY = 0.707"
  causes:
    - {kind: term, equation: b, term: -kr*b, factor: 1.000007}
    - {kind: term, equation: b, term: -kd*b, factor: 1.01}
    - {kind: parameter, name: kd, factor: 1.01}
- name: forward rate halved
  old: "K_FORWARD = 500.0"
  new: "K_FORWARD = 250.0"
  causes:
    - {kind: parameter, name: kf, factor: 0.5}
- name: a dimer splits into one monomer
  old: "[-2, 2, 0]"
  new: "[-2, 1, 0]"
  causes:
    - {kind: term, equation: a, term: 2*kr*b, factor: 0.5}
- name: inner stage at the middle of the step
  old: "feed(t + GAMMA * h)"
  new: "feed(t + 0.5 * h)"
  causes:
    - {kind: stage, stage: 2, observed: 0.5, expected: 0.58578644}
- name: one step too few
  old: "range(n_steps)"
  new: "range(n_steps - 1)"
  causes:
    - {kind: steps, extra: -1}
- name: wrong value of gamma for a shared weight
  old: "GAMMA = 2 - np.sqrt(2)"
  new: "GAMMA = 0.5"
  causes: []
