- name: cubic term without its third
  old: "v * v * v / 3"
  new: "v * v * v"
  causes:
    - {kind: term, equation: v, term: -v^3/3, factor: 3.0}
- name: wrong sign of the offset
  old: "(v + a"
  new: "(v - a"
  causes:
    - {kind: term, equation: w, term: a, factor: -1.0}
    - {kind: parameter, name: a, factor: -1.0}
- name: transposed digits in the time constant
  old: "\"tau\": 12.5"
  new: "\"tau\": 15.2"
  causes:
    - {kind: term, equation: w, term: (v + a - b*w)/tau, factor: 0.82236842}
    - {kind: parameter, name: tau, factor: 1.216}
- name: stimulus 1% too strong
  old: "\"current\": 0.5"
  new: "\"current\": 0.505"
  causes:
    - {kind: term, equation: v, term: I*sin(2*pi*t/T), factor: 1.01}
    - {kind: parameter, name: I, factor: 1.01}
- name: square for cube
  old: "v * v * v / 3"
  new: "v * v / 3"
  causes: []
- name: cosine for sine
  old: "math.sin"
  new: "math.cos"
  causes: []
