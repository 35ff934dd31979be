"""A counterexample as a test to review and keep: for pytest, or in TypeScript."""

import json
import os
from collections.abc import Iterator, Sequence

from ...checks import BadField, Result
from . import spelling, terms
from .evaluation import ZERO_DIVISION, NotFinite, Point, outcome
from .problems import BASELINE, EQUIVALENCE, RESULT, TRANSFORMED, ExpressionProblem, Question, Side
from .spelling import CALL
from .terms import COMPARISONS, LITERALS, LOGIC, PYTHON, Term

_HEADER = "Counterexamples that physverify found. Review this test before you keep it."
_HELPERS = {
    "loose": "const loose = (value: unknown): any => value;",
    "nonZero": (
        "function nonZero(divisor: any): any {\n"
        '  if (Number(divisor) === 0) throw new RangeError("division by zero");\n'
        "  return divisor;\n}"
    ),
}
_OUTCOME = """function outcome(run: () => unknown): unknown {
  try {
    return run();
  } catch (error) {
    if (error instanceof RangeError) return error.message;
    throw error;
  }
}

function expect(where: string, got: unknown, wanted: unknown): void {
  if (got !== wanted) throw new Error(`at ${where}: got ${got}, and not ${wanted}`);
}"""
_PYTHON_OUTCOME = '''def outcome(run):
    """True is not 1, and a division by zero is an outcome like any other."""
    try:
        value = run()
    except ZeroDivisionError:
        return "division by zero"
    return str(value) if isinstance(value, bool) else value'''

Case = tuple[Question, Point]


def write_for(problem: ExpressionProblem, results: Sequence[Result]) -> None:
    """Only a new file is written: one that is there may be the user's."""
    file, suffix = problem.test_file, ".py" if problem.language == PYTHON else ".ts"
    if not file.endswith(suffix):
        raise BadField(f"for {problem.language} it must end in {suffix}", "regression_test")
    pairs = [(q, r) for q, r in zip(problem.questions, results, strict=True) if r.status == "FAIL"]
    if not pairs:
        return
    path, first = os.path.join(problem.test_folder, file), pairs[0][1]
    cases = [(question, result.evidence["counterexample"]) for question, result in pairs]
    text = (_python if problem.language == PYTHON else _typescript)(problem, cases, path)
    try:
        os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
        with open(path, "x", encoding="utf-8") as stream:
            stream.write(text)
        first.message += f"\nwrote {file}, a test that fails on this"
    except FileExistsError:
        first.message += f"\n{file} is there already, and was left alone"
    except OSError as why:
        first.message += f"\n{file} cannot be written: {why.strerror}"


def _checks(
    problem: ExpressionProblem, question: Question, point: Point
) -> tuple[Term, Term | object]:
    """What to work out, in calls of the sides; and the term or the value that it should equal."""

    def called(key: str, transform: dict[str, Term]) -> Term:
        given = {name: terms.literal(value) for name, value in point.items()}
        names = problem.sides[key].arguments if problem.sides[key].file else point
        arguments = (terms.substituted(transform.get(n, terms.name(n)), given) for n in names)
        return Term(CALL, tuple(arguments), key)

    meanings = {name: terms.literal(value) for name, value in point.items()}
    meanings |= {problem.name(key).value: called(key, {}) for key in problem.sides}
    meanings[problem.name(RESULT).value] = called(problem.subject, {})
    meanings[problem.name(TRANSFORMED).value] = called(problem.subject, dict(question.transform))
    if question.kind == EQUIVALENCE:  # by its value, as the baseline may be gone by then
        wanted = outcome(problem.sides[BASELINE].term, point, problem.language)
        return called(problem.subject, {}), wanted
    right = True if question.right is None else terms.substituted(question.right, meanings)
    return terms.substituted(question.left, meanings), right


def _used(problem: ExpressionProblem, cases: Sequence[Case]) -> dict[str, Side]:
    checks = (each for case in cases for each in _checks(problem, *case) if isinstance(each, Term))
    called = {part.value for term in checks for part in terms.parts(term) if part.op == CALL}
    return {key: side for key, side in problem.sides.items() if key in called}


def _importable(file: str) -> tuple[str, str]:
    """The folder to import it from, and its name there."""
    folder, module = os.path.split(os.path.abspath(file).removesuffix(".py"))
    while os.path.isfile(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        module = f"{package}.{module}".removesuffix(".__init__")
    return folder, module


def _relative(file: str, path: str) -> str:
    return os.path.relpath(file, os.path.dirname(path) or os.curdir).replace(os.sep, "/")


def _python(problem: ExpressionProblem, cases: Sequence[Case], path: str) -> str:
    sides = _used(problem, cases)
    blocks = [f'"""{_HEADER}"""']
    if any(side.file for side in sides.values()):
        blocks[0] += (
            "\n\nimport sys\nfrom importlib import import_module\nfrom pathlib import Path\n"
        )
    for key, side in sides.items():
        if side.file:
            folder, module = _importable(side.file)
            search = f"str(Path(__file__).parent / {_relative(folder, path)!r})"
            blocks[0] += f"\nsys.path.insert(0, {search})"
            blocks[0] += f"\n{key} = import_module({module!r}).{side.function}"
        else:
            body = spelling.text(side.term, PYTHON)
            blocks.append(f"def {key}({', '.join(problem.domain.axes)}):\n    return {body}")
    blocks.append(_PYTHON_OUTCOME)
    for number, (question, point) in enumerate(cases, 1):
        left, right = (_python_side(each) for each in _checks(problem, question, point))
        where = spelling.point_text(point, PYTHON)
        blocks.append(
            f"def test_{question.kind}_{number}():\n    # {where}\n    assert {left} == {right}"
        )
    return "\n\n\n".join(blocks) + "\n"


def _python_side(side: object) -> str:
    if isinstance(side, Term):
        return f"outcome(lambda: {spelling.text(side, PYTHON)})"
    if side is ZERO_DIVISION:
        return '"division by zero"'
    return f'"{side}"' if isinstance(side, bool) else repr(side)


def _typescript(problem: ExpressionProblem, cases: Sequence[Case], path: str) -> str:
    language = problem.language

    def code(term: Term) -> str:
        return spelling.text(_typed(term), language)

    blocks, body = [f"// {_HEADER}"], []
    for key, side in _used(problem, cases).items():
        if side.file and side.is_exported and not _divides_by_zero(problem, cases):
            module = json.dumps(
                "./" + _relative(side.file, path).removesuffix("ts").removesuffix("js") + "js"
            )
            body.append(f"import {{ {side.function} as {key}Source }} from {module};")
            body[-1] += f"\nconst {key}: (...values: any[]) => any = {key}Source;"
            continue
        names = side.arguments if side.file else problem.domain.axes
        copy = f"// A copy of {side.function}, in which a zero divisor throws.\n" * bool(side.file)
        parameters = ", ".join(f"{name}: any" for name in names)
        body.append(f"{copy}const {key} = ({parameters}): any => {code(side.term)};")
    body.append(_OUTCOME)
    for question, point in cases:
        sides = (
            f"outcome(() => {code(each)})"
            if isinstance(each, Term)
            else '"division by zero"'
            if each is ZERO_DIVISION
            else spelling.value_text(each, language)
            for each in _checks(problem, question, point)
        )
        body.append(
            f"expect({json.dumps(spelling.point_text(point, language))}, {', '.join(sides)});"
        )
    blocks += [text for name, text in _HELPERS.items() if f"{name}(" in "".join(body)]
    return "\n\n".join([*blocks, *body, "export {};"]) + "\n"


def _divides_by_zero(problem: ExpressionProblem, cases: Sequence[Case]) -> bool:
    """JavaScript itself goes on with NaN or infinity, which may not show in the result."""

    def outcomes() -> Iterator[object]:
        for question, point in cases:
            claim = problem.claim(question)
            for term in filter(None, (claim.left, claim.right)):
                yield outcome(term, point, problem.language)

    try:
        return ZERO_DIVISION in outcomes()
    except NotFinite:
        return True


def _typed(term: Term) -> Term:
    """As tsc accepts it: it refuses arithmetic on booleans, and tests whose answer it can tell."""

    def is_plain(part: Term) -> bool:
        if part.op in ("name", CALL):
            return True
        is_boolean = terms.is_boolean(part)
        if term.op in (*LOGIC, "not"):
            return part.op in COMPARISONS
        # A number or a boolean is only refused beside one of a known type.
        if term.op in ("==", "!="):
            return any(each.op in ("name", CALL) for each in term.args) or not (
                is_boolean or part.op in LOGIC or all(_is_literal(each) for each in term.args)
            )
        return not is_boolean and part.op not in LOGIC

    if term.op == CALL:
        return term._replace(args=tuple(map(_typed, term.args)))
    args = [
        _typed(part) if is_plain(part) else Term(CALL, (_typed(part),), "loose")
        for part in term.args
    ]
    if term.op in ("/", "%") and not (args[1].op in LITERALS and args[1].value):
        args[1] = Term(CALL, (args[1],), "nonZero")
    return term._replace(args=tuple(args))


def _is_literal(term: Term) -> bool:
    return term.op in LITERALS or (term.op == "neg" and term.args[0].op in LITERALS)
