checks:
  - kind: simulation
    name: Sod
    command: python -m pyro.pyro_sim compressible sod inputs.sod.x vis.dovis=0 mesh.nx={n} driver.max_steps=9999
    env: {PYTHONPATH: "{here}"}
    file: "*.h5"
    columns: {rho: state/density/data, m: state/x-momentum/data, E: state/energy/data}
    domain: {x: [0, 1], y: [0, 0.05]}
    ns: [32, 64, 128, 256]
    t_end: 0.2
    timeout: 600
    definitions: {u: m/rho, p: 0.4*(E - m*u/2)}
    order: 0.8
    exact: {riemann: {left: [1, 0, 1], right: [0.125, 0, 0.1], gamma: 1.4, x0: 0.5}}
    conserved: [rho, E]
    bounded: {rho: {min: 0}, p: {min: 0}}

  - kind: simulation
    name: limited advection
    command: python -m pyro.pyro_sim advection smooth inputs.smooth vis.dovis=0 mesh.nx={n} mesh.ny={n}
    env: {PYTHONPATH: "{here}"}
    file: "*.h5"
    columns: {a: state/density/data}
    domain: {x: [0, 1], y: [0, 1]}
    ns: [16, 32, 64, 128]
    t_end: 1
    timeout: 600
    order: 2
    exact: {a: 1 + exp(-60*((x - 0.5)^2 + (y - 0.5)^2))}
    conserved: a
    bounded: {maximum(a): {max: 2}}

  - kind: simulation
    name: Euler equations
    command: >-
      python -m pyro.pyro_sim compressible sod inputs.sod.x vis.dovis=0 mesh.nx={n}
      driver.max_steps=9999 io.dt_out=0.008
    env: {PYTHONPATH: "{here}"}
    file: "*.h5"
    columns: {rho: state/density/data, m: state/x-momentum/data, E: state/energy/data}
    domain: {x: [0, 1], y: [0, 0.05]}
    ns: [64, 128, 256, 512]
    timeout: 600
    parameters: {gamma: 1.4}
    definitions: {u: m/rho, p: (gamma - 1)*(E - m*u/2)}
    equations:
      rho: -diff(m, x)
      m: -diff(m*u + p, x)
      E: -diff((E + p)*u, x)
