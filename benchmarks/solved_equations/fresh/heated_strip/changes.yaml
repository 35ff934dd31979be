# Changes to the solver, and what each does to the equations. The labels are model-labelled.
- name: power of the burner
  file: sim.py
  old: "flame = BURNER"
  new: "flame = 1.01 * BURNER"
  truth: term
  equation: "d*(diff(k*diff(T, x), x) + diff(k*diff(T, y), y)) - capacity*d*speed*diff(T, x) - film*(T - room) - emissivity*stefan*(T^4 - room^4) + flame"
  term: "flame"
  factor: 1.01
- name: emissivity
  file: sim.py
  old: "EMISSIVITY = 0.8"
  new: "EMISSIVITY = 0.816"
  truth: parameter
  parameter: "emissivity"
  factor: 1.02
- name: conduction across the strip
  file: sim.py
  old: "+ np.diff(flux_y"
  new: "+ 1.05 * np.diff(flux_y"
  truth: term
  equation: "d*(diff(k*diff(T, x), x) + diff(k*diff(T, y), y)) - capacity*d*speed*diff(T, x) - film*(T - room) - emissivity*stefan*(T^4 - room^4) + flame"
  term: "diff(k*diff(T, y), y)"
  factor: 1.05
- name: convection from both faces
  file: sim.py
  old: "convection = FILM"
  new: "convection = 2 * FILM"
  truth: term
  equation: "d*(diff(k*diff(T, x), x) + diff(k*diff(T, y), y)) - capacity*d*speed*diff(T, x) - film*(T - room) - emissivity*stefan*(T^4 - room^4) + flame"
  term: "film*(T - room)"
  factor: 2
- name: the strip moves backwards
  file: sim.py
  old: "SPEED = 2.0e-4"
  new: "SPEED = -2.0e-4"
  truth: parameter
  parameter: "speed"
  factor: -1
- name: a flame with the wrong profile
  file: sim.py
  old: "np.exp(-((x - 0.06) ** 2 + (y - 0.045) ** 2) / 0.025**2)"
  new: "(1 + ((x - 0.06) ** 2 + (y - 0.045) ** 2) / 0.025**2) ** -2"
  truth: other
  equation: "d*(diff(k*diff(T, x), x) + diff(k*diff(T, y), y)) - capacity*d*speed*diff(T, x) - film*(T - room) - emissivity*stefan*(T^4 - room^4) + flame"
- name: no radiation downstream of the middle
  file: sim.py
  old: "(inner**4 - ROOM**4)"
  new: "(inner**4 - ROOM**4) * np.clip((0.085 - x) / 0.01, 0, 1)"
  truth: other
  equation: "d*(diff(k*diff(T, x), x) + diff(k*diff(T, y), y)) - capacity*d*speed*diff(T, x) - film*(T - room) - emissivity*stefan*(T^4 - room^4) + flame"
- name: harmonic mean of the conductivity
  file: sim.py
  edits:
    - old: "(k[1:-1, 1:] + k[1:-1, :-1]) / 2"
      new: "2 / (1 / k[1:-1, 1:] + 1 / k[1:-1, :-1])"
    - old: "(k[1:, 1:-1] + k[:-1, 1:-1]) / 2"
      new: "2 / (1 / k[1:, 1:-1] + 1 / k[:-1, 1:-1])"
  truth: harmless
- name: upwind transport
  file: sim.py
  old: "(temp[1:-1, 2:] - temp[1:-1, :-2]) / (2 * h)"
  new: "(temp[1:-1, 1:-1] - temp[1:-1, :-2]) / h"
  truth: harmless
- name: float32 output
  file: sim.py
  old: "\"T\": temp}"
  new: "\"T\": temp.astype(np.float32)}"
  truth: harmless
