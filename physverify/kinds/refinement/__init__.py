"""`kind: refinement`: the order of an error or a quantity that a function or a program gives."""
