"""A run's snapshots as claims see them: with times, meshes, and the precision of each field."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ...checks import InputError, Stopped
from ...convergence.residuals.sampled import KEPT_GRIDS
from ...core.phrases import did_you_mean, listed
from ...core.reasons import result_for
from ...formulas.formula import CONSTANTS, Node, evaluate, names_in, parse
from ...inputs.fields.snapshot import PARTICLE, TIME, Points
from ...inputs.names import TIMING, full_name
from ...numerics.arrays import Array
from ...numerics.meshes import Mesh
from ...numerics.precision import DEFAULT_FLOOR
from ...user_code.launches import PrivateRun
from ..cards.samples import first_not_finite
from .axes import own_axes, renamed
from .coverage import inside
from .doubts import Doubt, digits_of, doubt_of
from .frames import Frame, as_floats
from .geometry import Layout, mesh_of, with_plain_axes
from .language import ClaimLanguage, names_of
from .runs import RunCase, snapshots_of
from .setup import is_number
from .times import falls_short, is_reversed, number_in, slack_in, stands_for

_PIECES = 16  # of a field, compared one by one to save memory
# Columns that tell of the computation, and not of the physics.
_BOOKKEEPING = re.compile(
    r"(?i)[ijkn]|i[xyz]|i[dx]x?|index|cell|node|row|n?steps?|iter\w*|cycle|level|block|gid|proc\w*"
    r"|rank|\w*_?(process(or)?|rank)_?id|vtk\w+"
    r"|labels?|regions?|mat(erial)?(_?ids?)?|tags?|markers?|flags?|gmsh:\w+|(sub)?domain|part\w*"
)
_MOST_COUNTED = 2**31  # a density of 1e19 is a whole number too


class RunOutput:
    def __init__(
        self, case: RunCase, run: PrivateRun, language: ClaimLanguage, wanted: Collection[str]
    ) -> None:
        self.case, self.run, self.language, self.keys = case, run, language, case.setup.fields
        self.label, values = case.setup.label(case.level), case.setup.values(case.level)
        self.numbers = {name: value for name, value in values.items() if is_number(value)}
        domain = self.keys.get("domain", {})
        self.layout = Layout({name: self._ends(name, ends) for name, ends in domain.items()})
        self.meshes: list[tuple[Points, Mesh]] = []
        self.aliases: dict[str, str] = {}  # a file's name for a coordinate -> x, y or z
        self.cropped: dict[Mesh, Any] = {}  # the part within the domain, if that is not all
        self.doubts: dict[str, Doubt] = {}
        self.series: dict[str, Any] = {}  # each reduction's, by its spelling
        self.table: dict[str, Array] = {}  # the columns of a history, once they are read
        self.snapshots = snapshots_of(case, run, wanted)
        if not (self.snapshots and self.snapshots[-1].names):
            raise Stopped(run.explained(result_for("no-output", "the output has no fields")))
        full = {name: full_name(name, self.snapshots[-1].names) for name in wanted}
        bare = {name: each for name, each in full.items() if each != name}
        self.own_axes = own_axes(self.keys, self.snapshots[-1], wanted)
        if bare or self.own_axes:
            wanted = [name for name in wanted if name not in self.own_axes.values()]
            self.snapshots = snapshots_of(case, run, wanted, bare | self.own_axes)
        self.is_history = self.snapshots[-1].is_history
        self.names = list(self.snapshots[-1].names)
        self.times = self._times()
        self.is_timed = not math.isnan(self.times[-1])  # by the output, and not only by t_end
        self.time_slack = slack_in(self.times)
        self._require_end()

    def _ends(self, name: str, ends: Iterable[Any]) -> tuple[float, float]:
        low, high = (self.number(end, "domain", name) for end in ends)
        if not 0 < abs(high - low) < math.inf:
            raise self.case.setup.error("give two different, finite ends", "domain", name)
        return low, high

    def number(self, written: Any, key: str, *inner: str | int, **more: Any) -> Any:
        """Work out a formula of the parameters, which stands under this key."""
        with self.case.setup.entry.blaming(*self.case.setup.path(key), *inner):
            formula, known = parse(written), {**self.numbers, **more}
            for name in set(formula.names) - known.keys() - CONSTANTS.keys():
                raise InputError(f"{name} has no value here{did_you_mean(name, known)}")
            return np.asarray(evaluate(formula, known)).tolist()

    def _times(self) -> Array:
        """Give each snapshot's time, which is NaN where nothing tells it."""
        last = self.snapshots[-1]
        times = np.array([math.nan if each.time is None else each.time for each in self.snapshots])
        if self.is_history:
            (column,) = last.load(self.names[:1]).values()
            rows = np.ravel(column.points.coordinates[TIME]).astype(float)
            times = rows if last.has_times else np.full(rows.size, math.nan)
        if "time" in self.keys:
            known = {"frame": np.arange(times.size), "t": times}
            if not self.is_history:
                known["file_number"] = np.array(
                    [number_in(each.files[0]) for each in self.snapshots]
                )
            given = self.number(self.keys["time"], "time", **known)
            if not np.isfinite(given).all():
                raise self.case.setup.error("it is not finite for every snapshot", "time")
            times = np.array(np.broadcast_to(given, times.shape))
        return times

    def _require_end(self) -> None:
        if (end := self.numbers.get("t_end")) is None:
            return
        if is_reversed(self.times, end) and not self.is_history:
            self.snapshots, self.times = self.snapshots[::-1], self.times[::-1].copy()
        if falls_short(self.times, end):
            message = (
                f"the last snapshot is at t = {self.times[-1]:.9g}, and not at t_end = {end:.9g}"
            )
            advice = "The code gave up, or writes no snapshot at its end."
            raise Stopped(self.run.explained(result_for("gave-up", message, advice)))
        if stands_for(self.times, end):
            self.times[-1] = end

    def __len__(self) -> int:
        return self.times.size

    def frame(self, index: int) -> Frame:
        return Frame(self, index % len(self))

    @cached_property
    def last(self) -> Frame:
        return self.frame(-1)

    def when(self, index: int) -> str:
        """Say which snapshot this is."""
        time, index = self.times[index], index % len(self)
        counted = f"{'row' if self.is_history else 'snapshot'} {index + 1} of {len(self)}"
        return counted if math.isnan(time) else f"t = {time:.6g}"

    def where(self, index: int, *place: str) -> str:
        return ", ".join(filter(None, [*place, self.when(index), self.label]))

    def fields_in(self, node: Node, path: Iterable[str | int] = ()) -> list[str]:
        """List the fields that a formula uses, and refuse a name that stands for nothing."""
        known = [*self.names, *self.numbers, TIME, *CONSTANTS]
        for name in (name for name in names_of(node) if name not in known):
            if name not in self.coordinate_names:
                guess = did_you_mean(name, [*known, *self.coordinate_names])
                found = f"the fields are {listed(self.names, 40)}"
                if self.coordinate_names:
                    found += f", on {listed(self.coordinate_names)}"
                message = f"there is no field {name}{guess}; {found}; columns renames them"
                raise self.case.setup.entry.error(message, *path)
        return [name for name in names_of(node) if name in self.names]

    @cached_property
    def coordinate_names(self) -> list[str]:
        fields = Frame(self, len(self) - 1, self.last.loaded).load(self.names, is_checked=False)
        names = (name for _, mesh in fields.values() for name in mesh.coordinates)
        return [*dict.fromkeys(names), *self.aliases]

    def with_aliases(self, places: Mapping[str, Any]) -> dict[str, Any]:
        """Add the file's own names for these coordinates."""
        return {**{k: places[axis] for k, axis in self.aliases.items() if axis in places}, **places}

    @cached_property
    def compared(self) -> list[str]:
        """List the fields for a claim that names none: `fields`, or all but the bookkeeping."""
        if "fields" in self.keys:
            written = self.keys["fields"]
            return [written] if isinstance(written, str) else list(written)
        named = self.keys.get("columns", {})
        volumes = names_in(str(self.keys.get("weights", "")))
        names = [n for n in self.names if n in named or not (TIMING.fullmatch(n) or n in volumes)]
        counts = [name for name in names if name not in named and _BOOKKEEPING.fullmatch(name)]
        for name, (values, _) in self.frame(-1).load(counts, is_checked=False).items():
            if ((values % 1 == 0) & (np.abs(values) < _MOST_COUNTED)).all():
                names.remove(name)
        return names

    def mesh(self, points: Points) -> Mesh:
        """Give the mesh of some points: the same one for every snapshot that has them."""
        if found := next((mesh for known, mesh in self.meshes if _are_same(known, points)), None):
            return found
        with self.case.setup.entry.blaming():
            mesh, aliases = with_plain_axes(mesh_of(renamed(points, self.own_axes), self.layout))
        self.aliases |= aliases
        self.meshes = [*self.meshes[1 - KEPT_GRIDS :], (points, mesh)]
        self.cropped = {known: self.cropped.get(known) for _, known in self.meshes}
        with self.case.setup.entry.blaming():
            self.cropped[mesh] = inside(mesh, self.domain)
        return mesh

    @property
    def domain(self) -> dict[str, tuple[float, float]]:
        return {self.aliases.get(name, name): ends for name, ends in self.layout.domain.items()}

    def has_moved(self, names: Collection[str]) -> bool:
        """Tell whether any of these fields is not as it was at the start, as far as that shows."""
        names = [name for name in names if name in self.names] or self.names
        if len(self) == 1:
            fields = self.last.load(names).values()
            is_even = all(np.ptp(v) == 0 and (v.size > 1 or not v.any()) for v, _ in fields)
            return self.times[0] != 0 and not is_even
        for index in (-1, len(self) // 2):  # a wave may be back where it began
            first, later = self.frame(0), self.last if index < 0 else self.frame(index)
            for name in names:
                if name not in self.snapshots[0].names:
                    return True
                start, values = first.field(name).values, later.field(name).values
                doubt, peak = self.doubt(name), max(start.max(), -start.min())
                noise = doubt.noise * doubt.is_surely_noise + DEFAULT_FLOOR * peak
                pieces = zip(
                    *(np.array_split(v.ravel(), _PIECES) for v in (start, values)), strict=True
                )
                if start.shape != values.shape or any(
                    (abs(a - b) > noise).any() for a, b in pieces
                ):
                    return True
        return False

    def with_layout(self, layout: Layout) -> RunOutput:
        other = RunOutput.__new__(RunOutput)
        vars(other).update(vars(self), layout=layout, meshes=[], series={})
        vars(other).pop("last", None)
        return other

    def doubt(self, name: str) -> Doubt:
        """Work out a field's precision from the last snapshot, as the first has round numbers."""
        if name not in self.doubts:
            values = self.column(name) if self.is_history else self.last.field(name).values
            self.doubts[name] = doubt_of(
                digits_of(values, lambda: self._physical().values()),
                values,
                lambda: max((peak for k, peak in self._peaks.items() if k != name), default=0.0),
                self._spans(name),
                (lambda: self.frame(0).field(name).values) if len(self) > 1 else None,
                has_neighbours=self.is_history
                or PARTICLE not in self.last.field(name).mesh.coordinates,
            )
        return self.doubts[name]

    def _spans(self, name: str) -> list[float]:
        mesh = self.last.field(name).mesh
        spans = [
            np.ptp(self.times),
            *(map(np.ptp, mesh.coordinates.values()) if mesh.is_placed else ()),
        ]
        return [float(each) for each in spans if each > 0]

    def _physical(self) -> dict[str, Array]:
        """Read all the last snapshot's fields but the bookkeeping, be they finite or not."""
        names = [n for n in self.names if not (_BOOKKEEPING.fullmatch(n) or TIMING.fullmatch(n))]
        loaded = Frame(self, len(self) - 1, self.last.loaded).load(names, is_checked=False)
        return {name: field.values for name, field in loaded.items()}

    @cached_property
    def _peaks(self) -> dict[str, float]:
        peaks = {name: float(np.abs(values).max()) for name, values in self._physical().items()}
        return {name: peak for name, peak in peaks.items() if math.isfinite(peak)}

    def column(self, name: str) -> Array:
        """Give all the rows of a history's field, which must be finite."""
        if name not in self.table:
            values = as_floats(self.snapshots[-1].load([name])[name].values).ravel()
            if bad := first_not_finite(values):
                self.stop_at(bad.not_finite(name, self.when))
            self.table[name] = values
        return self.table[name]

    def stop_without(self, what: str) -> None:
        advice = "Look for a rank's file that is missing, or one that is cut short."
        raise Stopped(self.run.explained(result_for("no-output", what, advice)))

    def stop_at(self, not_finite: str) -> None:
        advice = "Look for a division by zero, an overflow or an unstable step."
        raise Stopped(self.run.explained(result_for("non-finite", not_finite, advice)))


def _are_same(one: Points, other: Points) -> bool:
    def arrays(points: Points) -> list[Array]:
        return [*points.coordinates.values(), *points.edges.values()]

    def outline(points: Points) -> object:
        return points.shape, list(points.coordinates), list(points.edges), points.dimensions

    return one is other or (
        outline(one) == outline(other) and all(map(np.array_equal, arrays(one), arrays(other)))
    )
