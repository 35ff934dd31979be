"""JavaScript and TypeScript files, as the project's TypeScript compiler reads them.

Only its command is used, which every version has. It strips the types and the comments, and starts
each top-level statement in the first column.
"""

import json
import os
import re
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ...checks import InputError
from ...core import clock
from . import javascript_grammar, tools
from .terms import UNREADABLE, Abstain, Term

_INSTALL = (
    "Install it in the project, with `npm install --save-dev typescript`, or put tsc on PATH."
)
_OPTIONS = {
    **dict.fromkeys(("allowJs", "checkJs", "declaration", "removeComments", "skipLibCheck"), True),
    "noResolve": True,
    "strict": False,
    "types": [],
    "lib": ["es2022"],
    "newLine": "lf",
    "target": "es2022",
    "module": "preserve",
    "outDir": "out",
}
_PARAMETERS = r"\((?P<parameters>[\w$,\s]*)\)"
_BODY = r"\{\s*return (?P<body>[^;{}]+);\s*\};?"
_EXPORT, _DECLARED = "(?:(?P<export>export )|export default )?", "(?:const|let|var) NAME"
_FORMS = (
    rf"function NAME{_PARAMETERS} {_BODY}",
    rf"{_DECLARED} = function ?[\w$]*{_PARAMETERS} {_BODY}",
    rf"{_DECLARED} = {_PARAMETERS} => {_BODY}",
    rf"{_DECLARED} = {_PARAMETERS} =>\s(?P<body>[^;{{}}]+);",
    rf"{_DECLARED} = (?P<parameters>[\w$]+) =>\s(?P<body>[^;{{}}]+);",
)


class CompilerOutput(NamedTuple):
    code: str
    declarations: str
    errors: list[tuple[int, int, str]]  # the line, the number and the words of each


def function(file: str, name: str) -> tuple[list[str], Term, bool]:
    """Its parameters, what it returns, and whether it is exported."""
    source = Path(file).read_bytes()
    output, word = compiled(file, source), re.escape(name) + r"(?![\w$])"
    binds = rf"(?:\b(?:function\*?|const|let|var|class) {word}|(?<![\w$.]){word} ?=(?![=>]))"
    if not re.search(rf"(?<![\w$]){word}", output.code):
        raise InputError(f"it defines no function {name}")
    statements = re.split(r"\n(?=[^\s}])", output.code.strip())
    top = rf"(export )?(default )?(async )?{binds}"
    own = [each for each in statements if re.match(top, each)]
    is_assigned = re.search(
        rf"(?<!const )(?<!let )(?<!var )(?<![\w$.]){word} ?=(?![=>])", output.code
    )
    forms = (_EXPORT + form.replace("NAME", word) for form in _FORMS)
    matches = (re.fullmatch(form, own[0]) for form in forms) if len(own) == 1 else ()
    if is_assigned or not (match := next(filter(None, matches), None)):
        raise Abstain(f"{name} is not one plain function that only returns an expression")
    lines = _lines_of(source.decode(errors="replace"), word)
    # Their arithmetic is not that of doubles, and the emitted code does not show them.
    if re.search(r"(?i)\bbigint\b", source.decode(errors="replace") + output.declarations):
        raise Abstain("the file uses bigint, which is not modelled")
    for line, number, words in output.errors:
        if line in lines:
            raise Abstain(f"line {line} has the error TS{number}: {words}")
    is_exported = match["export"] or re.search(rf"(?m)^export {{.*[ ,]{word}(,| }})", output.code)
    parameters = re.findall(r"[\w$]+", match["parameters"])
    return parameters, javascript_grammar.parse(match["body"]), bool(is_exported)


def _lines_of(source: str, word: str) -> range:
    """From a function's name to the next line that starts in the first column."""
    match = re.search(rf"(?:function|const|let|var)\s+{word}.*(?:\n[ \t)].*)*", source)
    first = source.count("\n", 0, match.start()) + 1 if match else 0
    return range(first, first + match[0].count("\n") + 1) if match else range(0)


@cache
def compiled(file: str, source: bytes) -> CompilerOutput:
    folders = Path(file).resolve().parents
    local = (folder / "node_modules" / ".bin" / "tsc" for folder in folders)
    compiler = tools.program(str(next(filter(os.path.exists, local), "tsc")), "", _INSTALL)
    with tempfile.TemporaryDirectory(prefix="physverify-") as scratch:
        suffix = Path(file).suffix
        Path(scratch, f"source{suffix}").write_bytes(source)
        configuration = {"compilerOptions": _OPTIONS, "files": [f"source{suffix}"]}
        Path(scratch, "tsconfig.json").write_text(json.dumps(configuration), "ascii")
        done = tools.call([compiler, "-p", ".", "--pretty", "false"], scratch, 0.8 * clock.left())
        found = re.findall(r"(?m)^source\.\w+\((\d+),\d+\): error TS(\d+): (.*)", done.out)
        errors = [(int(line), int(number), words) for line, number, words in found]
        texts = {
            ".d." in path.name: path.read_text("utf-8", "replace")
            for path in Path(scratch).glob("out/source.*")
        }
    for line, number, words in errors:
        if number < 1200:  # the errors of syntax
            raise Abstain(f"the compiler cannot read line {line}: {words}", reason=UNREADABLE)
    if done.code is None:
        raise Abstain("the TypeScript compiler ran out of time", reason="out-of-time")
    if len(texts) < 2:
        raise Abstain(f"the TypeScript compiler failed: {done.printed[:300]}", _INSTALL, "no-tool")
    return CompilerOutput(texts[False], texts[True], errors)
