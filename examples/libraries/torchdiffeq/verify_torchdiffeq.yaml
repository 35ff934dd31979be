checks:
  - kind: ode
    name: torchdiffeq on prey and predators
    solver: predators_torchdiffeq:populations
    args: [source, y0, times]
    order: 4
    parameters: {birth: 1.5, loss: 0.9, gain: 0.7, death: 2.5}
    equations:
      prey: birth*prey - loss*prey*predators
      predators: gain*prey*predators - death*predators
    y0: {prey: 2, predators: 1}
    t_end: 2
