"""Time steppers: the studies that Python specs and `kind: ode` share, and the kind itself."""
