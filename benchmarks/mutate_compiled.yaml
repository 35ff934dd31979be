checks:
  - kind: simulation
    name: rising thermal
    build: >-
      mpicxx -O1 -o mini c/miniWeather_mpi.cpp -lpnetcdf -DNO_INFORM -D_NX={n} -D_NZ={nz}
      -D_SIM_TIME={t_end} -D_OUT_FREQ=4.99 -D_DATA_SPEC=DATA_SPEC_THERMAL
    command: mpirun -n 1 {here}/mini
    file: output.nc
    domain: {x: [0, 20000], z: [0, 10000]}
    ns: [30, 60, 120, 240]
    t_end: 10
    parameters: {nz: n/2}
    order: {theta: 2}
    conserved: dens
    same:
      mirror: {map: {x: 20000 - x, uwnd: -uwnd}}
