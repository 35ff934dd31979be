"""The card format. docs/cards.md explains it, and docs/card.schema.json is this, for editors."""

from typing import Any

from ...inputs.shapes import (
    ANYTHING,
    FORMULA,
    NAME,
    NUMBER,
    POSITIVE,
    SWITCH,
    TEXT,
    Shape,
    either,
    having,
    list_of,
    mapping_of,
    matching,
    one_of,
    pair_of,
    record,
    titled,
)

ID = matching("^[a-z][a-z0-9-]*$", "lower-case letters, digits and hyphens, from a letter")
RANGE = pair_of(NUMBER, "[min, max]")

_TEXTS = list_of(TEXT)
_EXPONENT = either(
    {**NUMBER, "minimum": -1000, "maximum": 1000, "title": "a number from -1000 to 1000"},
    matching("^-?[0-9]{1,3}/[1-9][0-9]{0,2}$", "a fraction such as 1/2"),
)
_DIMS = record({}, dict.fromkeys(("L", "T", "M", "E", "Q", "Theta", "N"), _EXPONENT))
_SYMBOLS = mapping_of(_DIMS)
_COMPARISON = {"of": NAME, "op": one_of("<", "<=", ">", ">="), "value": NUMBER}
CONDITIONS = list_of(record(_COMPARISON, {"where": record(_COMPARISON), "basis": TEXT}))
_EQUATION = record({"of": NAME, "expr": FORMULA})

_ENVELOPE = {
    "type": "object",
    "title": "a mapping with min, max or both",
    "properties": {"min": ANYTHING, "max": ANYTHING, "unit": TEXT, "basis": TEXT},
}
_TOLERANCE = record(
    {}, {"relative": POSITIVE, "absolute": POSITIVE, "gating": SWITCH, "basis": TEXT}
)
_FORMULA = record(
    {"expr": FORMULA, "symbols": _SYMBOLS, "relation": TEXT},
    {"dims": _DIMS, "constants": mapping_of(NUMBER), "ranges": mapping_of(RANGE)},
)
_EXAMPLE = record(
    {"expect": one_of("pass", "fail")},
    {
        "note": TEXT,
        "output": mapping_of(ANYTHING),
        "series": mapping_of(ANYTHING),
        "refinement": list_of(pair_of(NUMBER, "[h, error]")),
        "methods": mapping_of(mapping_of(ANYTHING)),
        "function": FORMULA,
    },
)
_AUTHOR = record(
    {"name": TEXT},
    {
        "orcid": TEXT,
        "github": TEXT,
        "role": one_of("author", "curator", "reviewer", "translator", "maintainer"),
    },
)
_METADATA = record(
    {"authors": list_of(_AUTHOR, 1)},
    {"tier": one_of("bronze", "silver", "gold"), "created": TEXT, "updated": TEXT},
)

_LIMIT = record(
    {"name": TEXT, "regime": TEXT, "expectedReducesTo": FORMULA},
    {
        "limit": record({"symbol": NAME, "to": FORMULA}),
        "substitute": mapping_of(FORMULA),
        "solveFor": record({"symbol": NAME}),
        "fixedPoint": record(
            {"system": list_of(_EQUATION, 1), "solveFor": _TEXTS},
            {"parameters": _TEXTS, "conditions": _TEXTS},
        ),
        "target": record({}, {"cardId": NAME, "expr": FORMULA, "point": mapping_of(FORMULA)}),
    },
)
_EVOLUTION = record(
    {"quantity": FORMULA, "system": list_of(_EQUATION), "rate": FORMULA}, {"parameters": _TEXTS}
)
_CHECKS = record(
    {},
    {
        "dimensional": record(
            {"lhsLabel": TEXT, "lhsDims": _DIMS, "rhsLabel": TEXT, "rhsDims": _DIMS},
            {"expr": FORMULA, "symbols": _SYMBOLS},
        ),
        "referenceCorpus": record({}, {"mustAgreeWith": _TEXTS, "mayContradict": _TEXTS}),
        "limits": list_of(_LIMIT),
        "conservationLaws": list_of(
            record({"law": TEXT, "statement": TEXT}, {"evolution": _EVOLUTION})
        ),
    },
)


def _card(kind: str, required: dict[str, Shape], optional: dict[str, Shape]) -> Shape:
    version = matching(r"^[0-9]+\.[0-9]+\.[0-9]+$", "three numbers, such as 1.0.0")
    common = {"kind": one_of(kind), "id": ID, "version": version, "name": TEXT}
    if kind != "unidentified":
        required, optional = {**required, "references": _TEXTS}, {**optional, "metadata": _METADATA}
    return record({**common, **required}, {**optional, "$schema": TEXT})


KINDS = {
    "principle": _card(
        "principle",
        {"formulaTeX": TEXT, "principles": _TEXTS, "conventions": _TEXTS, "expectedLimits": _TEXTS},
        {
            "domain": TEXT,
            "validationEnvelopes": mapping_of(either(RANGE, _ENVELOPE)),
            "crossMethodTolerances": mapping_of(_TOLERANCE),
            "seriesConditions": CONDITIONS,
            "convergence": record(
                {}, {"orderKey": NAME, "maxPerLevelSpread": POSITIVE, "basis": TEXT}
            ),
            "formula": _FORMULA,
            "units": mapping_of(TEXT),
            "examples": list_of(_EXAMPLE),
        },
    ),
    "hypothesis": _card(
        "hypothesis",
        {
            "proposal": TEXT,
            "proposedFormulaTeX": TEXT,
            "origin": one_of("llm", "human", "symbolic-regression"),
            "checks": _CHECKS,
        },
        {
            "rationale": TEXT,
            "derivedFrom": record(
                {"cardId": NAME, "relationship": one_of("extends", "replaces", "complements")}
            ),
        },
    ),
    "ops": _card(
        "ops",
        {
            "description": TEXT,
            "validation": _TEXTS,
            "parameters": list_of(
                record(
                    {"key": TEXT, "label": TEXT, "defaultValue": FORMULA, "required": SWITCH},
                    {"note": TEXT},
                )
            ),
        },
        {},
    ),
    "unidentified": _card("unidentified", {"reason": TEXT}, {}),
}
ANY_KIND = titled(
    having({"kind": one_of(*KINDS)}), "a card: a mapping with kind, id, version and name"
)


def json_schema() -> Shape:
    """Make the JSON Schema of a card. Rules such as min <= max are left to `parse_card`."""
    shared = {"exponent": _EXPONENT, "dims": _DIMS, "metadata": _METADATA, "texts": _TEXTS}

    def linked(part: Any, defining: bool = False) -> Any:
        name = next((name for name, shape in shared.items() if part is shape), None)
        if name and not defining:
            return {"$ref": f"#/definitions/{name}"}
        if isinstance(part, dict):
            return {key: linked(item) for key, item in part.items() if key != "title"}
        return list(map(linked, part)) if isinstance(part, list) else part

    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        **ANY_KIND,
        "allOf": [
            {"if": {"properties": {"kind": {"const": kind}}}, "then": linked(shape)}
            for kind, shape in KINDS.items()
        ],
        "definitions": {name: linked(shape, defining=True) for name, shape in shared.items()},
    }
