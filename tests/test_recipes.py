"""Each library's recipe, on the real library; and how `init` offers and writes the recipes."""

import ast
import tomllib
from importlib.metadata import distributions

import pytest
from helpers.projects import ROOT, block

from physverify.tools.init.libraries import LIBRARIES
from physverify.tools.init.recipes import imported_libraries, recipe


def init(project, *arguments):
    return project.physverify(["init"], *arguments, json_report=False)


def parameter(name, factor):
    return {"kind": "parameter", "name": name, "factor": factor}


def term(equation, text, factor):
    return {"kind": "term", "equation": equation, "term": text, "factor": factor}


MEMBRANE = "diff((1 + x*y)*diff(u, x), x) + diff((1 + x*y)*diff(u, y), y)"
# library -> a right text, a wrong one, and what is named
FAULTS = {
    "py-pde": ("1.5 * u", "1.65 * u", [term("u", "r*u*(1 - u)", 1.1)]),
    "fipy": ("DiffusionTerm(0.2)", "DiffusionTerm(0.1)", [term("c", "D*diff(c, x, 2)", 0.5)]),
    "scikit-fem": ("source(*w.x) * v", "-source(*w.x) * v", [term("u", MEMBRANE, -1)]),
    "ase": ("rho0=2.6", "rho0=2.86", [parameter("rho", 1.1)]),
    "diffrax": ("- 0.3 *", "- 0.33 *", [term("rate", "-c*rate", 1.1)]),
    "torchdiffeq": ("0.7 * prey", "0.77 * prey", [term("predators", "gain*prey*predators", 1.1)]),
}


@pytest.mark.slow
@pytest.mark.parametrize("library", LIBRARIES)
def test_a_recipe_passes_and_its_fault_is_named(project, library):
    if not any(distributions(name=library)):  # by module, our own tests/kinds/pde would count
        pytest.skip(f"needs {library}; docs/libraries.md says how to run this")
    assert init(project, "--library", library).code == 0
    right, wrong, diagnosis = FAULTS[library]
    patience = ("--timeout", 280, "--search-timeout", 200)
    run = project.run(*patience)
    assert run.report["severity"] == "NONE", run.out
    project.edit(recipe(library)[1].name, right, wrong)
    run = project.run(*patience)
    assert (run.code, run.statuses[0], run.checks[0]["diagnosis"]) == (1, "FAIL", diagnosis), (
        run.out
    )


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_recipe_has_at_most_ten_lines_of_python_and_ships(library):
    spec, model = recipe(library)
    source = model.read_text("utf-8")
    after_docstring = source.splitlines()[ast.parse(source).body[0].end_lineno :]
    assert len(list(filter(None, after_docstring))) <= 10
    assert imported_libraries(str(model.parent)) == [library]
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    patterns = settings["package-data"]["physverify.bundled.examples"]
    assert {spec, model} <= {file for each in patterns for file in ROOT.glob(f"examples/{each}")}


def test_the_manual_shows_the_tested_files():
    spec, model = (file.read_text("utf-8") for file in recipe("diffrax"))
    assert (block("yaml", "docs/libraries.md"), block("python", "docs/libraries.md")) == (
        spec,
        model,
    )


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({"a.py": "import numpy as np, fipy as fp"}, ["fipy"]),
        ({"src/m/a.py": "def f():\n    from ase.md import verlet"}, ["ase"]),
        ({"a.py": "import skfem.helpers", "b.py": "from pde import *"}, ["py-pde", "scikit-fem"]),
        ({"m/__init__.py": "import diffrax", "m/diffrax.py": ""}, ["diffrax"]),
        ({"a.py": "import pde, ase", "pde.py": "", "src/ase/io.py": ""}, []),
        ({"a.py": '"""\nimport fipy\n"""\n# import ase\nfrom . import pde\nimport base'}, []),
        ({"a.py": "from models import pde", "b.py": "import fipy\n("}, []),
        ({"env/pyvenv.cfg": "", "env/a.py": "import fipy"}, []),
    ],
)
def test_which_libraries_a_project_imports(project, files, found):
    for name, text in files.items():
        project.write(name, text)
    assert imported_libraries(str(project.folder)) == found


def test_init_offers_a_recipe_and_writes_its_very_files(project):
    project.write("model.py", "import fipy")
    assert "physverify init --library fipy" in init(project).out
    assert "--library" not in init(project, "--kind", "data").out
    written = init(project, "--library", "FiPy", "checks/verify_mine.yaml")
    assert "none of your code yet" in written.out and "--library" not in written.out
    spec, model = recipe("fipy")
    assert project.read("checks/verify_mine.yaml") == spec.read_text("utf-8")
    assert project.read(f"checks/{model.name}") == model.read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [([], "--force"), (["verify_it.py"], "is YAML"), (["--t-end", "3"], "--t-end does not go")],
)
def test_a_refused_recipe_changes_nothing(project, arguments, words):
    project.write(recipe("ase")[1].name, "mine = True")
    before = project.snapshot()
    run = init(project, "--library", "ase", *arguments)
    assert (run.code, project.snapshot()) == (2, before)
    assert words in run.err
