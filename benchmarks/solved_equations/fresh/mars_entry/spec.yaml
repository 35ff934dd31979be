build: cc -O2 -o sim sim.c -lm
checks:
  - kind: simulation
    name: Entry at Mars
    command: ./sim {n}
    ns: [48, 96, 192, 384]
    t_end: 168
    parameters: {mu: 4.2828e+13, R: 3389500.0, rho0: 0.02, H: 11100.0, ballistic: 120.0, LD: 0.24}
    definitions:
      dist: R + altitude
      g: mu/dist^2
      drag: rho0*exp(-altitude/H)*speed^2/(2*ballistic)
    equations:
      speed: -drag - g*sin(angle)
      angle: LD*drag/speed + (speed/dist - g/speed)*cos(angle)
      altitude: speed*sin(angle)
      downrange: R*speed*cos(angle)/dist
