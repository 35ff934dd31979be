- name: dispersal doubled by a lost half
  old: "0.5 * dt * DISPERSAL"
  new: "dt * DISPERSAL"
  causes:
    - {kind: term, equation: u, term: "D*diff(u, x, 2)", factor: 2.0}
    - {kind: parameter, name: D, factor: 2.0}
- name: growth rate 1% too small
  old: "RATE = 1.4"
  new: "RATE = 1.386"
  causes:
    - {kind: term, equation: u, term: r*(1 + b*cos(2*x))*u*(1 - u/K), factor: 0.99}
    - {kind: parameter, name: r, factor: 0.99}
- name: habitat's wavenumber times pi
  old: "np.cos(2 * x)"
  new: "np.cos(2 * np.pi * x)"
  causes:
    - {kind: term, equation: u, term: 2*x, factor: 3.141593}
    - {kind: term, equation: u, term: 2*x, factor: -3.141593}
- name: right wall leaks
  old: "    flux[-1, -1] = -1\n"
  new: ""
  causes:
    - {kind: boundary, where: "x = 3"}
- name: one step too few
  old: "in range(nt)"
  new: "in range(nt - 1)"
  causes:
    - {kind: steps, extra: -1}
- name: crowding squared
  old: "(1 - u / CAPACITY)"
  new: "(1 - (u / CAPACITY) ** 2)"
  causes: []
