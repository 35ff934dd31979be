- name: cross-channel diffusion with the wrong spacing
  old: "/ dy**2"
  new: "/ dx**2"
  causes:
    - {kind: term, equation: c, term: "diff(c, y, 2)", factor: 0.25}
- name: central difference not halved
  old: "(ce - cw) / (2 * dx)"
  new: "(ce - cw) / dx"
  causes:
    - {kind: term, equation: c, term: "-4*U*y*(1 - y)*diff(c, x)", factor: 2.0}
    - {kind: parameter, name: U, factor: 2.0}
- name: decay with the wrong sign
  old: "- DECAY * cc"
  new: "+ DECAY * cc"
  causes:
    - {kind: term, equation: c, term: -k*c, factor: -1.0}
    - {kind: parameter, name: k, factor: -1.0}
- name: upper wall value taken one node inside
  old: "c_wall(x, y[-1],"
  new: "c_wall(x, y[-2],"
  causes:
    - {kind: boundary, where: "y = 1"}
- name: upwind difference for advection
  old: "cx = (ce - cw) / (2 * dx)"
  new: "cx = (cc - cw) / dx"
  causes: []
- name: Couette profile for Poiseuille
  old: "4 * UMAX * Y * (1 - Y)"
  new: "UMAX * Y"
  causes: []
