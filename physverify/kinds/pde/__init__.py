"""`kind: pde`: manufactured solutions in one to three dimensions."""
