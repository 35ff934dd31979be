# Changes to the solver, and what each does to the equations. The labels are model-labelled.
- name: gravity
  file: sim.f90
  old: "g = 9.81_dp"
  new: "g = 9.9081_dp"
  truth: parameter
  parameter: "g"
  factor: 1.01
- name: advected momentum
  file: sim.f90
  old: "f(:, 2) = wide(:, 2)**2"
  new: "f(:, 2) = 0.99_dp*wide(:, 2)**2"
  truth: term
  equation: "q"
  term: "q^2/h"
  factor: 0.99
- name: sign of the bed slope
  file: sim.f90
  old: "- g*w(:, 1)*bed_slope"
  new: "+ g*w(:, 1)*bed_slope"
  truth: term
  equation: "q"
  term: "g*h*diff(b, x)"
  factor: -1
- name: friction
  file: sim.f90
  old: "friction = g*"
  new: "friction = 1.1_dp*g*"
  truth: term
  equation: "q"
  term: "g*manning^2*q*abs(q)/h^(7/3)"
  factor: 1.1
- name: mass flux
  file: sim.f90
  old: "f(:, 1) = wide(:, 2)"
  new: "f(:, 1) = 1.05_dp*wide(:, 2)"
  truth: term
  equation: "h"
  term: "-diff(q, x)"
  factor: 1.05
- name: friction with the exponent of the velocity form
  file: sim.f90
  old: "(7.0_dp/3)"
  new: "(4.0_dp/3)"
  truth: other
  equation: "q"
- name: seepage that starts after 20 s
  file: sim.f90
  old: "    friction = g*"
  new: "    if (t > 20) r(:, 1) = r(:, 1) - 0.003_dp*w(:, 1)\n    friction = g*"
  truth: other
  equation: "h"
- name: WENO-Z weights
  file: sim.f90
  old: "/(eps + smooth)**2"
  new: "*(1 + abs(smooth(1) - smooth(3))/(eps + smooth))"
  truth: harmless
- name: first-order upwinding
  file: sim.f90
  old: "weno = sum(weight*[2*a - 7*b + 11*c, -b + 5*c + 2*d, 2*c + 5*d - e])/(6*sum(weight))"
  new: "weno = c"
  truth: harmless
- name: output times that crowd at the start
  file: sim.f90
  old: "t_end*frame/outputs"
  new: "t_end*(real(frame, dp)/outputs)**1.3_dp"
  truth: harmless
