"""A `refinement` entry, read and checked for what needs no run."""

import contextlib
import math
from collections.abc import Mapping
from typing import Any

from ...checks import BadField, InputError
from ...convergence import policy
from ...formulas.equations import about
from ...formulas.formula import CONSTANTS, constant, evaluate, names_in, parse
from ...numerics.precision import Precision


class RefinementSpec:
    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.fields = fields
        if ("ns" in fields) == ("hs" in fields):
            raise BadField("give the levels: counts under ns, or step sizes under hs")
        self.level = "n" if "ns" in fields else "h"
        self.default_args = [self.level]
        with about(f"{self.level}s"):
            self.levels = sorted({*fields.get("ns", ()), *map(constant, fields.get("hs", ()))})
            if len(self.levels) < 2 or not all(0 < level < math.inf for level in self.levels):
                raise InputError("give two or more different levels, above zero")
        self.levels.sort(reverse=self.level == "h")
        self.is_stored = not fields.keys() & {"command", "function"}
        args = fields.get("args", self.default_args)
        names = set(args.values() if isinstance(args, Mapping) else args)
        key = next(key for key in ("command", "args", "file", "function") if key in fields)
        if not names or not names <= {self.level, "h"}:
            raise BadField(f"it must have {{{self.level}}}, for the level, and no other name", key)
        if "error" in fields and fields.keys() & {"quantity", "exact"}:
            raise BadField("give an error, or a quantity with or without its exact value", "error")
        self.key = "quantity" if fields.keys() & {"quantity", "exact"} else "error"
        self.numbers = {}
        for name in fields.keys() & {"order", "scale", "floor"}:
            with about(name):
                self.numbers[name] = constant(policy.as_order(fields[name]))
                if not 0 < self.numbers[name] < math.inf:
                    raise InputError("it must be a number above zero")
        self.order = (
            fields["order"] if policy.is_spectral(fields["order"]) else self.numbers["order"]
        )
        self.precision = Precision(policy.GIVEN_ERRORS.floor).with_floor(self.numbers.get("floor"))
        if "exact" in fields:
            with about("exact"):
                self.numbers["exact"] = constant(fields["exact"])
        keys = ("error", "quantity", "h", "standard_error")
        written = [str(fields[key]) for key in keys if key in fields]
        self.outputs = [*written, *(n for text in written for n in names_in(text)), "error"]

    def arguments_at(self, level: float) -> dict[str, float]:
        step = 1 / level
        with contextlib.suppress(InputError):  # it may name an output, which no run has yet
            formula = parse(self.fields.get("h", "1/n"))
            if self.level == "n" and set(formula.names) <= {"n", *CONSTANTS}:
                step = float(evaluate(formula, {"n": level}))
        return {"h": step, self.level: level}
