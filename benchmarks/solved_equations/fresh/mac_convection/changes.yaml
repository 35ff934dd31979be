# Changes to the solver, and what each does to the equations. The labels are model-labelled.
- name: buoyancy
  file: sim.py
  old: "+ t_face[1:-1]"
  new: "+ 1.02 * t_face[1:-1]"
  truth: term
  equation: "v"
  term: "T"
  factor: 1.02
- name: thermal diffusivity
  file: sim.py
  old: "KAPPA = 0.014"
  new: "KAPPA = 0.01386"
  truth: parameter
  parameter: "kappa"
  factor: 0.99
- name: viscous term of u
  file: sim.py
  old: "du += NU *"
  new: "du += 2 * NU *"
  truth: term
  equation: "u"
  term: "nu*laplacian(u)"
  factor: 2
- name: heat carried upwards
  file: sim.py
  old: "- np.diff(v * t_face"
  new: "- 1.1 * np.diff(v * t_face"
  truth: term
  equation: "T"
  term: "diff(v*T, y)"
  factor: 1.1
- name: v is not carried along x
  file: sim.py
  old: "        dv[1:-1] -= (east(uv) - uv)[1:-1] / h\n"
  new: ""
  truth: term
  equation: "v"
  term: "diff(u*v, x)"
  factor: 0
- name: buoyancy quadratic in the temperature
  file: sim.py
  old: "+ t_face[1:-1]"
  new: "+ t_face[1:-1] ** 2"
  truth: other
  equation: "v"
- name: a heater in the left third
  file: sim.py
  old: "dtemp += KAPPA * self.laplacian(tg)"
  new: "dtemp += KAPPA * self.laplacian(tg) + 0.03 * (self.xc < 0.5)"
  truth: other
  equation: "T"
- name: midpoint rule
  file: sim.py
  edits:
    - old: "self.advance(state, dt, first)"
      new: "self.advance(state, dt / 2, first)"
    - old: "self.advance(self.advance(state, dt / 2, first), dt / 2, second)"
      new: "self.advance(state, dt, second)"
  truth: harmless
- name: upwind heat flux along x
  file: sim.py
  old: "ut = u * (temp + west(temp)) / 2"
  new: "ut = u * np.where(u > 0, west(temp), temp)"
  truth: harmless
- name: fewer snapshots
  file: sim.py
  old: "FRAMES = 30"
  new: "FRAMES = 22"
  truth: harmless
