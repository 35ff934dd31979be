"""The manufactured solution's functions as source code, for a program to build in."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ...checks import InputError
from ...formulas.expressions import NUMBER, Expr, number, ordered, substituted
from .domain import TIME
from .problem import PdeProblem

_LONGEST_INLINE = 45  # characters; two such parts and their brackets fit Fortran's line of 132
_PLAIN = ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "log", "sqrt")
_INVERSE = ("asin", "acos", "atan", "asinh", "acosh", "atanh")
_OPERATORS = {op: f"({{0}} {op} {{1}})" for op in "+-*/"} | {"neg": "(-{0})"}
_SHARED = _OPERATORS | {name: f"{name}({{0}})" for name in (*_PLAIN, *_INVERSE)}
_AXIS_NAMES = ("theta", "phi", "rho", "xi", "eta", *"pqrstuvxyz")


def _same(*names: str, prefix: str = "") -> dict[str, str]:
    return {name: f"{prefix}{name}({{0}})" for name in names}


class Language(NamedTuple):
    operations: Mapping[str, str]
    number: Callable[[complex], str]
    function: Callable[[str, Sequence[str], Mapping[str, str], str], str]
    whole: str  # the file, around {comment} and {functions}


def _in_c(name: str, args: Sequence[str], lines: Mapping[str, str], value: str) -> str:
    unused = "".join(f"(void){arg}; " for arg in args).rstrip()
    body = "".join(f"    const double {left} = {right};\n" for left, right in lines.items())
    head = f"static inline double {name}({', '.join(f'double {arg}' for arg in args)})"
    return f"{head}\n{{\n    {unused}\n{body}    return {value};\n}}\n"


def _in_fortran(name: str, args: Sequence[str], lines: Mapping[str, str], value: str) -> str:
    body = [f"real(kind(1d0)), intent(in) :: {', '.join(args)}"]
    body += [f"real(kind(1d0)) :: f{f', w({len(lines)})' if lines else ''}"]
    body += [f"{left} = {right}" for left, right in {**lines, "f": value}.items()]
    text = re.sub(r"\bw(\d+)", r"w(\1)", "".join(f"    {line}\n" for line in body))
    return f"  elemental function {name}({', '.join(args)}) result(f)\n{text}  end function\n"


def _in_python(name: str, args: Sequence[str], lines: Mapping[str, str], value: str) -> str:
    body = "".join(f"    {left} = {right}\n" for left, right in lines.items())
    shape = f"np.zeros(np.broadcast({', '.join(args)}).shape)"
    return f"\ndef {name}({', '.join(args)}):\n{body}    return {value} + {shape}\n"


def _in_julia(name: str, args: Sequence[str], lines: Mapping[str, str], value: str) -> str:
    body = "".join(f"    {left} = {right}\n" for left, right in lines.items())
    return f"function {name}({', '.join(args)})\n{body}    return {value}\nend\n"


def _real(value: complex) -> str:
    if value.imag:
        raise InputError("complex solutions are printed for python and julia only")
    return repr(value.real)


LANGUAGES = {
    "c": Language(
        _SHARED
        | _same("expm1", "log1p", "cbrt", "erf", "erfc", "floor")
        | {"^": "pow({0}, {1})", "abs": "fabs({0})", "sign": "(double)(({0} > 0) - ({0} < 0))"}
        | {"min": "fmin({0}, {1})", "max": "fmax({0}, {1})", "atan2": "atan2({0}, {1})"}
        | {"masked": "({0} != 0 ? {1} : 0.0)"},
        _real,
        _in_c,
        "/* {comment} */\n#include <math.h>\n\n{functions}",
    ),
    "fortran": Language(
        _SHARED
        | _same("abs", "erf", "erfc")
        | {"^": "({0} ** {1})", "sign": "merge(sign(1d0, {0}), 0d0, {0} /= 0)"}
        | {"expm1": "(exp({0}) - 1)", "log1p": "log(1 + {0})", "floor": "dble(floor({0}))"}
        | {"cbrt": "sign(abs({0}) ** (1d0 / 3), {0})", "atan2": "atan2({0}, {1})"}
        | {"min": "min({0}, {1})", "max": "max({0}, {1})", "masked": "merge({1}, 0d0, {0} /= 0)"},
        lambda value: _real(value).replace("e", "d") + "d0" * ("e" not in _real(value)),
        _in_fortran,
        "! {comment}\nmodule mms\n  implicit none\ncontains\n\n{functions}\nend module mms\n",
    ),
    "python": Language(
        _OPERATORS
        | _same(
            *_PLAIN, "abs", "sign", "floor", "cbrt", "expm1", "log1p", "conjugate", prefix="np."
        )
        | {name: f"np.arc{name[1:]}({{0}})" for name in _INVERSE}
        | {name: f"np.vectorize(math.{name})({{0}})" for name in ("erf", "erfc")}
        | {"^": "({0} ** {1})", "re": "np.real({0})", "im": "np.imag({0})"}
        | {"min": "np.minimum({0}, {1})", "max": "np.maximum({0}, {1})"}
        | {"atan2": "np.arctan2({0}, {1})", "masked": "np.where({0} != 0, {1}, 0.0)"},
        lambda value: repr(value if value.imag else value.real),
        _in_python,
        "# {comment}\nimport math\n\nimport numpy as np\n\n{functions}",
    ),
    "julia": Language(
        _SHARED
        | _same("abs", "sign", "floor", "cbrt", "expm1", "log1p")
        | {"^": "({0} ^ {1})", "re": "real({0})", "im": "imag({0})", "conjugate": "conj({0})"}
        | {"min": "min({0}, {1})", "max": "max({0}, {1})", "atan2": "atan({0}, {1})"}
        | {"masked": "({0} != 0 ? {1} : 0.0)"},
        lambda value: f"complex({value.real!r}, {value.imag!r})" if value.imag else _real(value),
        _in_julia,
        "# {comment}\n\n{functions}",
    ),
}


def source_code(problem: PdeProblem, language_name: str) -> str:
    spec, language = problem.spec, LANGUAGES[language_name]
    # A user's names reach the code only if they are safe in every language.
    variables = {
        x: x.value if x.value in _AXIS_NAMES else f"x{k}" for k, x in enumerate(spec.variables, 1)
    }
    names = spec.names
    if len({name.lower() for name in names if re.fullmatch(r"\w{1,30}", name, re.A)}) < len(names):
        names = [str(k) for k in range(1, len(names) + 1)]
    axes, gradients = list(variables.values())[: len(spec.axes)], iter(problem.gradients)
    functions = []
    for k, field in enumerate(names):
        wanted = {"source": problem.sources[k]} if k < len(spec.driven) else {}
        wanted |= {"boundary": problem.values[k]}
        wanted |= {f"gradient_{axis}": next(gradients) for axis in axes}
        wanted |= (
            {} if spec.is_steady else {"initial": substituted(problem.values[k], TIME, number(0))}
        )
        for role, root in wanted.items():
            args = axes if role == "initial" else list(variables.values())
            name = f"mms_{role}" + f"_{field}" * (len(names) > 1)
            functions.append(language.function(name, args, *_lines(root, variables, language)))
    equation = "0" if spec.is_steady else "du/dt"
    comment = f"From physverify source: mms_boundary solves {equation} = equation + mms_source."
    return language.whole.format(comment=comment, functions="\n".join(functions))


def _lines(
    root: Expr, variables: Mapping[Expr, str], language: Language
) -> tuple[dict[str, str], str]:
    """Assignments for the parts that are long or used twice, and the value."""
    parts = ordered([root])
    uses = Counter(arg for part in parts for arg in part.args)
    texts, lines = dict(variables), {}  # type: dict[Expr, str], dict[str, str]
    for part in parts:
        if part.op == NUMBER:
            text = language.number(complex(part.value))
            texts[part] = f"({text})" if text[0] == "-" else text
        elif part.args:
            if part.op not in language.operations:
                raise InputError(
                    f"{part.op} cannot be printed in this language; write it another way"
                )
            args = [texts[arg] for arg in part.args]
            exponent = part.args[-1].value if part.op == "^" and part.args[-1].op == NUMBER else 0.5
            if exponent in range(2, 100):  # a negative base needs a whole exponent
                args[1] = str(int(exponent))
            texts[part] = text = language.operations[part.op].format(*args)
            if part is not root and (uses[part] > 1 or len(text) > _LONGEST_INLINE):
                texts[part] = f"w{len(lines) + 1}"
                lines[texts[part]] = text
    return lines, texts[root]
