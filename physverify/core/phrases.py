"""Small pieces of messages: lists, near misses and numbers."""

import reprlib
from collections.abc import Iterable
from itertools import islice

PRINTED = "the command's output"  # stands in place of a file's name

_MOST_COMPARED = 20_000  # names, each cut to the length below: likeness is costly to work out
_COMPARED_LENGTH = 60


def listed(items: Iterable[object], most: int = 12) -> str:
    words = [str(item)[:80] for item in items]
    more = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def line_of(file: str, number: int) -> str:
    """Name a line of a file as editors do, and one of what a command printed in words."""
    return f"line {number} of {file}" if file == PRINTED else f"{file}:{number}"


def distinct(names: Iterable[str]) -> list[str]:
    """Make names unique by putting a count after each repeat, as in "mass (2)"."""
    seen: dict[str, int] = {}
    for plain in names:
        name = plain
        while name in seen:
            seen[plain] += 1
            name = f"{plain} ({seen[plain]})"
        seen[name] = 1
    return list(seen)


def shown(value: object) -> str:
    """Show a user's value briefly, however large it is."""
    brief = reprlib.Repr()
    brief.maxstring, brief.maxlevel, brief.maxother = 70, 2, 70
    return brief.repr(value)


def digits(value: float) -> str:
    """Write a number with every digit that tells it from its neighbours."""
    return repr(float(value)).removesuffix(".0")


def by_likeness(word: str, names: Iterable[str]) -> list[tuple[float, str]]:
    """Rank names by their likeness to `word`, the highest first. "T (K)" is most like "T"."""
    from difflib import SequenceMatcher

    def plain(text: str) -> str:
        return "".join(filter(str.isalnum, text[:_COMPARED_LENGTH].casefold()))

    matcher = SequenceMatcher(b=(wanted := plain(word)))
    ranked = []
    for name in names:
        matcher.set_seq1(other := plain(name))
        shorter, longer = sorted((wanted, other), key=len)
        extends = len(shorter) > 2 and longer.startswith(shorter)  # "speed", "speed_m_per_s"
        likeness = max(matcher.ratio(), 0.75 if extends else 0)
        ranked.append((1.1 if name.startswith((f"{word} (", f"{word} [")) else likeness, name))
    return sorted(ranked, key=lambda pair: (-pair[0], pair[1]))


def nearest(word: str, names: Iterable[str]) -> str | None:
    ranked = by_likeness(word, islice(names, _MOST_COMPARED))
    return ranked[0][1] if ranked and ranked[0][0] >= 0.65 else None


def did_you_mean(word: str, names: Iterable[str]) -> str:
    name = nearest(word, names)
    return f" (did you mean {name}?)" if name else ""


def with_cause(message: str, cause: str | None) -> str:
    return f"{message}: {cause}" if cause else message


def on_first_line(message: str, words: str) -> str:
    headline, newline, rest = message.partition("\n")
    return f"{headline}{words}{newline}{rest}"


def labelled(label: str, message: str) -> str:
    return f"{label}: {message}" if label else message
