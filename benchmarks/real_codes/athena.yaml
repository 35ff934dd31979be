build: >-
  sh -c 'for problem in shock_tube linear_wave; do
  python configure.py --prob=$problem --cflag=-O0 && make -j2 EXE_DIR=bin/$problem/ || exit; done'
build-timeout: 1800
checks:
  - kind: simulation
    name: Sod
    command: bin/shock_tube/athena -i athinput.sod mesh/nx1={n}
    deck: inputs/hydro/athinput.sod
    file: "*.tab"
    columns: {x: x1v, p: press, u: vel1}
    ns: [64, 128, 256, 512]
    t_end: 0.25
    parameters: {gamma: 1.4}
    definitions: {E: p/(gamma - 1) + rho*u^2/2}
    order: 0.8
    exact: {riemann: {left: [1, 0, 1], right: [0.125, 0, 0.1], gamma: 1.4, x0: 0}}
    conserved: [rho, E]
    bounded: {rho: {min: 0}, p: {min: 0}}
    same:
      restart:
        commands:
          - bin/shock_tube/athena -i athinput.sod mesh/nx1={n} output2/file_type=rst time/nlim=10
          - bin/shock_tube/athena -r Sod.final.rst time/nlim=-1

  - kind: simulation
    name: linear wave
    command: bin/linear_wave/athena -i athinput.linear_wave1d time/tlim={t_end} mesh/nx1={n} output2/dt=0.1
    deck: inputs/hydro/athinput.linear_wave1d
    file: "*.vtk"
    columns: {u: vel_1}
    ns: [32, 64, 128, 256]
    t_end: 0.7
    order: 2
    exact: {u: -1e-6*sin(2*pi*(x + t))}

  - kind: simulation
    name: oblique wave
    command: >-
      bin/linear_wave/athena -i athinput.linear_wave3d time/tlim={t_end} problem/amp=0.1
      mesh/nx3=1 meshblock/nx3=1 meshblock/nx1={block} output2/dt=0.02
    deck: inputs/hydro/athinput.linear_wave3d
    file: "*.vtk"
    t_end: 0.1
    parameters: {block: 64}
    conserved: [rho, rho*vel_1]
    same:
      two blocks: {parameters: {block: 32}}

  - kind: simulation
    name: Euler equations
    command: bin/shock_tube/athena -i athinput.sod mesh/nx1={n}
    deck: inputs/hydro/athinput.sod
    file: "*.tab"
    columns: {x: x1v, p: press, u: vel1}
    ns: [64, 128, 256, 512]
    equations: {euler: {gamma: 1.4}}
