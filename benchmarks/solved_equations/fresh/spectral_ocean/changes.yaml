# Changes to the solver, and what each does to the equations. The labels are model-labelled.
- name: beta
  file: sim.py
  old: "BETA = 2.0e-11"
  new: "BETA = 2.02e-11"
  truth: parameter
  parameter: "beta"
  factor: 1.01
- name: advection along x
  file: sim.py
  old: "advection = u *"
  new: "advection = 0.99 * u *"
  truth: term
  equation: "q"
  term: "diff(psi, y)*diff(q, x)"
  factor: 0.99
- name: stretching term of the inversion
  file: sim.py
  old: "- 1 / ROSSBY_RADIUS**2"
  new: "- 1.05 / ROSSBY_RADIUS**2"
  truth: term
  equation: "laplacian(psi) - psi/Ld^2 - q"
  term: "psi/Ld^2"
  factor: 1.05
- name: viscosity
  file: sim.py
  old: "VISCOSITY = 1200.0"
  new: "VISCOSITY = 600.0"
  truth: parameter
  parameter: "nu"
  factor: 0.5
- name: sign of the drag
  file: sim.py
  old: "- DRAG * q"
  new: "+ DRAG * q"
  truth: term
  equation: "q"
  term: "drag*q"
  factor: -1
- name: a mean current left in the advection
  file: sim.py
  old: "advection = u *"
  new: "advection = (u + 0.03) *"
  truth: other
  equation: "q"
- name: beta varies with latitude
  file: sim.py
  old: "+ v * grid(1j * ky * q)"
  new: "+ v * (grid(1j * ky * q) + 0.3 * BETA * np.cos(k0 * y))"
  truth: other
  equation: "q"
- name: third-order Runge-Kutta
  file: sim.py
  old: "c = rate(q + dt / 2 * b)\n        d = rate(q + dt * c)\n        return q + dt / 6 * (a + 2 * b + 2 * c + d)"
  new: "c = rate(q + dt * (2 * b - a))\n        return q + dt / 6 * (a + 4 * b + c)"
  truth: harmless
- name: circular truncation
  file: sim.py
  old: "(abs(mx) < n / 3) & (abs(my) < n / 3)"
  new: "np.hypot(mx, my) < n / 3"
  truth: harmless
- name: float32 output
  file: sim.py
  old: "{\"q\": grid(q), \"psi\": grid(q / helmholtz)}"
  new: "{\"q\": grid(q).astype(\"f4\"), \"psi\": grid(q / helmholtz).astype(\"f4\")}"
  truth: harmless
