"""Every threshold that a study's verdict depends on, with its reason."""

from typing import NamedTuple

from ..numerics.precision import DEFAULT_FLOOR


class Preset(NamedTuple):
    """What differs between the entry points. docs/order-judge.md lists them."""

    floor: float = DEFAULT_FLOOR


GIVEN_ERRORS = PYTHON_STUDY = ODE = CARD = Preset()
PDE = Preset(floor=1e-10)

ORDER_TOLERANCE = 0.3
CARD_SPREAD = 0.5
PATCH_FLOOR = 1e-11
