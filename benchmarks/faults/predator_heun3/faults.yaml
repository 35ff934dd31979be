- name: carrying capacity 1% too large
  old: "\"capacity\": 60.0"
  new: "\"capacity\": 60.6"
  causes:
    - {kind: term, equation: H, term: -H/K, factor: 0.990099}
    - {kind: parameter, name: K, factor: 1.01}
- name: mortality 0.1% too large
  old: "\"mortality\": 0.4,"
  new: "\"mortality\": 0.4004,"
  causes:
    - {kind: term, equation: P, term: -m*P, factor: 1.001}
    - {kind: parameter, name: m, factor: 1.001}
- name: attack rate missing from the saturation
  old: "1 + p[\"attack\"] * p[\"handling\"]"
  new: "1 + p[\"handling\"]"
  causes:
    - {kind: term, equation: H, term: a*Th*H, factor: 12.5}
    - {kind: term, equation: P, term: a*Th*H, factor: 12.5}
    - {kind: parameter, name: Th, factor: 12.5}
- name: second stage at the half step
  old: "immigration(t + dt / 3)"
  new: "immigration(t + dt / 2)"
  causes:
    - {kind: stage, stage: 2, observed: 0.5, expected: 0.333333}
- name: crowding by the wrong species
  old: "1 - hares / p[\"capacity\"]"
  new: "1 - lynx / p[\"capacity\"]"
  causes: []
