checks:
  - kind: simulation
    name: Strip under a burner
    function: sim:run
    ns: [12, 24, 48, 96]
    parameters:
      d: 0.002
      k0: 15.0
      slope: 0.001
      capacity: 4000000.0
      speed: 0.0002
      film: 30.0
      emissivity: 0.8
      stefan: 5.670374e-8
      burner: 90000.0
      room: 300.0
    definitions:
      k: k0*(1 + slope*(T - room))
      flame: burner*exp(-((x - 0.06)^2 + (y - 0.045)^2)/0.025^2)
    constraints:
      - d*(diff(k*diff(T, x), x) + diff(k*diff(T, y), y)) - capacity*d*speed*diff(T, x) - film*(T - room) - emissivity*stefan*(T^4 - room^4) + flame
