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


def test_the_manual_s_kind_of_check_works_as_one_file(project):
    shutil.copytree(PACKAGE, project.folder.parent / "changed/physverify")
    project.write(
        "../changed/physverify/kinds/data/kind_positive.py", block("python", "docs/architecture.md")
    )
    project.edit(
        "../changed/physverify/kinds/__init__.py", "KINDS = {", 'KINDS = {"positive": "data",'
    )
    project.write("verify_it.yaml", "checks: [{kind: positive, name: n, function: 'model:n'}]")
    project.write("model.py", "def n(): return -2")
    run = project.run(PYTHONPATH=str(project.folder.parent / "changed"))
    assert (run.code, run.checks[0]["message"]) == (1, "it is -2")
