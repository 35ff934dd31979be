"""Find the values that a study wants in what a program printed."""

import contextlib
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ..checks import InputError
from ..core.phrases import shown
from ..inputs.quantities import split_unit
from ..inputs.tables.table import Found, Table
from ..numerics.arrays import as_numbers
from .sources import ValueSource

_UNIT = re.compile(r" ?[(\[][^\d\])][^\])]*[\])]$")
_NUMBER = r"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:[eEdD][-+]?\d++)?|(?i:nan|inf(?:inity)?))"
_INDEX = r"[ \t]+\d+(?=[ \t]*(?:[=:]| is ))"  # as in "error 0 = 0.5"
_SEARCHED = 2**20  # characters, at the end of the output


def columns_of(source: ValueSource, wanted: Collection[str]) -> dict[str, Any]:
    """Read the columns of a table, JSON or `name = value` lines, or else of a log's own words."""
    contents = source.produce()
    in_words = _in_words(contents.text, wanted)
    if contents.data is None and not contents.tables() and not contents.assignments():
        if in_words or (in_words := _in_last_line(contents.text)):
            return in_words
        last = contents.text.strip().rpartition("\n")[2]
        raise InputError(
            f"we find no numbers to use in {contents.name}, which ends {shown(last)}; print a "
            "table, JSON, or lines such as error = 1e-3"
        )
    columns = source.columns(wanted)
    names = _as_wanted(list(columns), wanted)
    if isinstance(columns, Table):
        columns.without_gaps([name for name in columns if names[name] in wanted])
    found = {names[name]: split_unit(values).value for name, values in columns.items()}
    is_numeric = (as_numbers(found[name]) is not None for name in found if name in wanted)
    return found if any(is_numeric) or not in_words else in_words


def fields_apart(
    source: ValueSource, axes: Sequence[str], fields: Collection[str]
) -> dict[str, Any]:
    """Find fields that have points of their own: in JSON by name, or in a table for each."""
    contents = source.produce()
    if isinstance(data := contents.data, Mapping):
        own = [data[name] for name in fields if isinstance(data.get(name), Mapping)]
        if any(not each.keys().isdisjoint(axes) for each in own):
            return dict(data)
    if len(fields) < 2 or source.keys.keys() & {"table", "columns"}:
        return {}
    with contextlib.suppress(InputError):  # that they do not meet
        if source.meeting(contents, [*axes, *fields]):
            return {}
    latest: dict[str, tuple[Found, dict[str, str]]] = {}
    for table in contents.tables():
        names = _as_wanted(table.names, [*axes, *fields, "t"])
        if {*axes, *fields} <= set(names.values()):
            return {}
        if set(axes) <= set(names.values()):
            latest |= {name: (table, names) for name in fields if name in names.values()}
    if len({id(table) for table, _ in latest.values()}) < 2:
        return {}
    found = {}
    for name, (table, names) in latest.items():
        used = [header for header in names if names[header] in (*axes, name, "t")]
        columns = table.load().without_gaps(used)
        found[name] = {"values" if names[k] == name else names[k]: columns[k] for k in used}
    return found


def _in_words(text: str, wanted: Collection[str]) -> dict[str, Any]:
    """Find the numbers that follow each wanted name, as in "The error is 1e-3"."""
    found = {}
    for name in wanted:
        between = rf"(?:{_INDEX})?+(?: is|['\" \t:=]){{1,40}}"
        pattern = rf"(?<!\w){re.escape(name)}(?!\w){between}({_NUMBER})(?![\w%]|[.,]\d)"
        flags = re.IGNORECASE if len(name) > 1 else re.NOFLAG
        if numbers := re.findall(pattern, text[-_SEARCHED:], flags):
            found[name] = [float(number.lower().replace("d", "e")) for number in numbers]
    return found


def _in_last_line(text: str) -> dict[str, Any]:
    """Read the last line as a printed list or tuple, whose items are named 1, 2 and so on."""
    line = text.strip().rpartition("\n")[2]
    cells = line[1:-1].split(", ") if line[:1] + line[-1:] in ("[]", "()") else [""]
    is_list = all(re.fullmatch(_NUMBER, cell) for cell in cells)
    return {str(k): [float(cell)] for k, cell in enumerate(cells, 1)} if is_list else {}


def _as_wanted(names: list[str], wanted: Collection[str]) -> dict[str, str]:
    """Map each header to the wanted name that it spells, in another letter case or with a unit."""

    def plain(name: str) -> str:
        return _UNIT.sub("", name).casefold()

    renamed = {name: name for name in names}
    for name in set(wanted) - set(names):
        found = [other for other in names if plain(other) == name.casefold()]
        has_twin = any(other != name and other.casefold() == name.casefold() for other in wanted)
        if len(found) == 1 and found[0] not in wanted and not has_twin:
            renamed[found[0]] = name
    return renamed
