"""The statements and expressions of a source, in a form that is the same for every language."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

# The forms of a phrase. An operation has two parts, and an update has its target and its value.
OPERATION, UPDATE, MINUS, NUMBER, NAME, CALL = "operation", "update", "minus", "number", "name", "f"
NOT_NUMBER, OTHER = "not-number", "other"  # such as a string or a list; and all the rest
# These give a role to each of their parts: a whole number, or a comparison that ends a loop.
INDICES, BOUNDS, LOOP_TESTS = "indices", "bounds", "loop-tests"


class Phrase(NamedTuple):
    """An expression, from byte `start` to `end` of its source, without the brackets around it."""

    form: str
    start: int = 0
    end: int = 0
    parts: Sequence["Phrase"] = ()
    operator: str = ""  # as Python writes it
    operator_span: tuple[int, int] = (0, 0)
    number: float | None = None
    is_loose: bool = False  # it needs brackets to be a factor

    @property
    def is_sum(self) -> bool:
        return self.form == OPERATION and self.operator in ("+", "-")


class Computation(NamedTuple):
    """A statement that may be physics, without the statements nested in it."""

    lines: range
    phrases: Sequence[Phrase]
    functions: Sequence[str] = ()  # the names of the functions and classes around it, outer first
    step: str = ""  # the name of the time step there
    is_declaration: bool = False  # the compiler may work out its value, so that no line runs
    is_guarded: bool = False  # it shares a line with its condition, which may run without it
    body: range = range(0)  # the lines of the function around it
    declares: Sequence[bytes] = ()  # the names of a declaration, in lower case, if they are known


def stretches(
    computations: Iterable[Computation], chosen: Collection[range]
) -> list[tuple[int, int]]:
    """List the first and last line of each run of statements whose lines are among `chosen`."""
    spans: list[tuple[int, int]] = []
    is_open = False
    for lines in (each.lines for each in computations):
        if lines in chosen:
            spans.append((spans.pop()[0] if is_open else lines[0], lines[-1]))
        is_open = lines in chosen
    return spans
