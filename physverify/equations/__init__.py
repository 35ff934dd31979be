"""Equations as text: what `kind: ode` and `kind: pde` share."""
