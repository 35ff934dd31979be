checks:
  - kind: simulation
    name: rising thermal
    build: >-
      mpicxx -O2 -o mini c/miniWeather_mpi.cpp -lpnetcdf -DNO_INFORM -D_NX={n} -D_NZ={nz}
      -D_SIM_TIME={t_end} -D_OUT_FREQ=9.99 -D_DATA_SPEC=DATA_SPEC_THERMAL
    command: mpirun -n {ranks} {here}/mini
    file: output.nc
    domain: {x: [0, 20000], z: [0, 10000]}
    ns: [40, 80, 160, 320]
    t_end: 40
    parameters: {nz: n/2, ranks: 1}
    order: {theta: 2, wwnd: 2}
    conserved: dens
    same:
      two ranks: {parameters: {ranks: 2}}
      mirror: {map: {x: 20000 - x, uwnd: -uwnd}}

  - kind: simulation
    name: equations of dry air
    build: >-
      mpicxx -O2 -o mini c/miniWeather_mpi.cpp -lpnetcdf -DNO_INFORM -D_NX={n} -D_NZ={nz}
      -D_SIM_TIME={t_end} -D_OUT_FREQ=0.999 -D_DATA_SPEC=DATA_SPEC_COLLISION
    command: mpirun -n 1 {here}/mini
    file: output.nc
    domain: {x: [0, 20000], z: [0, 10000]}
    ns: [40, 80, 160, 320]
    t_end: 40
    timeout: 600
    parameters: {nz: n/2, g: 9.8, cp: 1004, cv: 717, C0: 27.562941092972592, gamma: cp/cv, theta0: 300}
    definitions:  # dens and theta are departures from an atmosphere at rest
      p_rest: 1e5*(1 - g*z/(cp*theta0))^(cp/(cp - cv))
      rho: (p_rest/C0)^(1/gamma)/theta0 + dens
      rho_theta: rho*(theta0 + theta)
      p: C0*rho_theta^gamma - p_rest
      U: [uwnd, wwnd]
      momentum: rho*U
      up: [0, 1]
    equations:
      rho: -div(momentum)
      momentum: -div(outer(momentum, U)) - grad(p) - g*dens*up
      rho_theta: -div(rho_theta*U)
