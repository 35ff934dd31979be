- name: leakance a power of ten too small
  old: "LEAKANCE = 2.5e-8"
  new: "LEAKANCE = 2.5e-9"
  causes:
    - {kind: term, equation: H, term: leak*(Hr - H), factor: 0.1}
    - {kind: parameter, name: leak, factor: 0.1}
- name: northward transmissivity 10% too large
  old: "4.6e-3, 1.8e-3"
  new: "4.6e-3, 1.98e-3"
  causes:
    - {kind: term, equation: H, term: "Ty*(1 + s*x)*diff(H, y, 2)", factor: 1.1}
    - {kind: parameter, name: Ty, factor: 1.1}
- name: recharge with the wrong sign
  old: "rhs = recharge(X, Y)"
  new: "rhs = -recharge(X, Y)"
  causes:
    - {kind: term, equation: H, term: "diff(Tx*(1 + s*x)*diff(H, x), x) + Ty*(1 + s*x)*diff(H, y, 2) + leak*(Hr - H)", factor: -1.0}
    - {kind: term, equation: H, term: source, factor: -1.0}
- name: south and north faces a whole block away
  old: "    cc[:, [0, -1]] *= 2\n"
  new: ""
  causes:
    - {kind: boundary, where: "y = 0"}
    - {kind: boundary, where: "y = 800"}
- name: transmissivities swapped
  old: "TX, TY ="
  new: "TY, TX ="
  causes: []
