"""The table of reasons has each once, and nothing stale."""

import ast

from helpers.projects import ROOT

from physverify.core.reasons import MEANINGS, STATUS_OF

TABLE = ROOT / "physverify/core/reasons.py"


def test_no_reason_stands_twice():
    rows = (row for rows in MEANINGS.values() for row in rows)
    assert sum(len(row.split()) for row in rows) == len(STATUS_OF)


def test_every_reason_in_the_table_is_used():
    files = set((ROOT / "physverify").rglob("*.py")) - {TABLE}
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_bytes())))
    written = {node.value for node in nodes if isinstance(node, ast.Constant)}
    # A sweep joins its name and its outcome.
    unused = {name for name in STATUS_OF if not {name, name.rpartition("-")[0]} & written}
    assert not unused
