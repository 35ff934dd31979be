checks:
  - kind: data
    name: orbit
    command: python orbit.py
    file: orbit.dat
    parameters: {mu: 3.986e14}  # of the Earth, in m^3/s^2
    finite: all
    monotone: {t: strictly increasing}
    bounded:
      sqrt(x^2 + y^2): {min: 6.371e6}  # above the ground
    conserved:
      x*vy - y*vx: {}  # leapfrog keeps angular momentum to round-off
      (vx^2 + vy^2)/2 - mu/sqrt(x^2 + y^2): {rtol: 1e-5}

  - kind: card
    name: period
    card: kepler-third-law
    function: orbit:period
