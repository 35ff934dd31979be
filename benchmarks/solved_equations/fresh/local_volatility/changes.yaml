# Changes to the solver, and what each does to the equations. The labels are model-labelled.
- name: level of the volatility
  file: sim.py
  old: "VOLATILITY = 0.18"
  new: "VOLATILITY = 0.1782"
  truth: parameter
  parameter: "vol"
  factor: 0.99
- name: interest rate
  file: sim.py
  old: "RATE = 0.08"
  new: "RATE = 0.0816"
  truth: parameter
  parameter: "rate"
  factor: 1.02
- name: the half is missing
  file: sim.py
  old: "0.5 * sigma**2"
  new: "sigma**2"
  truth: term
  equation: "V"
  term: "sigma^2*x^2*diff(V, x, 2)/2"
  factor: 2
- name: sign of the drift
  file: sim.py
  old: "(RATE - DIVIDEND)"
  new: "(DIVIDEND - RATE)"
  truth: term
  equation: "V"
  term: "(rate - dividend)*x*diff(V, x)"
  factor: -1
- name: discounting
  file: sim.py
  old: "diagonals[1] -= RATE"
  new: "diagonals[1] -= 1.1 * RATE"
  truth: term
  equation: "V"
  term: "rate*V"
  factor: 1.1
- name: the term structure runs in calendar time
  file: sim.py
  old: "(1 + 0.4 * t)"
  new: "(1 + 0.4 * (T_END - t))"
  truth: other
  equation: "V"
- name: the volatility is capped
  file: sim.py
  old: "    diagonals = 0.5"
  new: "    sigma = np.minimum(sigma, 0.21)\n    diagonals = 0.5"
  truth: other
  equation: "V"
- name: backward Euler
  file: sim.py
  old: "THETA = 0.5"
  new: "THETA = 1.0"
  truth: harmless
- name: a more crowded grid
  file: sim.py
  old: "CROWDING = 20.0"
  new: "CROWDING = 10.0"
  truth: harmless
- name: first derivative from the two neighbours alone
  file: sim.py
  old: "np.array([-above / below, span * (1 / below - 1 / above), below / above]) / span"
  new: "np.array([[-1], [0], [1]]) / span"
  truth: harmless
