"""`physverify cards`: browse the cards, and check your own."""

import json
from typing import Any

import click

from ...checks import InputError
from ...core.report import Report
from ...reports import text
from ..in_process import load_settings, under_policy
from .output import Output, report_options
from .shared_flags import cards_option, fail_on_option

_as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group()
def cards() -> None:
    """Browse the cards, and check your own."""


@cards.command("list")
@click.option("--kind", metavar="KIND", help="Only principle, hypothesis or ops cards.")
@click.option("--domain", default="", metavar="PREFIX", help="Only this domain.")
@cards_option
@_as_json
def list_cards(kind: str | None, domain: str, as_json: bool, **options: Any) -> None:
    """List the cards: id, domain and name."""
    load_settings(options)
    _print(_listing(as_json, domain=domain, kind=kind or ""))


@cards.command()
@click.argument("words", nargs=-1, required=True)
@cards_option
@_as_json
def search(words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """List the cards that have every one of WORDS, those with them in the name first."""
    load_settings(options)
    _print(_listing(as_json, query=" ".join(words)))


@cards.command()
@click.argument("card", metavar="ID|PATH")
@cards_option
@_as_json
def show(card: str, as_json: bool, **options: Any) -> None:
    """Print a card, as YAML that you can save and change."""
    from ...kinds.cards.library import card_from

    load_settings(options)
    data = card_from(card).data
    if as_json:
        _print(json.dumps(data, indent=2) + "\n")
        return
    import yaml

    layout: dict[str, Any] = {"sort_keys": False, "default_flow_style": None, "width": 100}
    _print(yaml.safe_dump(data, allow_unicode=True, **layout))


@cards.command()
@click.argument("paths", nargs=-1, metavar="[DIR]...")
@cards_option
@fail_on_option
@report_options
def check(paths: tuple[str, ...], **options: Any) -> None:
    """Check the format, dimensions and examples of the cards in each DIR, or of single files.

    With none, check the project's cards, or else the bundled ones.

    Exit status: 0, the gate is open; 1, it is closed; 2, something could not be checked.
    """

    def checked() -> Report:
        from ...core.bundled import bundled
        from ...core.job_options import project_folders
        from ...kinds.cards.audit import check_cards

        return check_cards(paths or project_folders or [bundled("cards")])

    # Elsewhere under `cards`, --json takes no file, so the word after it may well be a card.
    inputs = [*paths, options["json"]] if options["json"] and _is_card(options["json"]) else paths
    Output(options, inputs).conclude("cards", lambda: under_policy(options, checked))


def _is_card(file: str) -> bool:
    from ...inputs.documents import read

    try:
        data = read(file).data
    except InputError:
        return False
    return isinstance(data, dict) and "kind" in data


def _listing(as_json: bool, **wanted: str) -> str:
    from ...kinds.cards.catalogue import catalogue

    rows = catalogue(**wanted)
    if as_json:
        return json.dumps(rows, indent=2) + "\n"
    cells = [
        [text.one_line(x) for x in (row["id"], row["domain"] or row["kind"], row["name"])]
        for row in rows
    ]
    widths = [min(40, max((len(row[i]) for row in cells), default=0)) for i in (0, 1)]
    lines = (
        f"{name:{widths[0]}}  {domain:{widths[1]}}  {title}\n" for name, domain, title in cells
    )
    return "".join(lines) or "No card matches.\n"


def _print(words: str) -> None:
    Output({}).show(text.clean(words))
