"""What the studies share: reading a solver's states and choosing the levels to run."""
