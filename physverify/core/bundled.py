"""The folders of data that ship with the package."""

import os

from .locations import PACKAGE


def bundled(name: str) -> str:
    """Find a bundled folder. A wheel has it inside the package, and a checkout beside it."""
    inside = os.path.join(PACKAGE, "bundled", name)
    return inside if os.path.isdir(inside) else os.path.join(os.path.dirname(PACKAGE), name)
