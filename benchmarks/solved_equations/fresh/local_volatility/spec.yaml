checks:
  - kind: simulation
    name: Butterfly spread under local volatility
    command: python {here}/sim.py {n}
    file: prices.h5
    ns: [48, 96, 192, 384]
    t_end: 1
    parameters: {rate: 0.08, dividend: 0.03, vol: 0.18, skew: 0.3}
    definitions:
      sigma: vol*(1 + skew*tanh((100 - x)/40))*(1 + 0.4*t)
    equations:
      V: sigma^2*x^2*diff(V, x, 2)/2 + (rate - dividend)*x*diff(V, x) - rate*V
