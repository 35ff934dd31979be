"""Scan a piece of source text, as it is or with a fault."""

import textwrap
from typing import NamedTuple

from physverify.tools.scan import scanner


class Scanned(NamedTuple):
    counts: dict
    results: list  # after the summary

    @property
    def places(self):
        return [(result.reason, result.location.line) for result in self.results]

    @property
    def message(self):
        (result,) = self.results
        return result.message


def tidy(text):
    return textwrap.dedent(text).lstrip("\n")


def scanned(folder, source, name="model.py"):
    path = folder / name
    path.write_bytes(tidy(source).encode() if isinstance(source, str) else source)
    summary, *results = scanner.scan([str(path)]).results
    return Scanned(summary.evidence, results)


def spoiled(source, right, wrong):
    """The source with one slip, and the line of that."""
    text = tidy(source)
    assert text.count(right) == 1
    return text.replace(right, wrong), text[: text.index(right)].count("\n") + 1
