"""The folders that ship with the package."""

import os

_IN_A_WHEEL = {"cards": "corpus", "examples": "examples"}


def bundled(name: str) -> str:
    """A wheel has the folder inside the package, and a checkout beside it."""
    package = os.path.dirname(__file__)
    inside = os.path.join(package, _IN_A_WHEEL[name])
    return inside if os.path.isdir(inside) else os.path.join(os.path.dirname(package), name)
