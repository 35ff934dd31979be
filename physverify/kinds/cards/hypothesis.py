"""A proposed formula against dimensions, the corpus, and its own limits and conservation laws."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from ...checks import InputError, Result
from ...core.phrases import listed
from ...core.report import Report
from ...core.statements import stating
from ...formulas import dimensions
from ...formulas.formula import Formula, parse, walk
from ...inputs.documents import Path
from .card import LIMIT_METHODS, Card
from .findings import finding, placed, report_on
from .library import CardLike, UnknownCardError, card_from, cards_from, find_card

DEFAULT_TIME_LIMIT = 10.0  # seconds for each proof

Lookup = Callable[[str], Card]


@stating
def run_hypothesis_checks(
    card: CardLike,
    corpus: Iterable[CardLike] | None = None,
    *,
    symbolic: bool = True,
    time_limit: float = DEFAULT_TIME_LIMIT,
) -> Report:
    """Test every claim of a hypothesis card. `corpus` replaces the cards that it may refer to."""
    card = card_from(card, "hypothesis")
    if not isinstance(time_limit, int | float) or not 0 < time_limit < 1e6:
        raise InputError(f"time_limit must be a positive number of seconds, not {time_limit!r}")
    lookup = find_card if corpus is None else _lookup_in(corpus)
    results = []
    if block := card.get("checks", "dimensional"):
        results.append(placed(_dimensional(block), card, "checks", "dimensional", "expr"))
    if ids := [i for named in card.get("checks", "referenceCorpus").values() for i in named]:
        results.append(placed(_exist("references", ids, lookup), card, "checks", "referenceCorpus"))
    results += _symbolic(card, lookup, time_limit if symbolic else None)
    if parent := card.get("derivedFrom"):
        found = _exist("derived from", [parent["cardId"]], lookup)
        results.append(placed(found, card, "derivedFrom"))
    if not results:
        advice = "Add dimensional, limits or conservationLaws under checks."
        message = "the card declares no checks"
        results = [finding("hypothesis", card.id, "untestable", message, advice)]
    return report_on(card.id, results)


def check_dimensions(
    expr: str, symbols: Mapping[str, Any], label: str, wanted: Mapping[str, Any] | None
) -> Result:
    """Check that a formula is consistent in itself, and has the dimension `wanted` of `label`."""
    found = partial(finding, "dimensions", label)
    expected = None if wanted is None else dimensions.dimension(wanted)
    declared = {name: dimensions.dimension(powers) for name, powers in symbols.items()}
    try:
        formula = parse(expr)
    except InputError as problem:
        return found("untestable", f"the formula cannot be read: {problem}")
    try:
        derived = dimensions.derive(formula, _exponential_constants(formula) | declared, expected)
    except dimensions.Inconsistent as problem:
        reason = "untestable" if isinstance(problem, dimensions.Underivable) else "wrong-dimension"
        return found(reason, f"{problem}\n{formula.pointing_at(problem.node)}")
    if None not in (derived, expected) and derived != expected:
        message = _mismatch("the formula", derived, label, expected)
        return found("wrong-dimension", f"{message}\n{formula.pointing_at(formula.root)}")
    message = f"the formula is {dimensions.describe(derived or expected or dimensions.PURE)}"
    return found("dimensions-agree", f"{message}, as {label} is" if expected else message)


def _exponential_constants(formula: Formula) -> dict[str, dimensions.Dimension]:
    """Take E and I for constants in E**(I*x) or exp(I*x); elsewhere, for a field or a current."""
    nodes = list(walk(formula.root))
    powers = [n for n in nodes if n.kind == "power" and n.args[0].text == "E"]
    powers = [n for n in powers if n.args[1].kind != "number"]
    exponentials = [*powers, *(n for n in nodes if n.kind == "call" and n.text == "exp")]
    constants = {"E": dimensions.PURE} if powers else {}
    if any(n.text == "I" for each in exponentials for n in walk(each)):
        constants["I"] = dimensions.PURE
    return constants


def _mismatch(name: str, has: Any, other: str, wanted: Any) -> str:
    missing = dimensions.describe(dimensions.quotient(wanted, has))
    return (
        f"{name} is {dimensions.describe(has)}, but {other} is {dimensions.describe(wanted)}: "
        f"a factor of {missing} is missing"
    )


def _dimensional(block: Mapping[str, Any]) -> Result:
    left, right = block["lhsLabel"], block["rhsLabel"]
    derived = None
    if "expr" in block:
        derived = check_dimensions(block["expr"], block.get("symbols", {}), left, block["lhsDims"])
        if derived.tested:
            return derived
    wanted, has = dimensions.dimension(block["lhsDims"]), dimensions.dimension(block["rhsDims"])
    if has != wanted:
        return finding("dimensions", left, "wrong-dimension", _mismatch(right, has, left, wanted))
    declared = dimensions.describe(has)
    message = f"{left} and {right} are both declared {declared}; no formula is given"
    return derived or finding("dimensions", left, "dimensions-agree", message)


def _lookup_in(corpus: Iterable[CardLike]) -> Lookup:
    cards = {card.id: card for card in cards_from(corpus)}

    def lookup(card_id: str) -> Card:
        if card_id not in cards:
            raise UnknownCardError(card_id, cards)
        return cards[card_id]

    return lookup


def _with_nearest(problem: UnknownCardError) -> str:
    return f"{problem.id} (nearest: {listed(problem.valid_ids[:3]) or 'none'})"


def _exist(label: str, ids: list[str], lookup: Lookup) -> Result:
    unknown = []
    for card_id in dict.fromkeys(ids):
        try:
            lookup(card_id)
        except UnknownCardError as problem:
            unknown.append(_with_nearest(problem))
        if len(unknown) == 5:
            break
    if unknown:
        return finding("corpus", label, "unknown-card", f"not in the corpus: {'; '.join(unknown)}")
    return finding("corpus", label, "cards-exist", f"in the corpus: {listed(ids)}; not compared")


def _symbolic(card: Card, lookup: Lookup, time_limit: float | None) -> list[Result]:
    claims = list(_claims(card, lookup))
    provable = [claim for *_, claim in claims if isinstance(claim, dict)]
    outcomes = iter([("untestable", "not tested, as symbolic checks are off")] * len(provable))
    if provable and time_limit is not None:
        from .prover import prove_all

        outcomes = iter(prove_all(provable, time_limit))
    results = []
    for family, label, path, claim in claims:
        reason, message = ("untestable", claim) if isinstance(claim, str) else next(outcomes)
        results.append(placed(finding(family, label, reason, message), card, "checks", *path))
    return results


def _claims(card: Card, lookup: Lookup) -> Iterator[tuple[str, str, Path, dict[str, Any] | str]]:
    """Yield each claim as a job for the prover, or with the reason why it cannot be one."""
    dimensional = card.get("checks", "dimensional")
    common = {"expr": dimensional.get("expr"), "declared": list(dimensional.get("symbols", ()))}
    for index, claim in enumerate(card.get("checks", "limits")):
        yield "limit", claim["name"], ("limits", index, "name"), _limit(claim, common, lookup)
    for index, law in enumerate(card.get("checks", "conservationLaws")):
        prose = "stated in prose only; add evolution to have it tested"
        job = {**common, "evolution": law["evolution"]} if "evolution" in law else prose
        yield "conservation", law["law"], ("conservationLaws", index, "law"), job


def _limit(
    claim: Mapping[str, Any], common: dict[str, Any], lookup: Lookup
) -> dict[str, Any] | str:
    method = next((method for method in LIMIT_METHODS if method in claim), None)
    target = claim.get("target", {})
    if method is None:
        return f"stated in prose only; add one of {listed(LIMIT_METHODS)}, and a target"
    job = {**common, method: claim[method]}
    if method == "fixedPoint":
        return {**job, "target": target["point"]} if "point" in target else "it needs target.point"
    if common["expr"] is None:
        return "there is no formula to work on; add checks.dimensional.expr"
    if "cardId" not in target:
        missing = "it needs target.expr or target.cardId"
        return {**job, "target": target["expr"]} if "expr" in target else missing
    try:
        formula = lookup(target["cardId"]).get("formula")
    except UnknownCardError as problem:
        return f"the target is not in the corpus: {_with_nearest(problem)}"
    if not formula:
        return f"the target {target['cardId']} has no formula"
    return {**job, "target": formula["expr"], "target_symbols": list(formula["symbols"])}
