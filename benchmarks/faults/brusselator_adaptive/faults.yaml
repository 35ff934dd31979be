- name: feed 0.1% too large
  old: "A, B = 1.2,"
  new: "A, B = 1.2012,"
  causes:
    - {kind: term, equation: x, term: A, factor: 1.001}
    - {kind: parameter, name: A, factor: 1.001}
- name: transposed digits in B
  old: "1.2, 3.1"
  new: "1.2, 1.3"
  causes:
    - {kind: parameter, name: B, factor: 0.41935484}
- name: wrong sign inside the bracket
  old: "(B + 1)"
  new: "(B - 1)"
  causes:
    - {kind: term, equation: x, term: -(B + 1)*x, factor: 0.51219512}
    - {kind: term, equation: x, term: B, factor: 0.35483871}
    - {kind: term, equation: x, term: "1", factor: -1.0}
- name: third node typed as a third
  old: "1 / 5, 3 / 10, 3 / 5"
  new: "1 / 5, 1 / 3, 3 / 5"
  causes:
    - {kind: stage, stage: 3, observed: 0.33333333, expected: 0.3}
- name: wrong variable squared
  old: "B * x - x * x * y"
  new: "B * x - x * y * y"
  causes: []
- name: transposed digits in the tableau
  old: "575 / 13824"
  new: "575 / 13284"
  causes: []
