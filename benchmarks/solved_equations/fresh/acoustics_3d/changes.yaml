# Changes to the solver, and what each does to the equations. The labels are model-labelled.
- name: sound speed
  file: sim.f90
  old: "c0 = 340"
  new: "c0 = 343.4_dp"
  truth: parameter
  parameter: "c0"
  factor: 1.01
- name: expansion along z
  file: sim.f90
  old: "ddy(3) + ddz(4)"
  new: "ddy(3) + 1.02_dp*ddz(4)"
  truth: term
  equation: "p"
  term: "diff(w, z)"
  factor: 1.02
- name: pressure gradient along y
  file: sim.f90
  old: "- ddy(1)/rho0"
  new: "- 0.9_dp*ddy(1)/rho0"
  truth: term
  equation: "v"
  term: "diff(p, y)/rho0"
  factor: 0.9
- name: the wind carries w backwards
  file: sim.f90
  old: "-wind*ddx(4)"
  new: "wind*ddx(4)"
  truth: term
  equation: "w"
  term: "wind*diff(w, x)"
  factor: -1
- name: absorption
  file: sim.f90
  old: "absorption = 150"
  new: "absorption = 75"
  truth: parameter
  parameter: "absorption"
  factor: 0.5
- name: the sound speed is indexed along y
  file: sim.f90
  old: "stiffness(k)*expansion"
  new: "stiffness(j)*expansion"
  truth: other
  equation: "p"
- name: a sponge on u in the top quarter
  file: sim.f90
  old: "- ddx(1)/rho0"
  new: "- ddx(1)/rho0 - merge(300, 0, 4*k > 3*n)*a(2, i, j, k)"
  truth: other
  equation: "u"
- name: second-order differences
  file: sim.f90
  old: "(p1 - m1)*(2.0_dp/3) - (p2 - m2)*(1.0_dp/12)"
  new: "(p1 - m1)/2"
  truth: harmless
- name: three Runge-Kutta stages
  file: sim.f90
  old: "do stage = 4, 1, -1 ! fourth order"
  new: "do stage = 3, 1, -1 ! third order"
  truth: harmless
- name: other output times
  file: sim.f90
  old: "frames = 24"
  new: "frames = 20"
  truth: harmless
