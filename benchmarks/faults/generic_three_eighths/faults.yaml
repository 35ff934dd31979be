- name: last node copied from the third
  old: "2 / 3, 1)\n"
  new: "2 / 3, 2 / 3)\n"
  causes:
    - {kind: stage, stage: 4, observed: 0.666667, expected: 1}
- name: nodes of the classical method
  old: "(0, 1 / 3, 2 / 3,"
  new: "(0, 1 / 2, 1 / 2,"
  causes:
    - {kind: stage, stage: 2, observed: 0.5, expected: 0.333333}
    - {kind: stage, stage: 3, observed: 0.5, expected: 0.666667}
- name: a step from the last grid point too
  old: "in grid[:-1]:"
  new: "in grid:"
  causes:
    - {kind: steps, extra: 1}
- name: weights of the classical method
  old: "(1 / 8, 3 / 8, 3 / 8, 1 / 8)"
  new: "(1 / 6, 1 / 3, 1 / 3, 1 / 6)"
  causes: []
- name: two entries of the last row swapped
  old: "(1, -1, 1)"
  new: "(-1, 1, 1)"
  causes: []
