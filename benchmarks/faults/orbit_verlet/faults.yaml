- name: transposed digits in G
  old: "6.674e-11"
  new: "6.647e-11"
  causes:
    - {kind: term, equation: v, term: -G*M*r/norm(r)^3, factor: 0.99595445}
    - {kind: parameter, name: G, factor: 0.99595445}
    - {kind: parameter, name: M, factor: 0.99595445}
- name: solar mass a power of ten too small
  old: "1.989e30"
  new: "1.989e29"
  causes:
    - {kind: term, equation: v, term: -G*M*r/norm(r)^3, factor: 0.1}
    - {kind: parameter, name: G, factor: 0.1}
    - {kind: parameter, name: M, factor: 0.1}
- name: repulsive gravity
  old: "return -G"
  new: "return G"
  causes:
    - {kind: term, equation: v, term: -G*M*r/norm(r)^3, factor: -1.0}
    - {kind: parameter, name: G, factor: -1.0}
    - {kind: parameter, name: M, factor: -1.0}
- name: one step too many
  old: "range(steps)"
  new: "range(steps + 1)"
  causes:
    - {kind: steps, extra: 1}
- name: no half in the position update
  old: "0.5 * a * dt**2"
  new: "a * dt**2"
  causes: []
- name: distance as a sum of absolute values
  old: "np.linalg.norm(position)"
  new: "np.linalg.norm(position, 1)"
  causes: []
