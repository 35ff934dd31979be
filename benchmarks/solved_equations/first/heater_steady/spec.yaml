build: cc -O2 -o sim sim.c -lm
checks:
  - kind: simulation
    name: film heater
    command: ./sim {n}
    file: heater.vtr
    ns: [16, 32, 64, 128]
    parameters: {s0: 400, alpha: 4.0e-3, g: 3.0e+6, k: 12, H: 4.0e+5, Ta: 300}
    definitions: {s: s0/(1 + alpha*(T - Ta))}
    constraints:
      - "diff(s*diff(V, x), x) + diff(s*diff(V, y), y) - g*V"
      - "k*laplacian(T) + s*(diff(V, x)^2 + diff(V, y)^2) - H*(T - Ta)"
