# Changes to the solver, and what each does to the equations. The labels are model-labelled.
- name: magnetic pressure in the momentum flux
  file: sim.f90
  old: "c(2)*u + p + pmag"
  new: "c(2)*u + p + 1.02_dp*pmag"
  truth: term
  equation: "mx"
  term: "pmag"
  factor: 1.02
- name: normal field
  file: sim.f90
  old: "bx = 0.75_dp"
  new: "bx = 0.7425_dp"
  truth: parameter
  parameter: "Bx"
  factor: 0.99
- name: tension along z
  file: sim.f90
  old: "c(4)*u - bx*bz"
  new: "c(4)*u - 1.1_dp*bx*bz"
  truth: term
  equation: "mz"
  term: "Bx*Bz"
  factor: 1.1
- name: stretching of By
  file: sim.f90
  old: "by*u - bx*v"
  new: "by*u - 0.5_dp*bx*v"
  truth: term
  equation: "By"
  term: "Bx*v"
  factor: 0.5
- name: a part of the Poynting flux is missing
  file: sim.f90
  old: "by*v + bz*w)"
  new: "by*v)"
  truth: term
  equation: "E"
  term: "Bz*w"
  factor: 0
- name: v leaks into the stretching of Bz
  file: sim.f90
  old: "bz*u - bx*w"
  new: "bz*u - bx*(0.8_dp*w + 0.2_dp*v)"
  truth: other
  equation: "Bz"
- name: optically thin cooling left on
  file: sim.f90
  old: "    t = t + dt"
  new: "    q(7, :) = q(7, :) - dt*1.5_dp*prim(1, 1:n)**2*sqrt(prim(7, 1:n)/prim(1, 1:n))\n    t = t + dt"
  truth: other
  equation: "E"
- name: minmod limiter
  file: sim.f90
  old: "min(2*abs(a), 2*abs(b), abs(a + b)/2)"
  new: "min(abs(a), abs(b))"
  truth: harmless
- name: first order
  file: sim.f90
  old: "slope = limited(prim(:, j) - prim(:, j - 1), prim(:, j + 1) - prim(:, j))"
  new: "slope = 0"
  truth: harmless
- name: more snapshots and a smaller CFL number
  file: sim.f90
  edits:
    - old: "outputs = 25"
      new: "outputs = 40"
    - old: "cfl = 0.6_dp"
      new: "cfl = 0.4_dp"
  truth: harmless
