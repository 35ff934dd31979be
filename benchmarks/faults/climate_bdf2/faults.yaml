- name: digits of the Stefan-Boltzmann constant transposed
  old: "stefan = 5.67e-8"
  new: "stefan = 5.76e-8"
  causes:
    - {kind: term, equation: Ts, term: -eps*sigma*Ts^4, factor: 1.015873}
    - {kind: parameter, name: eps, factor: 1.015873}
    - {kind: parameter, name: sigma, factor: 1.015873}
- name: albedo left out
  old: "solar * (1 - albedo) / 4"
  new: "solar / 4"
  causes:
    - {kind: term, equation: Ts, term: S0*(1 - alb)/4, factor: 1.428571}
    - {kind: term, equation: Ts, term: "1", factor: 1.3}
    - {kind: term, equation: Ts, term: -alb, factor: 0.0}
    - {kind: parameter, name: S0, factor: 1.428571}
    - {kind: parameter, name: alb, factor: 0.0}
- name: deep ocean loses the heat that it takes up
  old: ", uptake / c_deep"
  new: ", -uptake / c_deep"
  causes:
    - {kind: term, equation: Td, term: kappa*(Ts - Td)/Cd, factor: -1.0}
    - {kind: parameter, name: Cd, factor: -1.0}
- name: start-up step not counted
  old: "range(1, nt)"
  new: "range(1, nt + 1)"
  causes:
    - {kind: steps, extra: 1}
- name: solar constant and emissivity both from another paper
  old: "solar = 1361.0\nalbedo = 0.3\nemissivity = 0.61"
  new: "solar = 1370.0\nalbedo = 0.3\nemissivity = 0.64"
  causes: []
