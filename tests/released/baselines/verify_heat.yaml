checks:
  - {kind: simulation, name: heat, function: "heat:simulate", ns: [8, 16, 32, 64], baseline: heat.npz}
  - {kind: data, name: rates, call: "heat:table", baseline: rates.npz}
