"""The libraries that have a recipe in examples/libraries, each with the module that it is."""

LIBRARIES = {
    "py-pde": "pde",
    "fipy": "fipy",
    "scikit-fem": "skfem",
    "ase": "ase",
    "diffrax": "diffrax",
    "torchdiffeq": "torchdiffeq",
}
