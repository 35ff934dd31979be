"""The kinds of check that a YAML spec, or a table in pyproject.toml, can ask for.

A kind is a module with `REQUIRED` and `OPTIONAL`, the shapes of its keys, and `prepare(entry)`,
which refuses what is wrong with the entry and returns the function that runs it. One that is
advisory unless its entry says otherwise has a `SEVERITY`.
"""

KINDS = (
    *("ode", "pde", "refinement"),
    *("tableau", "stencil", "quadrature"),
    *("derivative", "agree", "symmetry", "ensemble"),
    *("card", "hypothesis", "data"),
    *("expression", "smt", "translation"),
)

FILL_IN = "FILL_IN"  # what a starter spec leaves to its user
