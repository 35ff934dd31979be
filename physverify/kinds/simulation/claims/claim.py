"""What every claim does: it says what it needs of each run, and then judges them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ....checks import Result
from ....formulas.formula import Formula, constant
from ....inputs.documents import Path
from ....numerics.arrays import checked_number
from ..differences import Tolerance
from ..language import ClaimLanguage
from ..output import RunOutput
from ..setup import RunSetup


class SimulationClaim(ABC):
    """The constructor refuses what is wrong in the entry, before anything runs."""

    def __init__(self, key: str, language: ClaimLanguage) -> None:
        self.key, self.language, self.entry = key, language, language.entry
        self.written: dict[Path, Formula] = {}  # its formulas, by their places in the entry
        self.variants: list[RunSetup] = []  # which it needs run, at the first level

    def read(self, text: Any, *path: str | int) -> Formula:
        self.written[path] = self.language.read(text, *path)
        return self.written[path]

    def field(self, name: str) -> Formula:
        return self.language.field(name)

    def tolerance(self, default_rtol: float, own: Mapping[str, Any], *path: str) -> Tolerance:
        """Read `rtol` and `atol`, from what stands at this path or else from the entry."""
        limits = []
        for key in ("rtol", "atol"):
            written = own.get(key, self.entry.fields.get(key))
            with self.entry.blaming(*(path if key in own else ()), key):
                limits.append(None if written is None else checked_number(key, constant(written)))
        return Tolerance(default_rtol, *limits)

    def names(self) -> list[str]:
        """List the names that it is known to use, before any output is read."""
        return [name for formula in self.written.values() for name in formula.names]

    def needs(self, output: RunOutput) -> Iterable[Formula]:
        """List the formulas whose fields must be finite, and whose reductions will be used."""
        return self.written.values()

    @abstractmethod
    def results(
        self, levels: Sequence[RunOutput], variants: Mapping[str, RunOutput | Result]
    ) -> Iterable[Result]:
        """Judge the levels, which run from coarse to fine."""

    def better(self, results: list[Result], others: list[Result], words: str) -> list[Result]:
        """Take each result that holds only on another reading of the file, if none is lost."""
        pairs = list(zip(results, others, strict=False))
        if len(pairs) < len(results) or any(old.ok and not new.ok for old, new in pairs):
            return results
        return [
            replace(new, message=f"{new.message}\n{words}") if new.ok and not old.ok else old
            for old, new in pairs
        ]

    def placed(self, result: Result, label: str, *path: str | int) -> Result:
        """Name a result, and point it at what was claimed unless it has a place of its own."""
        result.family, result.label = result.family or self.key, label
        place = self.entry.document.locate((*self.entry.path, *(path or (self.key, label))))
        result.location = result.location or place
        return result
