"""Make an answer of a quantity's values at the spec's own levels, for a baseline or a review."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...numerics.precision import DOUBLE
from ..baselines.answer import Answer, FieldAnswer, of_numbers
from ..data.printing import ColumnDigits


def answer_of(levels: Mapping[str, Any]) -> Answer:
    """`levels` is what `check` has noted of them."""
    values, name = np.array(levels["values"], float), levels["name"]
    if not np.isfinite(values[-1]):
        broken = {name: f"{name} is {values[-1]} at {levels['labels'][-1]}"}
        return of_numbers(levels["labels"], levels["hs"], {})._replace(broken=broken)
    # The study sets aside coarse levels that blow up, and so does this.
    first = max(np.flatnonzero(~np.isfinite(values)) + 1, default=0)
    values, digits = values[first:], ColumnDigits.of(values[first:])
    field = FieldAnswer(
        values.reshape(-1, 1, 1),
        values[-1:],
        {},
        float(np.abs(values[-3:]).max()),
        digits._replace(share=max(digits.share, levels["epsilon"] * (levels["epsilon"] > DOUBLE))),
        np.abs(np.diff(values)).tolist(),
        scatter=max(levels["noises"][-3:]),
    )
    return of_numbers(levels["labels"][first:], levels["hs"][first:], {name: field})
