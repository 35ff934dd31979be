"""Make C and Fortran readable to a grammar, with every byte left at its offset.

The grammars know no macros and no fixed form, so what they would trip over becomes blanks.
"""

import re
from collections.abc import Iterator

_FIXED_WIDTH, _FREE_WIDTH, _FIXED_MARGIN = 72, 132, b"     &"
_DIRECTIVE = rb"^[ \t]*#(?:\\\r?\n|/\*(?s:.*?)\*/|\"(?:[^\"\\\n]|\\.)*\"|//.*|.)*"
_C_ASIDE = re.compile(
    rb"(?P<directive>%s)|//.*|/\*(?s:.*?)\*/|\"(?:[^\"\\\n]|\\(?s:.))*\"|'(?:[^'\\\n]|\\.)'"
    % _DIRECTIVE,
    re.MULTILINE,
)
_FORTRAN_DIRECTIVE = re.compile(rb"^(?! {5}#)(?P<directive>[ \t]*#(?:\\\r?\n|.)*)", re.MULTILINE)
_LAMBDA_MACRO = re.compile(rb"\b[A-Z]+(_[A-Z]+)*_LAMBDA\b")
_DECORATION = re.compile(
    rb"\b([A-Z]+_(\w+_)?(INLINE|FUNCTION|HOST_DEVICE|DEVICE|RESTRICT|API|EXPORT)|RESTRICT|INLINE"
    rb"|_{0,2}restrict_{0,2}|__(host|device|global|forceinline)__)\b(?!\s*[(=;,)])"
)
_FORTRAN_CODE = re.compile(rb"""(?:[^!'"]|'[^']*(?:'|$)|"[^"]*(?:"|$))*""")
_SEQUENCE_NUMBER = re.compile(rb"[A-Za-z0-9 ]{0,7}\d\s*")


def plain(text: bytes) -> bytes:
    """Replace what is not ASCII, which may be in any encoding."""
    return re.sub(rb"[\x80-\xff]", b"_", re.sub(rb"\A\xef\xbb\xbf", b"   ", text))


def directives(text: bytes, *, is_fortran: bool) -> list[tuple[int, int]]:
    """List the spans of the preprocessor's lines."""
    found = (_FORTRAN_DIRECTIVE if is_fortran else _C_ASIDE).finditer(text)
    return [each.span() for each in found if each["directive"]]


def later_branches(text: bytes, spans: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Yield what lies between each #else or #elif and its #endif, or after an #if 0."""
    hidden_from: list[int | None] = []
    for start, end in spans:
        word = text[start:end].strip()[1:].strip()
        if word.startswith(b"if"):
            hidden_from.append(end if re.match(rb"if\s+0\b", word) else None)
        elif word.startswith((b"el", b"endif")) and hidden_from:
            if (since := hidden_from.pop()) is not None:
                yield since, start
            if word.startswith(b"el"):
                hidden_from.append(end)


def blanked(text: bytes, spans: list[tuple[int, int]]) -> bytes:
    result = bytearray(text)
    for start, end in spans:
        result[start:end] = re.sub(rb"[^\n]", b" ", text[start:end])
    return bytes(result)


def without_decorations(text: bytes) -> bytes:
    """Undo the macros that portability layers, such as Kokkos, put on functions and lambdas."""
    text = _LAMBDA_MACRO.sub(lambda macro: b"[=]".ljust(len(macro[0])), text)
    return _DECORATION.sub(lambda macro: b" " * len(macro[0]), text)


def fixed_as_free(text: bytes) -> bytes:
    """Blank the comments of fixed form, and join each continuation to the line before."""
    result, last_end = bytearray(), None
    for line in text.split(b"\n"):
        code = b"" if line[:1] in (b"c", b"C", b"*", b"d", b"D") else _without_number(line)
        mark = re.match(rb" {5}[^\s0]| {0,5}\t[1-9]", code)
        if mark or (code[5:6] == b"0" and b"\t" not in code[:5]):
            margin = mark.end() if mark else 6
            code = code[: margin - 1] + b" " + code[margin:]
        code = _FORTRAN_CODE.findall(code)[0]
        if re.match(rb"[ \d]{0,4}[A-Za-z]", code):  # which is no label, so this is no fixed form
            code = b")"
        if mark and last_end is not None:
            result[last_end:] = b" " * (len(result) - last_end)
        if code.strip():
            last_end = len(result) + len(code)
        result += code.ljust(len(line)) + b"\n"
    return bytes(result[:-1])


def _without_number(line: bytes) -> bytes:
    """Cut off a card's number. Any other long line is taken to be compiled with a wider limit."""
    is_numbered = _SEQUENCE_NUMBER.fullmatch(line[_FIXED_WIDTH:]) and len(line.rstrip()) >= 78
    return line[:_FIXED_WIDTH] if is_numbered else line


def fitted_fixed(text: bytes, start: int, end: int, new: bytes) -> bytes:
    """Replace a span in fixed form, on lines of its own so that nothing else changes its column."""
    room = _FIXED_WIDTH - len(_FIXED_MARGIN)
    cards = [_FIXED_MARGIN + new[at : at + room] for at in range(0, len(new), room)]
    column = end - text.rfind(b"\n", 0, end) - 1
    return _joined(text, [text[:start], *cards, _FIXED_MARGIN.ljust(column) + text[end:]])


def fitted_free(text: bytes, start: int, end: int, new: bytes) -> bytes:
    """Replace a span in free form, on lines of its own if the line could grow too long."""
    first, last = text.rfind(b"\n", 0, start) + 1, (text + b"\n").index(b"\n", end)
    lines = (text[first:start] + new + text[end:last]).split(b"\n")
    if max(map(len, lines)) <= _FREE_WIDTH or len(new) <= end - start:
        return text[:start] + new + text[end:]
    # No line may hold an ampersand alone.
    head, tail = text[first:start].strip(), text[end:last].strip()
    before = [text[:first] + head] if head in (b"", b"&") else [text[:start] + b"&", b"&"]
    after = [text[end:]] if tail[:1] in (b"", b"&", b"!") else [b"&", b"&" + text[end:]]
    return _joined(text, [*before[:-1], before[-1] + new + after[0], *after[1:]])


def _joined(like: bytes, pieces: list[bytes]) -> bytes:
    return (b"\r\n" if b"\r\n" in like else b"\n").join(pieces)
