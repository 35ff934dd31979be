"""The package has the shape that docs/architecture.md describes."""

import ast
import re
import shutil
from collections import Counter
from graphlib import TopologicalSorter
from importlib.util import resolve_name

from helpers.projects import ROOT, block

from physverify.kinds import KINDS

PACKAGE = ROOT / "physverify"
TREES = {
    ".".join(file.relative_to(PACKAGE).with_suffix("").parts): ast.parse(file.read_bytes())
    for file in PACKAGE.rglob("*.py")
}


def layers():
    """Each part of the package, with its depth in the table."""
    table = (ROOT / "docs/architecture.md").read_text("utf-8").partition("\n## ")[0]
    rows = [line.split("|")[1] for line in table.splitlines() if line.startswith("| ")][1:]
    parts = ((depth, part) for depth, row in enumerate(rows) for part in re.findall("`(.*?)`", row))
    return {part.removesuffix(".py").strip("/").replace("/", "."): depth for depth, part in parts}


def running_nodes(node):
    """Walk a tree, but for what only a type checker reads."""
    yield node
    for child in ast.iter_child_nodes(node):
        if not (isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"):
            yield from running_nodes(child)


def imports():
    """Yield each module with each module of ours that it imports, at the top or in a function."""
    for module, tree in TREES.items():
        package = f"physverify.{module}".rpartition(".")[0]
        for node in running_nodes(tree) if module != "__init__" else ():
            if isinstance(node, ast.ImportFrom) and node.level:
                home = resolve_name("." * node.level + (node.module or ""), package)
                for name in (each.name for each in node.names if each.name != "__version__"):
                    names = (f"{home}.{name}", f"{home}.{name}.__init__", home, f"{home}.__init__")
                    inside = (each.removeprefix("physverify.") for each in names)
                    yield module, next(each for each in inside if each in TREES)


def nodes_in(*folders):
    for module, tree in TREES.items():
        if module.startswith(folders or ""):
            yield from ((module, node) for node in ast.walk(tree))


def test_imports_point_down():
    depths = layers()

    def depth(module):
        owners = [part for part in depths if f"{module}.".startswith(f"{part}.")]
        assert owners, f"{module} is in no layer"
        return depths[max(owners, key=len)]

    pairs = list(imports())
    assert len(pairs) > 1000
    assert sorted({f"{a} -> {b}" for a, b in pairs if depth(b) < depth(a)}) == []


def test_imports_make_no_cycle():
    graph = TopologicalSorter()
    for module, imported in imports():
        graph.add(module, imported)
    assert len(list(graph.static_order())) > 300


def test_the_core_names_no_kind_and_no_tool():
    core = ("core.", "runner.", "reports.", "checks")
    plugged_in = {*KINDS, *KINDS.values(), *(path.name for path in PACKAGE.glob("tools/[a-z]*"))}
    imported = {target for module, target in imports() if module.startswith(core)}
    assert [target for target in imported if plugged_in & set(target.split(".")[1:-1])] == []
    written = {
        (module, node.value)
        for module, node in nodes_in(*core)
        if isinstance(node, ast.Constant) and node.value in plugged_in
    }
    # A released setting, a released argument, a family in reports, and a class in the style sheet.
    assert written == {
        ("runner.settings", "cards"),
        ("core.statements", "card"),
        ("core.report", "review"),
        ("reports.charts", "data"),
        ("reports.residual_charts", "data"),
    }


def test_a_class_name_has_one_meaning():
    names = Counter(node.name for _, node in nodes_in() if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_nothing_changes_a_verdict():
    stored = [
        f"{module}:{node.lineno}"
        for module, node in nodes_in()
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and node.attr in ("status", "reason", "verdict")
        and ast.unparse(node.value) != "self"
    ]
    assert stored == []


def test_results_take_their_status_from_the_table_of_reasons():
    makers = {
        module
        for module, node in nodes_in()
        if isinstance(node, ast.Call) and ast.unparse(node.func) in ("Result", "OrderResult")
    }
    read_back = {"core.encoding", "reports.merge"}
    assert makers - read_back == {"core.reasons", "convergence.wording"}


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
