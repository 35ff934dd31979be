# Changes to the solver, and what each does to the equations. The labels are model-labelled.
- name: autocatalysis in the equation of v
  file: sim.py
  old: "B * u - autocatalysis"
  new: "B * u - 1.01 * autocatalysis"
  truth: term
  equation: "v"
  term: "u^2*v"
  factor: 1.01
- name: diffusivity of v
  file: sim.py
  old: "DV = 1.1"
  new: "DV = 1.122"
  truth: parameter
  parameter: "Dv"
  factor: 1.02
- name: removal of u
  file: sim.py
  old: "(B + 1) * u"
  new: "(B + 1.05) * u"
  truth: term
  equation: "u"
  term: "1"
  factor: 1.05
- name: feed
  file: sim.py
  old: "h) + A -"
  new: "h) + 0.9 * A -"
  truth: term
  equation: "u"
  term: "a"
  factor: 0.9
- name: diffusion of u
  file: sim.py
  old: "du = DU *"
  new: "du = 2 * DU *"
  truth: term
  equation: "u"
  term: "Du*laplacian(u)"
  factor: 2
- name: u diffuses in the equation of v
  file: sim.py
  old: "DV * laplacian(v, h)"
  new: "DV * laplacian(v + 0.4 * u, h)"
  truth: other
  equation: "v"
- name: a stronger feed in one corner
  file: sim.py
  old: "h) + A -"
  new: "h) + A * (1 + 0.15 * (x < 10) * (y < 10)) -"
  truth: other
  equation: "u"
- name: forward Euler
  file: sim.py
  old: "state = (state + trial + dt * rate(trial)) / 2"
  new: "state = trial"
  truth: harmless
- name: nine-point Laplacian
  file: sim.py
  old: "return (along_x + along_y) / h**2"
  new: "corners = g[2:, 2:] + g[2:, :-2] + g[:-2, 2:] + g[:-2, :-2] - 4 * field\n    return (4 * (along_x + along_y) + corners) / (6 * h**2)"
  truth: harmless
- name: float32 state
  file: sim.py
  old: "state = np.array([u0, v0])"
  new: "state = np.array([u0, v0], dtype=np.float32)"
  truth: harmless
