"""What the names and the prose around a table say of it: its family, and its order."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...formulas.python_names import spaced

_RUNGE_KUTTA = re.compile(
    r"\b(?:(?:e|ssp|a|di|sdi|esdi|i)?rk[a-z]?\b|runge|kutta|butcher|tableau|dopri|dormand"
    r"|fehlberg|cash ?karp|bogacki|heun|ralston|tsit|verner|merson|radau|lobatto)"
)
# These have tables of the same look, and other conditions.
_OTHER_FAMILIES = re.compile(
    r"rosenbrock|\bros \d|rodas|nystr|rkn|stochastic|sde|srk|exponential|munthe|two.?step|linear"
    r"|multirate|w.?method|two.?derivative|splitting|symplectic|jameson"
)
# These are classical methods, but their tables are not Butcher's.
_OTHER_FORMS = re.compile(r"low.?storage|osher")
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"]
_IN_PROSE = re.compile(
    rf"\b({'|'.join(_ORDINALS)}|\d(?=st|nd|rd|th))\w{{0,2}}"
    r"[-_ ]*order(?![-_ ]*(?:ode|diff|eq|sys|ord))"
    r"|\border[-_ ]*(?:of |= ?|: ?)?(\d)(?:\((\d)\))?\b(?!\.\d)",
    re.IGNORECASE,
)
_IN_NAME = re.compile(r"(?<![a-z])(?:rkf?|dopri|dp|tsit|runge ?kutta|fehlberg) ?(\d)(\d?)(?!\d)")
_END_OF_SENTENCE = re.compile(r"[.;!?](?:\s|$)|\n\s*\n")
# A sentence with one of these may give the order of something else.
_OF_SOMETHING_ELSE = re.compile(
    r"\b(than|unlike|not|no|instead|rather|see|cf|compar\w+|versus|vs|todo|fixme|above|below|if"
    r"|start\w*|bootstrap\w*|replac\w+|upgrade\w*|switch\w*|extrapolat\w+|richardson|adams|bdf"
    r"|space|spatial\w*|stencils?|differences?|weno|interpol\w+|splines?|polynomials?|stage order"
    r"|local\w*|truncation|dispers\w+|dissipat\w+|phase|viscosity"
    r"|derivatives?|guess|predict\w*)\b",
    re.IGNORECASE,
)
_MOST_ORDER_IN_A_NAME = 5  # above it, a lone digit may count the stages


class Context(NamedTuple):
    speaks_of_one: bool  # of a Runge-Kutta method
    is_classical: bool  # nothing suggests a family with other conditions
    claimed: int  # by a value such as `order = 4`; 0 if there is none
    labels: Sequence[str]  # names and prose that may state its order
    has_twin: bool = False  # a second matrix, as Rosenbrock's and Shu and Osher's forms have
    is_alone: bool = True  # the only matrix of its group
    is_written_out: bool = False  # as stages, so that nothing can scale it elsewhere

    @classmethod
    def of_table(
        cls, around: list[str], claimed: int, labels: list[str], has_twin: bool, is_alone: bool
    ) -> Context:
        text = spaced(*around)
        is_classical = not (has_twin or _OTHER_FAMILIES.search(text) or _OTHER_FORMS.search(text))
        speaks_of_one = _RUNGE_KUTTA.search(text) is not None
        return cls(speaks_of_one, is_classical, claimed, labels, has_twin, is_alone)

    @classmethod
    def of_step(cls, around: Sequence[str], labels: Sequence[str]) -> Context:
        """Read the words around written-out stages, which in any form are a Runge-Kutta step."""
        is_classical = not _OTHER_FAMILIES.search(spaced(*around))
        return cls(True, is_classical, 0, labels, is_written_out=True)

    @property
    def stated(self) -> int:
        """The order claimed, or else the lowest spoken of: a pair is held to its lower one."""
        return self.claimed or min((p for each in self.labels for p in _orders(each)), default=0)


def _orders(label: str) -> Iterator[int]:
    if " " in label:
        sentences = _END_OF_SENTENCE.split(label)
        orders = [(p, sentence) for sentence in sentences for p in _in_prose(sentence)]
        # A doubtful order may lower what is stated, but never stands alone.
        if not all(_OF_SOMETHING_ELSE.search(sentence) for _, sentence in orders):
            yield from (p for p, _ in orders)
    elif not _OF_SOMETHING_ELSE.search(name := spaced(label)):
        yield from _in_prose(name)
        for first, second in _IN_NAME.findall(name):
            if second or int(first) <= _MOST_ORDER_IN_A_NAME:
                yield min(int(first), int(second or first))


def _in_prose(text: str) -> Iterator[int]:
    for match in _IN_PROSE.finditer(text):
        for word in filter(None, match.groups()):
            yield int(word) if word.isdigit() else _ORDINALS.index(word.lower()) + 1
