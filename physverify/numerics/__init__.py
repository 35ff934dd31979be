"""Numerical methods with no I/O: the reference solver, precision, slopes and statistics."""
