# Changes to the solver, and what each does to the equations. The labels are model-labelled.
- name: pressure in the flux of x momentum
  file: sim.c
  old: "rho * u * u + p;"
  new: "rho * u * u + 1.01 * p;"
  truth: term
  equation: "mx"
  term: "p"
  factor: 1.01
- name: ratio of specific heats
  file: sim.c
  old: "#define GAMMA 1.4"
  new: "#define GAMMA 1.428"
  truth: parameter
  parameter: "gamma"
  factor: 1.02
- name: pressure work along y
  file: sim.c
  old: "energy * v + p * v"
  new: "energy * v + 0.9 * p * v"
  truth: term
  equation: "E"
  term: "p*v"
  factor: 0.9
- name: x momentum carried along y
  file: sim.c
  old: "f[MX] = rho * u * v;"
  new: "f[MX] = 0.5 * rho * u * v;"
  truth: term
  equation: "mx"
  term: "mx*v"
  factor: 0.5
- name: y momentum carried along y
  file: sim.c
  old: "rho * v * v + p;"
  new: "1.05 * rho * v * v + p;"
  truth: term
  equation: "my"
  term: "my*v"
  factor: 1.05
- name: a sponge on y momentum left on in the right half
  file: sim.c
  old: "rate[c][k] = 0;"
  new: "rate[c][k] = k == MY && c % n >= n / 2 ? -150 * q[c][MY] : 0;"
  truth: other
  equation: "my"
- name: pressure work along x done with the ambient pressure added
  file: sim.c
  old: "energy * u + p * u"
  new: "energy * u + (p + 1.0e5) * u"
  truth: other
  equation: "E"
- name: minmod limiter
  file: sim.c
  old: "2 * a * b / (a + b) : 0; /* van Leer */"
  new: "(fabs(a) < fabs(b) ? a : b) : 0; /* minmod */"
  truth: harmless
- name: Rusanov flux
  file: sim.c
  old: "double scale = 1 / (sr - sl);"
  new: "sr = greater(sr, -sl);\n    sl = -sr;\n    double scale = 1 / (sr - sl);"
  truth: harmless
- name: smaller CFL number
  file: sim.c
  old: "#define CFL 0.5"
  new: "#define CFL 0.35"
  truth: harmless
