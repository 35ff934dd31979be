"""The kinds of check that a YAML spec, or a table in pyproject.toml, can ask for.

A kind is a module with `REQUIRED` and `OPTIONAL`, the shapes of its keys, and `prepare(entry)`,
which refuses what is wrong with the entry and returns the function that runs it. One that is
advisory unless its entry says otherwise has a `SEVERITY`.
"""

# kind -> the folder of its family
KINDS = {
    **{name: name for name in ("ode", "pde", "refinement")},
    **dict.fromkeys(("tableau", "stencil", "quadrature"), "coefficients"),
    **dict.fromkeys(("derivative", "agree", "symmetry", "ensemble"), "functions"),
    **dict.fromkeys(("card", "hypothesis"), "cards"),
    "data": "data",
    **dict.fromkeys(("expression", "smt", "translation"), "experiments"),
}

FILL_IN = "FILL_IN"  # what a starter spec leaves to its user
