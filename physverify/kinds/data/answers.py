"""Make an answer of a table's columns, for a baseline."""

import numpy as np

from ...checks import InputError, Stopped
from ...core.phrases import did_you_mean
from ...formulas.formula import named
from ...inputs.names import full_name, is_a_timing
from ...numerics.sizes import row_sizes
from ..baselines.answer import Answer, FieldAnswer, of_numbers
from ..entry import Entry
from .columns import Columns
from .printing import ColumnDigits


def answer_of(entry: Entry, columns: Columns) -> Answer:
    """Take the columns under `fields`, or else every numeric one but for timings."""
    numeric, written = columns.numeric_names(), entry.fields.get("fields")
    names = [name for name in numeric if not is_a_timing(str(name))]
    if written:
        names = [written] if isinstance(written, str) else written
    fields, broken = {}, {}
    for name in names:
        if (column := full_name(name, numeric)) not in numeric:
            raise entry.error(f"there is no column {name}{did_you_mean(name, numeric)}", "fields")
        try:
            values = columns.values(named(column))
        except (Stopped, InputError) as problem:
            broken[str(column)] = str(problem).partition("\n")[0]
            continue
        values = values if values.dtype.kind == "f" else values.astype(float)
        rows = {"row": np.arange(1.0, values.size + 1)} if values.size > 1 else {}
        means, size = (
            np.full((1, 1, 1), values.mean(dtype=float)),
            float(np.median(row_sizes(values))),
        )
        fields[str(column)] = FieldAnswer(means, values, rows, size, ColumnDigits.of(values))
    return of_numbers([""], [1.0], fields)._replace(broken=broken)
