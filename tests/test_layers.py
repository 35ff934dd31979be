"""Imports point down the layers of docs/architecture.md, and every module is in one."""

import ast
import re
import shutil
from importlib.util import resolve_name

from helpers.projects import ROOT, block

PACKAGE = ROOT / "physverify"


def layers():
    """Each part of the package, with its depth in the table."""
    table = (ROOT / "docs/architecture.md").read_text("utf-8").partition("\n## ")[0]
    rows = [line.split("|")[1] for line in table.splitlines() if line.startswith("| ")][1:]
    parts = ((depth, part) for depth, row in enumerate(rows) for part in re.findall("`(.*?)`", row))
    return {part.removesuffix(".py").strip("/").replace("/", "."): depth for depth, part in parts}


def imports():
    for file in PACKAGE.rglob("*.py"):
        module = ".".join(file.relative_to(PACKAGE).with_suffix("").parts)
        package = f"physverify.{module}".rpartition(".")[0]
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.level and module != "__init__":
                target = resolve_name("." * node.level + (node.module or ""), package)
                for name in (each.name for each in node.names if each.name != "__version__"):
                    yield module, f"{target}.{name}".removeprefix("physverify.")


def test_imports_point_down():
    depths = layers()

    def depth(module):
        owners = [part for part in depths if f"{module}.".startswith(f"{part}.")]
        assert owners, f"{module} is in no layer"
        return depths[max(owners, key=len)]

    pairs = list(imports())
    assert len(pairs) > 1000
    assert sorted({f"{a} -> {b}" for a, b in pairs if depth(b) < depth(a)}) == []


def test_the_manual_s_kind_of_check_is_one_record_and_one_row(repository):
    changed = repository.folder.parent / "changed"
    shutil.copytree(PACKAGE, changed / "physverify")
    kinds = "../changed/physverify/kinds"
    repository.write(f"{kinds}/signs/keys.py", block("python", "docs/architecture.md"))
    repository.edit(f"{kinds}/__init__.py", "KINDS = {", 'KINDS = {"positive": "signs",')
    repository.write("verify_it.yaml", "checks: [{kind: positive, name: n, function: 'model:n'}]")
    repository.write("model.py", "def n(): return -2")
    repository.spec("physverify.run_positive_checks(lambda: 3)", above="import physverify")
    run = repository.run(PYTHONPATH=str(changed))
    assert (run.code, [each["message"] for each in run.checks]) == (1, ["it is 3", "it is -2"])
    repository.commit()
    repository.edit("verify_it.yaml", "name: n", "name: n, margin: -5")
    (finding,) = repository.review(PYTHONPATH=str(changed)).findings
    assert finding["message"] == "margin was 0, and is now -5"
