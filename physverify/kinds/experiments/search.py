"""Try a claim at every point of a domain, the smallest first; or at some, if there are too many."""

from __future__ import annotations

import math
import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from . import arrays, evaluation
from .domains import Domain
from .evaluation import BROKEN, HOLDS, Proposition

DEFAULT_POINTS, MAX_POINTS = 2 * 10**9, 10**11

_CHUNK = 2**16  # points; its arrays stay in the processor's cache
_GROWTH = 32  # of one box's volume over the last's, so that trying them again costs little
_PART = 200_000  # points about zero, of a domain that is not to be exhausted
_SAMPLES = 20_000

Ranks = tuple[int, ...]


@dataclass
class Counterexample:
    counterexample: Ranks | None = None
    is_smallest: bool = False
    undefined: tuple[int, Ranks] | None = None  # the code, at a point where the claim has no value
    held: int = 0  # at so many points
    is_exhausted: bool = False
    ran_out: bool = False  # of time

    @property
    def is_proof(self) -> bool:
        return self.is_exhausted and self.held > 0 and self.undefined is None


def search(
    claim: Proposition, domain: Domain, most_points: float, deadline: float
) -> Counterexample:
    found = Counterexample()
    try:
        _search(_PointScanner(claim, domain, found, deadline), domain, min(most_points, MAX_POINTS))
    except TimeoutError:
        found.ran_out = True
    return found


def _search(scanner: _PointScanner, domain: Domain, most_points: float) -> None:
    sizes = [axis.size for axis in domain.axes.values()]
    whole, found = domain.size <= most_points, scanner.found
    for box in _boxes(sizes, math.inf if whole else min(most_points, _PART)):
        scanner.scan(box)
        if found.counterexample is not None:
            break
    found.is_exhausted = whole and found.counterexample is None
    if not whole:
        scanner.sample()
    if found.counterexample is not None:
        found.counterexample = shrunk(scanner.claim, domain, found.counterexample, scanner.deadline)
        # Any smaller one lies in this box.
        box = [min(size, sum(found.counterexample) + 1) for size in sizes]
        if whole or math.prod(box) <= _PART:
            scanner.scan(box)
            found.is_smallest = True


def shrunk(claim: Proposition, domain: Domain, ranks: Ranks, deadline: float) -> Ranks:
    """A counterexample of which no one variable can easily be made smaller."""
    while time.monotonic() < deadline:
        smaller = (
            (*ranks[:index], rank - (rank >> shift), *ranks[index + 1 :])
            for index, rank in enumerate(ranks)
            for shift in range(rank.bit_length())
        )
        breaking = (r for r in smaller if evaluation.judged(claim, domain.point(r)) == BROKEN)
        if (better := next(breaking, None)) is None:
            break
        ranks = better
    return ranks


def _boxes(sizes: Sequence[int], most_points: float) -> Iterator[list[int]]:
    """Ever larger corners of the domain, up to all of it."""
    side, volume = 1, 0
    while (points := math.prod(box := [min(size, side) for size in sizes])) <= most_points:
        is_all = box == list(sizes)
        if is_all or points >= max(_GROWTH * volume, 1000):
            yield box
            volume = points
        if is_all:
            return
        side += max(1, side // 2)


class _PointScanner:
    def __init__(
        self, claim: Proposition, domain: Domain, found: Counterexample, deadline: float
    ) -> None:
        self.claim, self.axes, self.found, self.deadline = claim, domain.axes, found, deadline

    def scan(self, box: Sequence[int]) -> None:
        found = self.found
        found.held = 0
        for chunk in _chunks(box):
            least = sum(ranks.start for ranks in chunk)
            if found.counterexample is not None and least > sum(found.counterexample):
                continue
            if time.monotonic() > self.deadline:
                raise TimeoutError
            shape = tuple(map(len, chunk))
            columns = {
                name: axis.column(ranks).reshape([-1 if k == i else 1 for k in range(len(box))])
                for i, ((name, axis), ranks) in enumerate(
                    zip(self.axes.items(), chunk, strict=True)
                )
            }
            codes = arrays.judged(self.claim, columns, self.deadline)
            if not codes.any():
                found.held += math.prod(shape)
                continue
            codes = np.broadcast_to(codes, shape).reshape(shape or 1)
            found.held += int(np.count_nonzero(codes == HOLDS))
            for code in range(BROKEN, int(codes.max()) + 1):
                if (places := np.argwhere(codes == code)).size:
                    place = places[places.sum(axis=1).argmin()]
                    self._note(code, tuple(r[k] for r, k in zip(chunk, place, strict=False)))

    def sample(self) -> None:
        """At the ends of each range, and over its orders of magnitude."""
        rng = random.Random(0)

        def rank(size: int) -> int:
            near = rng.randrange(size) >> rng.randrange(size.bit_length())
            return rng.choice((near, size - 1 - near, rng.randrange(size)))

        for _ in range(_SAMPLES // 1000):
            if time.monotonic() > self.deadline or self.found.counterexample is not None:
                return
            ranks = {
                name: [rank(axis.size) for _ in range(1000)] for name, axis in self.axes.items()
            }
            columns = {name: axis.column(ranks[name]) for name, axis in self.axes.items()}
            codes = np.broadcast_to(arrays.judged(self.claim, columns, self.deadline), 1000)
            self.found.held += int(np.count_nonzero(codes == HOLDS))
            for index in np.flatnonzero(codes >= BROKEN):
                self._note(int(codes[index]), tuple(own[index] for own in ranks.values()))

    def _note(self, code: int, ranks: Ranks) -> None:
        found = self.found
        if code != BROKEN:
            found.undefined = found.undefined or (code, ranks)
        else:
            known = [ranks] if found.counterexample is None else [ranks, found.counterexample]
            found.counterexample = min(known, key=lambda each: (sum(each), each))


def _chunks(box: Sequence[int]) -> Iterator[tuple[range, ...]]:
    """The last axes whole, as far as they fit; then a slice of one; then single values."""
    steps: list[int] = []
    room = _CHUNK
    for size in reversed(box):
        steps.insert(0, step := max(1, min(size, room)))
        room //= step
    slices: list[Any] = [
        [range(start, min(start + step, size)) for start in range(0, size, step)]
        for size, step in zip(box, steps, strict=True)
    ]
    return product(*slices)
