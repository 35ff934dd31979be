- name: radius for the diameter
  old: "4 / diameter"
  new: "2 / diameter"
  causes:
    - {kind: term, equation: T, term: -4/d*(hc*(T - Ta) + eps*sigma*(T^4 - Ta^4)), factor: 0.5}
    - {kind: parameter, name: d, factor: 2.0}
- name: air temperature in Celsius
  old: "T_air = 293.15"
  new: "T_air = 20.0"
  causes:
    - {kind: term, equation: T, term: -Ta, factor: 0.02251634}
    - {kind: term, equation: T, term: -Ta^4, factor: -20.38488}
    - {kind: parameter, name: Ta, factor: 0.06822446}
    - {kind: parameter, name: Ta, factor: -2.81921}
- name: emissivity 10% too large
  old: "emiss = 0.8"
  new: "emiss = 0.88"
  causes:
    - {kind: term, equation: T, term: eps*sigma*(T^4 - Ta^4), factor: 1.1}
    - {kind: parameter, name: eps, factor: 1.1}
    - {kind: parameter, name: sigma, factor: 1.1}
- name: tip gradient over one spacing in place of two
  old: "T[-2] + 2 * dx * slope"
  new: "T[-2] + dx * slope"
  causes:
    - {kind: boundary, where: "x = 0.08"}
- name: fourth power of the difference
  old: "(T**4 - T_air**4)"
  new: "(T - T_air) ** 4"
  causes: []
