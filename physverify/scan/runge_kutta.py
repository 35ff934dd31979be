"""Judge something that may be a Runge-Kutta table.

Names are only a hint. What shows both that it is one and that it is wrong is that it meets many
conditions, all but for one entry; or that it is sound, and of a lower order than it says.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .blocks import words
from .findings import Examined, Finding
from .literals import Number

if TYPE_CHECKING:
    from ..mathematics.conditions import Mend
    from ..schemes.tableau import Tableau

NOUN = "Runge-Kutta table"
_HIGHEST = 8  # that is searched for; beyond it a slip is long since pinned down
_NEAR = 2e-3  # a row sum that three-digit entries could explain
_SPEAKS_OF_ONE = re.compile(
    r"\b(?:(?:e|ssp|a|di|sdi|esdi|i)?rk[a-z]?\b|runge|kutta|butcher|tableau|dopri|dormand|fehlberg|"
    r"cash ?karp|bogacki|heun|ralston|tsit|verner|merson|radau|lobatto)"
)
# These have tables of the same look, and other conditions.
_OTHER_FAMILIES = re.compile(
    r"rosenbrock|\bros \d|rodas|nystr|rkn|low.?storage|lsrk|osher|stochastic|sde|srk|exponential|"
    r"munthe|two.?step|general.?linear|multirate|linear|w.?method|two.?derivative|splitting|symplectic|jameson",
    re.IGNORECASE,
)
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"]
_IN_PROSE = re.compile(
    rf"\b({'|'.join(_ORDINALS)}|\d(?=st|nd|rd|th))\w{{0,2}}"
    r"[-_ ]*order(?![-_ ]*(?:ode|diff|eq|sys|ord))"
    r"|\border[-_ ]*(?:of |= ?|: ?)?(\d)(?:\((\d)\))?\b(?!\.\d)",
    re.IGNORECASE,
)
_IN_NAME = re.compile(r"(?<![a-z])(?:rkf?|dopri|dp|tsit|runge ?kutta|fehlberg) ?(\d)(\d?)(?!\d)")
_NODES = {"c", "nodes", "node", "abscissae", "times", "cs", "ci"}
WEIGHTS = {"b", "weights", "w", "bs", "bi", "bhat", "bh", "sol", "bstar"}
_ERRORS = {"e", "err", "error", "btilde"}


class Vector(NamedTuple):
    name: str
    entries: Sequence[Number]
    is_sparse: bool = False  # entries may be left out
    is_shared: bool = False  # it may belong to another table

    def is_named(self, roles: set[str]) -> bool:
        return not roles.isdisjoint(words(self.name))


class Reading(NamedTuple):
    name: str
    rows: Sequence[Sequence[Number]]
    vectors: Sequence[Vector]
    line: int


class Context(NamedTuple):
    speaks_of_one: bool  # in the names and the prose around it
    speaks_of_another: bool
    claimed: int  # by a value such as `order = 4`
    labels: Sequence[str]  # names and prose that may state its order
    has_twin: bool  # a second matrix, as Rosenbrock's and Shu and Osher's forms have
    is_alone: bool

    @classmethod
    def of(
        cls,
        around: Sequence[str],
        claimed: int,
        labels: Sequence[str],
        has_twin: bool = False,
        is_alone: bool = True,
    ) -> Context:
        text = " ".join(words(" ".join(around)))
        kinds = (bool(pattern.search(text)) for pattern in (_SPEAKS_OF_ONE, _OTHER_FAMILIES))
        return cls(next(kinds), next(kinds), claimed, labels, has_twin, is_alone)

    @property
    def stated(self) -> int:
        return self.claimed or _stated_in(self.labels)


class _Verdict(NamedTuple):
    evidence: int  # conditions that hold, or would after the mend
    finding: Finding | None = None


def _stated_in(labels: Iterable[str]) -> int:
    """The lowest order that they speak of, so that a pair is held only to its lower one."""
    orders = []
    for label in labels:
        for match in _IN_PROSE.finditer(label if " " in label else " ".join(words(label))):
            found = filter(None, match.groups())
            orders += [int(w) if w.isdigit() else _ORDINALS.index(w.lower()) + 1 for w in found]
        for first, second in _IN_NAME.findall(" ".join(words(label))) if " " not in label else ():
            # Above 5, the digit of a name may count its stages.
            orders += [min(int(first), int(second or first))] * (int(first) <= 5 or bool(second))
    return min(orders, default=0)


def examine(readings: Iterable[Reading], context: Context) -> Examined | None:
    """The reading that fits best decides; of two that fit alike, the one with no fault."""
    verdicts = [verdict for reading in readings if (verdict := _Judge(reading, context).verdict())]
    best = max(verdicts, key=lambda each: (each.evidence, not each.finding), default=None)
    return best and Examined(NOUN, best.finding)


class _Judge:
    def __init__(self, reading: Reading, context: Context) -> None:
        self.reading, self.context, self.stages = reading, context, len(reading.rows)
        self.sums = [sum(entry.value for entry in row) for row in reading.rows]
        self.is_explicit = not any(n.value for i, row in enumerate(reading.rows) for n in row[i:])
        self.is_spoken_of = context.speaks_of_one
        self.nodes = self._nodes()
        self.weights = [
            each
            for each in reading.vectors
            if not (
                self.nodes
                and each.name == self.nodes.name
                and each.entries[-1] in self.nodes.entries
            )
            if -1 <= len(each.entries) - self.stages <= 1
            and sum(bool(n.value) for n in each.entries) > 0
        ]

    def _misses(self, nodes: Sequence[Number]) -> list[int]:
        return [i for i, node in enumerate(nodes) if abs(node.value - self.sums[i]) > _NEAR]

    def _nodes(self) -> Vector | None:
        fitting: list[tuple[int, int, int, Vector]] = []
        for vector in self.reading.vectors:
            entries, s = list(vector.entries), self.stages
            if vector.is_sparse:  # a node that is left out says nothing
                entries = [
                    n if n.line else Number(x)
                    for n, x in zip([*entries, *[Number(0)] * s], self.sums, strict=False)
                ]
            options = [entries[:s]] if len(entries) in (s, s + 1) else []
            options += [[Number(0.0), *entries][:s]] * (
                len(entries) in (s - 1, s) and self.is_explicit
            )
            for nodes in options if not vector.is_named(WEIGHTS | _ERRORS) else ():
                misses = self._misses(nodes)
                hits = sum(bool(n.value and n.line) for i, n in enumerate(nodes) if i not in misses)
                if len(misses) <= 1 + (s > 4) and (hits > len(misses) or vector.is_named(_NODES)):
                    fitting.append(
                        (len(misses), -hits, len(fitting), vector._replace(entries=nodes))
                    )
        return min(fitting)[-1] if fitting else None

    def verdict(self) -> _Verdict | None:
        numbers = [
            n.value for row in (*self.reading.rows, *(w.entries for w in self.weights)) for n in row
        ]
        if not any(self.sums) or all(x % 1 == 0 for x in numbers) or not self._is_likely():
            return None
        from ..schemes.tableau import highest

        orders = [highest(self._table(each), "order", _HIGHEST) for each in self.weights]
        best = max(orders, default=0)
        pairs = sorted(zip(orders, range(len(orders)), strict=True), reverse=True)
        slips = [slip for order, i in pairs if (slip := self._slip(self.weights[i], order, best))]
        if slips:
            slip = max(slips, key=lambda each: each.evidence)
            return slip._replace(evidence=max(slip.evidence, self._evidence(best)))
        finding = self._broken_row() or (
            self._shortfall(self.weights[pairs[0][1]], best) if best else None
        )
        is_one = best > 2 or (self._is_presented and bool(best or self.nodes))
        return _Verdict(self._evidence(best) - bool(finding), finding) if is_one else None

    def _is_likely(self) -> bool:
        """A quick look, as nearly every matrix is something else."""
        hits = sum(bool(node.value) for node in self.nodes.entries) if self.nodes else 0
        if hits >= 3 or (self._is_presented and (self.weights or self.nodes)):
            return True
        for weights in self.weights:
            b = [entry.value for entry in weights.entries]
            moments = [
                (k + 1) * sum(w * c**k for w, c in zip(b, self.sums, strict=False))
                for k in range(3)
            ]
            met = sum(abs(moment - 1) < _NEAR for moment in moments)
            has_roles = hits and weights.is_named(WEIGHTS) and abs(moments[0] - 1) < _NEAR
            if (
                met >= 2
                or has_roles
                or (
                    self.is_explicit
                    and (met or hits >= 2 or weights.is_named(WEIGHTS))
                    and self.stages > 2
                )
            ):
                return True
        return False

    @property
    def _is_presented(self) -> bool:
        """As a Runge-Kutta table, by words or by its whole form."""
        has_roles = bool(self.nodes) and any(each.is_named(WEIGHTS) for each in self.weights)
        is_triangle = not any(
            n.value for i, row in enumerate(self.reading.rows) for n in row[i + 1 :]
        )
        return self.is_spoken_of or (
            has_roles and (self.is_explicit or (is_triangle and self.stages > 2))
        )

    def _evidence(self, order: int) -> int:
        from ..mathematics.trees import trees

        nodes = self.nodes.entries if self.nodes else ()
        return len(trees(order)) + sum(bool(node.value) for node in nodes)

    def _table(self, weights: Vector | None, *, as_error: bool = False) -> Tableau:
        from ..mathematics.coefficients import coefficient
        from ..schemes.tableau import Tableau, squared

        def row(entries: Sequence[Number], length: int = 0) -> list:  # type: ignore[type-arg]
            padded = [*entries, *[Number(0.0)] * (length - len(entries))]
            return [coefficient(n.value, n.name, n.line) for n in padded]

        s = self.stages
        a = squared([row(each[:s]) for each in self.reading.rows], s)
        c, given = (
            row(self.nodes.entries if self.nodes else ()),
            row(weights.entries if weights else (), s),
        )
        if not as_error and not any(entry.value for entry in given[s:]):
            return Tableau(a, given[:s], c)
        # A weight for the slope at the end of the step needs the step's own weights.
        main = min(self.weights, key=lambda w: abs(sum(n.value for n in w.entries[:s]) - 1))
        b = [entry._replace(where=0) for entry in row(main.entries, s)[:s]]
        return Tableau(a, b, c, error=given) if as_error else Tableau(a, b, c, embedded=given)

    def _slip(self, weights: Vector, order: int, best: int) -> _Verdict | None:
        """One written entry whose change raises the order as far as any does."""
        from ..mathematics.coefficients import written
        from ..schemes.tableau import Claims, conditions_of

        total = sum(entry.value for entry in weights.entries)
        is_error = weights.is_named(_ERRORS) and abs(total) < 0.5
        table = self._table(weights, as_error=is_error)
        key = "embedded_order" if table.error or table.embedded else "order"
        is_second = order < best or key != "order"
        own = {(entry.name, entry.line) for entry in weights.entries}
        found: tuple[int, list[Mend], Sequence[int], str] | None = None
        most = min(_HIGHEST, self.stages * (2 - self.is_explicit))
        for claim in range(1 if is_second else max(order, 1), most + 1):
            conditions = conditions_of(table, Claims(**{key: claim}), 1e-8)  # type: ignore[arg-type]
            if not (failing := conditions.judge().failing):
                continue
            mends = [m for m in conditions.mends() if m.entry.where]
            if is_second and best > 1:  # the rest is vouched for
                mends = [m for m in mends if (m.entry.name, m.entry.where) in own]
            if not mends:
                break
            found = claim, mends, failing, conditions.describe(failing[0])
        if found is None:
            return None
        claim, (mend, *others), failing, fault = found
        is_stated = claim == self.context.stated
        is_named = self._is_presented and (weights.is_named(WEIGHTS | _ERRORS) or not is_second)
        needed = 2 if is_named and (self.nodes or is_stated) else 3 if is_named or self.nodes else 4
        is_clear = len(failing) >= 3 or not fault.startswith("order") or is_stated or not order
        change = abs(float(mend.value - mend.entry.value))
        if (
            claim < max(needed, best - 2)
            or not is_clear
            or change <= 10 * mend.entry.place * (mend.entry.place < 1e-5)
        ):
            return None
        shared_nodes = self.nodes.entries if self.nodes and self.nodes.is_shared else ()
        if any(mend.entry.name == node.name for node in shared_nodes) or (
            not is_second and claim < self.context.claimed - 1
        ):
            return None
        # Two conditions are few, so the rest of the evidence must be in the words or the form.
        is_plain = (
            self._is_classical and not weights.is_shared and (self.is_spoken_of or self.stages == 2)
        )
        if claim == 2 and not (is_stated or is_plain):
            return None
        message = f"{mend.entry.name} is {mend.entry}; with {written(mend.value)} "
        message += (
            f"the {'error estimate' if is_error else 'method'} has order {claim}\nas it is, {fault}"
        )
        if others:
            message += f"\nless likely, {others[0].entry.name} should be {written(others[0].value)}"
        entry = {"kind": "entry", "name": mend.entry.name, "observed": float(mend.entry.value)}
        entry |= {"expected": float(mend.value), "text": written(mend.value)}
        rule = "tableau-row-sum" if fault.startswith("row") else "tableau-order"
        advice = "Compare it with the method's source."
        finding = Finding(rule, mend.entry.where, message, advice, (self.reading.line,), (entry,))
        return _Verdict(self._evidence(claim) - 1, finding)

    @property
    def _is_classical(self) -> bool:
        return self._is_presented and not (self.context.has_twin or self.context.speaks_of_another)

    def _broken_row(self) -> Finding | None:
        from ..schemes.tableau import Claims, conditions_of

        if not self.nodes or self.nodes.is_shared or self.stages < 4 - self.is_explicit:
            return None
        sum_to_one = any(
            abs(sum(n.value for n in each.entries) - 1) < _NEAR for each in self.weights
        )
        is_sure = sum_to_one or (
            self.is_spoken_of and self.stages > 3 and self.nodes.is_named(_NODES)
        )
        if not (is_sure and self._is_classical) or all(x % 1 == 0 for x in self.sums):
            return None
        conditions = conditions_of(self._table(None), Claims(), 1e-6)
        failing = conditions.judge().failing
        rows = self.reading.rows
        if not 0 < len(failing) <= 1 + (self.stages > 4) or not all(
            any(n.line for n in rows[i]) for i in failing
        ):
            return None
        if self.nodes.is_sparse and not all(n.line for n in rows[failing[0]][: failing[0]]):
            return None  # the entry that is left out may stand in the code itself
        line = next(entry.line for entry in rows[failing[0]] if entry.line)
        message = conditions.describe(failing[0]).replace(" of A ", f" of {self.reading.name} ")
        return Finding(
            "tableau-row-sum",
            line,
            message,
            "Compare the row with the method's source.",
            (self.reading.line,),
        )

    def _shortfall(self, weights: Vector, order: int) -> Finding | None:
        from ..schemes.tableau import highest

        stated = self.context.stated
        is_sound = (
            bool(self.nodes) and not self._misses(self.nodes.entries) if self.nodes else order > 1
        )
        if order >= min(stated, _HIGHEST) or not (
            is_sound
            and (
                self._is_classical
                or (order > 2 and self.context.claimed and not self.context.has_twin)
            )
        ):
            return None
        is_partial = weights.is_sparse and len(weights.entries) != self.stages
        if is_partial or (
            not self.context.claimed
            and highest(self._table(weights), "linear_order", stated) == stated
        ):
            return None  # a label may mean the order on linear problems
        line = next(entry.line for entry in weights.entries if entry.line)
        message = f"{self.reading.name} with {weights.name or 'its weights'} has order {order}, "
        message += f"and is said to have order {stated}"
        advice = "No single entry mends it. Look for swapped entries, "
        advice += "or the weights of the pair's other method."
        return Finding("tableau-order", line, message, advice, (self.reading.line,))
