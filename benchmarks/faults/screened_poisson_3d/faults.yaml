- name: screening length not squared
  old: "1 / DEBYE_LENGTH**2"
  new: "1 / DEBYE_LENGTH"
  causes:
    - {kind: term, equation: phi, term: -phi/lam^2, factor: 0.4}
    - {kind: parameter, name: lam, factor: 1.5811388}
    - {kind: parameter, name: lam, factor: -1.5811388}
- name: the wrong axis's spacing along z
  old: "EPS_NORMAL / hz**2"
  new: "EPS_NORMAL / hx**2"
  causes:
    - {kind: term, equation: phi, term: "en*diff(phi, z, 2)", factor: 0.25}
    - {kind: parameter, name: en, factor: 0.25}
- name: the normal permittivity along y
  old: "EPS_PLANE / hy**2"
  new: "EPS_NORMAL / hy**2"
  causes:
    - {kind: term, equation: phi, term: "diff(phi, y, 2)", factor: 0.35}
- name: charge with the wrong sign
  old: "np.array(charge("
  new: "np.array(-charge("
  causes:
    - {kind: term, equation: phi, term: "ep*(diff(phi, x, 2) + diff(phi, y, 2)) + en*diff(phi, z, 2) - phi/lam^2", factor: -1.0}
- name: top face read one layer inside
  old: "phi[1:-1, 1:-1, -1]"
  new: "phi[1:-1, 1:-1, -2]"
  causes:
    - {kind: boundary, where: "z = 0.5"}
- name: charge shifted by one node
  old: "[1:-1, 1:-1, 1:-1], dtype"
  new: "[:-2, 1:-1, 1:-1], dtype"
  causes: []
