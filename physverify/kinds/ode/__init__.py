"""`kind: ode`: from equations as text to studies of a time stepper."""
