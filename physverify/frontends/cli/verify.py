"""`physverify verify` and `crosscheck`: the card checkers, called directly."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from ...checks import InputError
from ...core.phrases import did_you_mean, listed
from ...core.report import Report
from ..in_process import under_policy
from .output import Command, Output, report_options
from .shared_flags import cards_option, fail_on_option

if TYPE_CHECKING:
    from ...kinds.cards.card import Card

_STANDARD_INPUT = "standard input"


def _once(flag: str, **keywords: Any) -> Callable[[Command], Command]:
    """Make an option that may not be repeated, as click would silently keep only the last."""

    def only(
        context: click.Context, option: click.Parameter, values: tuple[str, ...]
    ) -> str | None:
        if len(values) > 1:
            raise click.BadParameter("give it once")
        return values[0] if values else None

    return click.option(flag, multiple=True, callback=only, **keywords)


@click.command()
@click.argument("card")
@_once("--output", metavar="JSON", help="Single values: '{\"key\": 1.5}', or key=1.5,other=2.")
@_once("--output-file", metavar="PATH", help="The same, from a file or a table's last row.")
@_once("--series", metavar="PATH", help="Columns for the card's sign conditions.")
@_once("--refinement", metavar="PATH", help="Pairs of h and error, for the card's order.")
@_once("--methods", metavar="PATH", help="Each method's values, to compare.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="KEY=NAME",
    help="The column, by name or number, for a key of the card.",
)
@click.option(
    "--table", type=click.IntRange(1), metavar="N", help="Which table, if a file has several."
)
@click.option("--require-checks", is_flag=True, help="Fail if some input goes untested.")
@cards_option
@fail_on_option
@report_options
def verify(card: str, **options: Any) -> None:
    """Check values against a principle card, given by its id or its path.

    A PATH may be JSON, YAML, a text table, npy, npz, HDF5 or NetCDF; - for standard input; or
    JSON itself.

    Exit status: 0, the gate is open; 1, it is closed; 2, something could not be checked.
    """
    given = {key: options[key] for key in ("output", "series", "refinement", "methods")}
    if options["output_file"] is not None:
        if given["output"] is not None:
            raise click.UsageError("give --output or --output-file, not both")
        given["output"] = options["output_file"]
    given = {key: value for key, value in given.items() if value is not None}
    if not given:
        raise click.UsageError("give --output, --output-file, --series, --refinement or --methods")
    if list(given.values()).count("-") > 1:
        raise click.UsageError("only one input can be standard input")
    check = partial(_verify, card, given, options)
    Output(options, [card, *given.values()]).conclude(card, lambda: under_policy(options, check))


@click.command()
@click.argument("card", metavar="ID|PATH")
@click.option(
    "--symbolic/--no-symbolic",
    default=True,
    help="Prove limits and conservation laws with sympy.  [default: on]",
)
@cards_option
@fail_on_option
@report_options
def crosscheck(card: str, symbolic: bool, **options: Any) -> None:
    """Test a hypothesis card: its dimensions, references, limits and conservation laws.

    Exit status: 0, the gate is open; 1, it is closed; 2, something could not be checked.
    """

    def check() -> Report:
        from ...kinds.cards.hypothesis import run_hypothesis_checks

        return run_hypothesis_checks(card, symbolic=symbolic)

    Output(options, [card]).conclude(card, lambda: under_policy(options, check))


def _verify(name: str, given: Mapping[str, str], options: Mapping[str, Any]) -> Report:
    from ...kinds.cards import sections
    from ...kinds.cards.findings import report_on
    from ...kinds.cards.library import card_from
    from ...kinds.entry import Entry

    card = card_from(name, "principle")
    columns = _columns(options["columns"], card, list(given))
    results = []
    for key, text in given.items():
        with _source(key, text, inline=key == "output" and options["output"] is not None) as source:
            used = sections.columns_used(key, card)
            if picked := {name: column for name, column in columns.items() if name in used}:
                source["columns"] = picked
            if options["table"] and "file" in source:
                source["table"] = options["table"]
            entry = Entry.alone({key: source})
            found = sections.prepare(key, entry, card)().results
        results += report_on(card.id, found, options["require_checks"]).results
    return Report(results, permissive=True)


def _columns(written: Sequence[str], card: Card, given: Sequence[str]) -> dict[str, str | int]:
    from ...kinds.cards.sections import columns_used

    used = [name for key in given for name in columns_used(key, card)]
    columns: dict[str, str | int] = {}
    for pair in written:
        key, _, column = (part.strip() for part in pair.partition("="))
        if not column or key not in used:
            keys = f"KEY is one of {listed(used)}{did_you_mean(key, used)}"
            raise InputError(f"--column {pair} must be KEY=NAME, where {keys}")
        columns[key] = int(column) if column.isdecimal() and len(column) < 9 else column
    return columns


@contextlib.contextmanager
def _source(key: str, text: str, *, inline: bool) -> Iterator[dict[str, Any]]:
    from ...inputs import documents

    if text == "-":
        import shutil
        import tempfile

        with tempfile.TemporaryDirectory() as scratch:
            with open(file := os.path.join(scratch, _STANDARD_INPUT), "wb") as stream:
                shutil.copyfileobj(sys.stdin.buffer, stream)
            yield {"file": file}
    elif text.lstrip().startswith(("{", "[")):
        try:
            data = documents.from_json(text, f"--{key}").data
        except InputError as problem:
            raise InputError(str(problem)) from None  # with no location, as there is no file
        yield {"values": data}
    elif inline:
        yield {"values": _assignments(text)}
    else:
        yield {"file": text}


def _assignments(text: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for pair in text.split(","):
        key, _, value = (part.strip() for part in pair.partition("="))
        if not key or not value or key in values:
            raise InputError(
                "--output needs a JSON object, or key=value with each key once; "
                "for a file, use --output-file"
            )
        try:
            values[key] = float(value)
        except ValueError:
            values[key] = value
    return values
