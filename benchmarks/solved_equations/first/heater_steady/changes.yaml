- {name: Joule heat, file: sim.c, old: "joule = s[c]", new: "joule = 1.01 * s[c]", truth: term, equation: "k*laplacian(T) + s*(diff(V, x)^2 + diff(V, y)^2) - H*(T - Ta)", term: "s*(diff(V, x)^2 + diff(V, y)^2)", factor: 1.01}
- {name: leakage, file: sim.c, old: "LEAK 3.0e6", new: "LEAK 3.06e6", truth: term, equation: "diff(s*diff(V, x), x) + diff(s*diff(V, y), y) - g*V", term: "g*V", factor: 1.02}
- {name: temperature coefficient, file: sim.c, old: "ALPHA 4.0e-3", new: "ALPHA 3.6e-3", truth: parameter, parameter: alpha, factor: 0.9}
- {name: half forgotten in a mean, file: sim.c, old: "ay = 0.5 /", new: "ay = 1.0 /", truth: term, equation: "diff(s*diff(V, x), x) + diff(s*diff(V, y), y) - g*V", term: "diff(s*diff(V, y), y)", factor: 2}
- {name: field along y left out of the heat, file: sim.c, old: " + ey * ey", new: "", truth: term, equation: "k*laplacian(T) + s*(diff(V, x)^2 + diff(V, y)^2) - H*(T - Ta)", term: "diff(V, y)^2", factor: 0}
- {name: cold conductivity in the heat, file: sim.c, old: "joule = s[c]", new: "joule = SIGMA0", truth: other, equation: "k*laplacian(T) + s*(diff(V, x)^2 + diff(V, y)^2) - H*(T - Ta)"}
- name: conductivity taken out of the divergence
  file: sim.c
  edits:
    - {old: "se = ax * (s[c] + s[e]), sw = ax * (s[c] + s[w])", new: "se = 2 * ax * s[c], sw = se"}
    - {old: "sn = ay * (s[c] + s[n]), sb = ay * (s[c] + s[b])", new: "sn = 2 * ay * s[c], sb = sn"}
  truth: other
  equation: "diff(s*diff(V, x), x) + diff(s*diff(V, y), y) - g*V"
- name: harmonic means at the faces
  file: sim.c
  edits:
    - {old: "se = ax * (s[c] + s[e]), sw = ax * (s[c] + s[w])", new: "se = 4 * ax / (1 / s[c] + 1 / s[e]), sw = 4 * ax / (1 / s[c] + 1 / s[w])"}
    - {old: "sn = ay * (s[c] + s[n]), sb = ay * (s[c] + s[b])", new: "sn = 4 * ay / (1 / s[c] + 1 / s[n]), sb = 4 * ay / (1 / s[c] + 1 / s[b])"}
  truth: harmless
- {name: one-sided field in the heat, file: sim.c, old: "(V[e] - V[w]) / (2 * dx)", new: "(V[e] - V[c]) / dx", truth: harmless}
- {name: seven digits, file: sim.c, old: "%.12g", new: "%.7g", truth: harmless}
