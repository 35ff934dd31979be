"""Break a solver on purpose, to see how much its specs notice."""
