- name: the first diffusivity used for both
  old: "DV * laplacian(v, h)"
  new: "DU * laplacian(v, h)"
  causes:
    - {kind: term, equation: v, term: Dv*laplacian(v), factor: 2.0}
    - {kind: parameter, name: Dv, factor: 2.0}
- name: feed left out of the removal rate
  old: "(FEED + KILL) * v"
  new: "KILL * v"
  causes:
    - {kind: term, equation: v, term: -(F + k)*v, factor: 0.33333333}
    - {kind: term, equation: v, term: F, factor: 0.0}
    - {kind: term, equation: v, term: k, factor: -1.0}
    - {kind: parameter, name: k, factor: -1.0}
- name: feed 10% too large
  old: "FEED = 0.3"
  new: "FEED = 0.33"
  causes:
    - {kind: parameter, name: F, factor: 1.1}
- name: first-order wall
  old: "p[1:-1, -1] = a[:, -2]"
  new: "p[1:-1, -1] = a[:, -1]"
  causes:
    - {kind: boundary, where: "y = 1"}
- name: wrong species squared
  old: "u * v**2"
  new: "v * u**2"
  causes: []
- name: diffusivities swapped
  old: "DU, DV = 0.04, 0.02"
  new: "DU, DV = 0.02, 0.04"
  causes: []
