- name: last stage at the end of the step
  old: "f(t + dt / 2, u2)"
  new: "f(t + dt, u2)"
  causes:
    - {kind: stage, stage: 3, observed: 1.0, expected: 0.5}
- name: second stage at the start of the step
  old: "f(t + dt, u1)"
  new: "f(t, u1)"
  causes:
    - {kind: stage, stage: 2, observed: 0.0, expected: 1.0}
- name: each step starts at its end time
  old: "step(f, times[i - 1],"
  new: "step(f, times[i],"
  causes:
    - {kind: stage, stage: 1, observed: 1.0, expected: 0.0}
    - {kind: stage, stage: 2, observed: 2.0, expected: 1.0}
    - {kind: stage, stage: 3, observed: 1.5, expected: 0.5}
- name: weights of the second stage swapped
  old: "3 / 4 * u + 1 / 4 *"
  new: "1 / 4 * u + 3 / 4 *"
  causes: []
- name: last slope taken at the wrong state
  old: "dt / 2, u2)"
  new: "dt / 2, u1)"
  causes: []
