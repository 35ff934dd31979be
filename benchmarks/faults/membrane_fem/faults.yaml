- name: mass matrix twice too large
  old: "np.eye(3)) / 12"
  new: "np.eye(3)) / 6"
  causes:
    - {kind: term, equation: w, term: -k*w, factor: 2.0}
    - {kind: parameter, name: k, factor: 2.0}
- name: stiffness twice too large
  old: "(4 * area)"
  new: "(2 * area)"
  causes:
    - {kind: parameter, name: T, factor: 2.0}
- name: tension varies with the wrong sign
  old: "1 + 0.5 * xc"
  new: "1 - 0.5 * xc"
  causes:
    - {kind: parameter, name: a, factor: -1.0}
- name: load shared between two corners
  old: "area / 3"
  new: "area / 2"
  causes:
    - {kind: term, equation: w, term: "diff(T*(1 + a*x*y)*diff(w, x), x) + diff(T*(1 + a*x*y)*diff(w, y), y) - k*w", factor: 0.66666667}
- name: wrong coordinate in the tension
  old: "xc * yc"
  new: "xc * xc"
  causes: []
- name: load with its coordinates swapped
  old: "load(xc, yc)"
  new: "load(yc, xc)"
  causes: []
