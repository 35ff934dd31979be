"""An entry's expressions, as claims that can be tried or proved."""

import os
import re
from collections.abc import Mapping
from functools import reduce
from typing import Any, NamedTuple

from ...checks import BadField, InputError
from ...core.phrases import did_you_mean
from . import domains, javascript_grammar, python_grammar, terms
from .evaluation import Proposition
from .terms import JAVASCRIPT, PYTHON, TYPESCRIPT, Abstain, Term

MAX_CHARACTERS, MAX_SOURCE_BYTES = 20_000, 2**22
SIDES = BASELINE, CANDIDATE = "baseline", "candidate"
RESULT, TRANSFORMED = "result", "transformed"
EQUIVALENCE, PROPERTY, RELATION = "equivalence", "property", "relation"

_FUNCTION = re.compile(r"([^\s:?][^:?]*\.(py|[cm]?[jt]s)):([\w$]+)")


class Side(NamedTuple):
    term: Term
    origin: str  # its text, or where its function is
    file: str = ""  # if it is a function's
    function: str = ""
    arguments: tuple[str, ...] = ()  # the variables that it is called with
    is_exported: bool = True


class Question(NamedTuple):
    """A claim as it was written, in which the sides, `result` and `transformed` are names."""

    kind: str
    label: str
    path: tuple[str | int, ...]
    left: Term
    right: Term | None = None
    transform: Mapping[str, Term] = {}


class ExpressionProblem:
    def __init__(self, fields: Mapping[str, Any], folders: Mapping[str, str]) -> None:
        """`folders` has, for each side, where its file is looked for."""
        self.language = language = language_of(fields)
        self.domain = domains.read(fields.get("variables", {}), language)
        self.test_file, self.test_folder = fields.get("regression_test", ""), folders["test"]
        self.sides: dict[str, Side] = {}
        for key in (key for key in SIDES if key in fields):
            self.sides[key] = self._side(key, fields[key], folders[key])
        self.subject = CANDIDATE if CANDIDATE in fields else BASELINE
        assumed = [self._parsed(text, "assumptions") for _, _, text in _each(fields, "assumptions")]
        self.assumption = (
            reduce(lambda a, b: terms.apply("and", a, b), assumed) if assumed else None
        )
        self.questions = []
        if len(self.sides) == 2:
            left, right = map(self.name, SIDES)
            self.questions.append(Question(EQUIVALENCE, "", (CANDIDATE,), left, right))
        for path, label, text in _each(fields, "properties"):
            term = self._parsed(text, f"property {label}", *self.sides, RESULT)
            self.questions.append(Question(PROPERTY, label, path, term))
        for label, given in fields.get("relations", {}).items():
            self.questions.append(self._relation(label, given))

    def claim(self, question: Question, subject: Term | None = None) -> Proposition:
        """With `subject` in place of the side that is being judged."""
        meanings = {self.name(key).value: side.term for key, side in self.sides.items()}
        subject = meanings[self.name(self.subject).value] = subject or self.sides[self.subject].term
        meanings[self.name(RESULT).value] = subject
        meanings[self.name(TRANSFORMED).value] = terms.substituted(subject, question.transform)
        left, right = (
            each and terms.within_limits(terms.substituted(each, meanings))
            for each in (question.left, question.right)
        )
        return Proposition(self.language, left or question.left, right, self.assumption)

    def is_circular(self, question: Question) -> bool:
        """Tell whether a claim only says that something equals itself."""
        if question.kind == EQUIVALENCE:
            return self.sides[BASELINE].origin == self.sides[CANDIDATE].origin
        term = terms.substituted(question.left, {self.name(RESULT).value: self.name(self.subject)})
        return term.op in ("==", "<=", ">=") and term.args[0] == term.args[1]

    def name(self, word: str) -> Term:
        """A variable may be called `result` too; in what the user writes, it then wins."""
        while word in self.domain.axes:
            word += "_"
        return terms.name(word)

    def _relation(self, label: str, given: Mapping[str, Any]) -> Question:
        what, path = f"relation {label}", ("relations", label)
        for name in (name for name in given["transform"] if name not in self.domain.axes):
            message = f"{name} is no variable{did_you_mean(name, self.domain.axes)}"
            raise BadField(message, *path, "transform")
        transform = {name: self._parsed(text, what) for name, text in given["transform"].items()}
        if all(term == terms.name(name) for name, term in transform.items()):
            raise BadField("it must change a variable", *path, "transform")
        if "expect" not in given:
            left, right = map(self.name, (RESULT, TRANSFORMED))
            return Question(RELATION, label, path, left, right, transform)
        expected = self._parsed(given["expect"], what, RESULT, TRANSFORMED)
        return Question(RELATION, label, path, expected, None, transform)

    def _parsed(self, given: Any, what: str, *other_names: str) -> Term:
        is_python = self.language == PYTHON
        text = str(given).lower() if isinstance(given, bool) and not is_python else str(given)
        try:
            if len(text) > MAX_CHARACTERS:
                raise Abstain(f"an expression may have {MAX_CHARACTERS:,} characters")
            term = python_grammar.parse(text) if is_python else javascript_grammar.parse(text)
            _require_names(term, [*self.domain.axes, *other_names])
            if not is_python and what not in SIDES and any(map(_is_chained, terms.parts(term))):
                raise Abstain("comparisons do not chain in JavaScript", "Join them with &&.")
        except Abstain as problem:
            raise Abstain(f"in {what}, {problem}", problem.advice, problem.reason) from None
        return term

    def _side(self, key: str, given: Any, folder: str) -> Side:
        if not (match := _FUNCTION.fullmatch(str(given).strip())):
            return Side(self._parsed(given, key), "".join(str(given).split()))
        file, function = os.path.join(folder, match[1]), match[3]
        if (match[2] == "py") != (self.language == PYTHON):
            raise BadField(f"{match[1]} is not {self.language}; both sides need one language", key)
        try:
            parameters, term, is_exported = _function(file, function)
            _require_names(term, parameters)
        except InputError as problem:
            raise BadField(f"{match[1]}: {problem}", key) from None
        except Abstain as problem:
            raise Abstain(f"in {match[0]}, {problem}", problem.advice, problem.reason) from None
        arguments = self._arguments(match[0], parameters)
        term = terms.substituted(
            term, dict(zip(parameters, map(terms.name, arguments), strict=True))
        )
        return Side(
            term, f"{os.path.realpath(file)}:{function}", file, function, arguments, is_exported
        )

    def _arguments(self, function: str, parameters: list[str]) -> tuple[str, ...]:
        """By name, or in order if it has none of the names."""
        variables, before = list(self.domain.axes), self.sides.get(BASELINE)
        # The callers of a function that was rewritten still pass their values in the old order.
        is_rewritten = before is not None and function.endswith(f":{before.function}")
        if before is not None and is_rewritten and len(before.arguments) == len(parameters):
            return before.arguments
        if set(parameters) <= set(variables):
            return tuple(parameters)
        if len(parameters) == len(variables) and set(parameters).isdisjoint(variables):
            return tuple(variables)
        missing = next(name for name in parameters if name not in variables)
        raise Abstain(f"{function} takes {missing}, which is not among the variables")


def language_of(fields: Mapping[str, Any]) -> str:
    """As given, or else that of a side's file."""
    files = (_FUNCTION.fullmatch(str(fields.get(key)).strip()) for key in SIDES)
    suffix = next((match[2] for match in files if match), "py")
    usual = {"py": PYTHON, "js": JAVASCRIPT, "ts": TYPESCRIPT}[suffix[-2:]]
    return str(fields.get("language", usual)).lower()


def _function(file: str, function: str) -> tuple[list[str], Term, bool]:
    if not os.path.isfile(file):
        raise InputError("there is no such file; a path is from the spec's folder")
    if os.path.getsize(file) > MAX_SOURCE_BYTES:
        raise Abstain(f"the file is over {MAX_SOURCE_BYTES // 2**20} MiB")
    if not file.endswith(".py"):
        from . import typescript

        return typescript.function(file, function)
    with open(file, "rb") as stream:
        return *python_grammar.function(stream.read(), function), True


def _is_chained(term: Term) -> bool:
    orders = terms.COMPARISONS[:4]
    return term.op in orders and term.args[0].op in orders


def _require_names(term: Term, known: list[str]) -> None:
    for name in (name for name in terms.names(term) if name not in known):
        raise Abstain(f"{name} is not declared{did_you_mean(name, known)}")


def _each(fields: Mapping[str, Any], key: str) -> list[tuple[tuple[str | int, ...], str, Any]]:
    """The place, the label and the text of one expression, a list of them, or a mapping."""
    given = fields.get(key, [])
    if isinstance(given, Mapping):
        return [((key, label), label, text) for label, text in given.items()]
    if not isinstance(given, list | tuple):
        return [((key,), str(given), given)]
    return [((key, index), str(text), text) for index, text in enumerate(given)]
