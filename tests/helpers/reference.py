"""Write docs/keys.md from the kinds' records: `python tests/helpers/reference.py`."""

import inspect
import re
from pathlib import Path

from physverify.kinds import KINDS
from physverify.kinds.record import kind_named
from physverify.kinds.strengths import no_claim
from physverify.runner.entries import json_schema

DOCS = Path(__file__).resolve().parents[2] / "docs"
INTRODUCTION = """# Every key of every kind

This page is generated from the kinds' records, by `python tests/helpers/reference.py`. Each kind's
own page says what its keys mean. **Stricter** is what [the ratchet](review.md#the-ratchet) holds a
change to. [The schema](spec.schema.json) gives an editor the same.

Every entry has `kind` and `name`, and may have {common}.
[YAML specs](yaml-specs.md) explains those.
"""
SHORTER = {"text that is not empty": "text", "a list of 1 or more": "a list"}


def page_of(kind):
    """Take a kind's page from the table of the public interface."""
    rows = (DOCS / "interface.md").read_text("utf-8").partition("## Kinds")[2].splitlines()
    row = next(row for row in rows if f"`{kind}`" in row.partition(" | ")[0])
    return re.search(r"\[.*?\]\(.*?\)", row)[0]


def rows_of(kind):
    """Yield a row for each group of keys that are alike in all but their names."""
    groups = {}
    for name, key in kind_named(kind).keys.items():
        default = "" if key.default is None else f"`{str(key.default).lower()}`"
        if key.is_required:
            default = f"required, or `{key.unless}`" if key.unless else "required"
        stricter = "" if key.direction is no_claim else inspect.getdoc(key.direction) or ""
        stricter = re.split(r"(?<=\.)\s", stricter)[0].removesuffix(".")
        forms = key.shape.get("title", "anything").split(", or ")
        takes = ", or ".join(dict.fromkeys(SHORTER.get(each, each) for each in forms))
        groups.setdefault((takes, default, stricter), []).append(f"`{name}`")
    for cells, names in groups.items():
        yield f"| {' | '.join([', '.join(names), *cells])} |"


def reference():
    shape = json_schema()["properties"]["checks"]["items"]["allOf"][0]["then"]
    common = shape["properties"].keys() - kind_named(next(iter(KINDS))).keys - {"kind", "name"}
    parts = [INTRODUCTION.format(common=", ".join(f"`{key}`" for key in sorted(common)))]
    for kind in KINDS:
        header = "| Keys | Take | Default | Stricter |\n|---|---|---|---|"
        parts.append("\n".join([f"## `{kind}`\n\n{page_of(kind)}\n", header, *rows_of(kind), ""]))
    return "\n".join(parts)


if __name__ == "__main__":
    (DOCS / "keys.md").write_text(reference(), "utf-8")
