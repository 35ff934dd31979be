import inspect
import json
import math
import re
import shlex
import shutil

import pytest
from helpers import oscillator, pde_solvers
from helpers.pendulum import SOLVER
from helpers.projects import ROOT, block
from helpers.reference import FILES

import physverify
from physverify.convergence.rules import RULES
from physverify.frontends.cli import main
from physverify.kinds import KINDS
from physverify.runner import settings

SURFACE = json.loads((ROOT / "tests/released/surface.json").read_text("utf-8"))
README = (ROOT / "README.md").read_text("utf-8")


def test_the_spec_of_a_function_passes_a_right_solver_and_fails_a_wrong_one(project):
    project.write("verify_solver.yaml", block("yaml", "docs/how-to/gate-a-function.md"))
    project.write("solver.py", SOLVER)
    assert project.run().statuses == ["PASS", "PASS"]
    project.write("solver.py", SOLVER.replace("9.81", "9.8"))
    assert "g acts like 9.8, and the spec says 9.81" in project.run().checks[0]["advice"]


def test_the_manual_s_pde_spec_passes_a_right_solver_and_fails_a_wrong_one(project):
    solver = """
        import numpy as np
        def solve(q, left, right, n):
            matrix = (2 * np.eye(n + 1) - np.eye(n + 1, k=1) - np.eye(n + 1, k=-1)) * n**2
            matrix[[0, n]] = np.eye(n + 1)[[0, n]]
            return np.linalg.solve(matrix, [left, *q(np.arange(1, n) / n), right])
    """
    project.write("verify_it.py", block("python", "docs/specs.md"))
    project.write("solver.py", solver)
    assert project.run().statuses == ["PASS"]
    project.write("solver.py", solver.replace("n**2", "(n + 1)**2"))
    assert project.run().statuses == ["FAIL"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_tutorial_shows_real_output(repository):
    def shows(index):
        command, *lines = block("console", "docs/tutorial.md", index).splitlines()
        out = repository.physverify(shlex.split(command)[2:], json_report=False).out
        pattern = "".join("(.*\n)*" if x == "..." else f"{re.escape(x)}\n" for x in lines)
        assert re.fullmatch(pattern, out), out

    repository.write("rod.c", block("c", "docs/tutorial.md"))
    repository.write("verify_rod.yaml", block("yaml", "docs/tutorial.md"))
    shows(0)
    repository.edit("rod.c", "(2 * dx * dx)", "(dx * dx)")
    shows(1)
    repository.write(".gitignore", "/rod\n/runs")
    assert repository.physverify(["init", "--workflow"], json_report=False).code == 0
    repository.commit()
    for n in (16, 32, 64, 128):
        (repository.folder / f"runs/{n}").mkdir(parents=True)
        repository.call(repository.folder / "rod", n, cwd=f"runs/{n}")
    repository.edit("rod.c", "u[0] = u[1]", "u[0] = -u[1]")
    shows(2)
    repository.write("stored.yaml", block("yaml", "docs/how-to/gate-output.md", 1))
    assert repository.run("stored.yaml").reasons == ["equation-holds"]


@pytest.mark.parametrize("name", FILES)
def test_the_reference_is_current(name):
    assert page(name) == FILES[name](), "run python tests/helpers/reference.py"


def test_ci_runs_the_readme_s_test_command():
    command = next(line for line in README.splitlines() if "pytest" in line)
    assert set(command.split(" && ")) <= set((ROOT / ".ci/run").read_text().splitlines())


def test_links_lead_somewhere():
    for page in (*ROOT.glob("*.md"), ROOT / "examples/README.md", *(ROOT / "docs").rglob("*.md")):
        for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = (page.parent / file if file else page).read_text("utf-8", "replace")
            headings = re.findall(r"^#+ (.*)", target, re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            assert not anchor or anchor in slugs, f"{page.name}: {file}#{anchor}"


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def test_the_spec_of_files_passes_right_output_and_fails_wrong_output(project):
    project.write("verify_silicon.yaml", block("yaml", "docs/how-to/gate-output.md"))
    program = "#!/bin/sh\nprintf 'Step KinEng PotEng\\n0 1.5 -4\\n500 1.75 -4.25\\n'\n"
    project.write("md", program).chmod(0o755)
    project.write("out/si.dos", "#  E (eV)   dosup(E)\n-1 0.5\n0 0\n")
    assert project.run().statuses == ["PASS"] * 3
    project.write("md", program.replace("4.25", "4.2"))
    project.write("out/si.dos", "#  E (eV)   dosup(E)\n-1 0.5\n0 -0.1\n")
    assert project.run().statuses == ["FAIL", "PASS", "FAIL"]


def test_the_manual_s_yaml_specs_and_card_work(project):
    project.write("verify_cards.yaml", block("yaml", "docs/yaml-specs.md"))
    project.write("verify_data.yaml", block("yaml", "docs/data.md"))
    project.write("pyproject.toml", block("toml", "docs/yaml-specs.md"))
    project.write("out/diagnostics.csv", "mass\n2\n2\n")
    rows = (f"{t},{math.exp(-t / 2)},{1 - math.exp(-t / 2)}\n" for t in range(9))
    project.write("reactor.csv", "t,A,B\n" + "".join(rows))
    assert project.run().statuses == ["PASS"] * 10
    project.write("cards/sound-in-air.yaml", block("yaml", "docs/cards.md"))
    assert project.physverify(["cards", "check"], "cards").statuses == ["PASS"]
    for line in block("sh", "docs/cards.md").splitlines():
        assert project.physverify(shlex.split(line)[1:], json_report=False).code == 0


def test_the_manual_s_equation_specs_work(project):
    project.write("verify_ode.yaml", block("yaml", "docs/ode.md"))
    project.write("verify_pde.yaml", block("yaml", "docs/pde.md"))
    project.write("oscillator.py", oscillator.SOLVER)
    project.write(
        "burgers.py",
        "import numpy as np\n" + inspect.getsource(pde_solvers.burgers) + "solve = burgers",
    )
    assert project.run().report["severity"] == "NONE"


SPRING = """
    import numpy as np
    def energy(x, k):
        return k / 2 * np.sum((x[0] - x[1]) ** 2)
    def force(x, k):
        return k * (x[::-1] - x)
    def period(m, k):
        return 2 * np.pi * np.sqrt(m / k)
    def thermal(rng, k, kT):
        return rng.normal() * np.sqrt(kT / k)
"""


def test_the_manual_s_specs_of_functions_and_coefficients_work(project):
    project.write("verify_a.yaml", block("yaml", "docs/functions.md"))
    project.write("verify_b.yaml", block("yaml", "docs/coefficients.md"))
    project.write("spring.py", SPRING)
    assert set(project.run().statuses) == {"PASS"}
    project.write("spring.py", SPRING.replace("np.sqrt", "").replace("[::-1] - x", " * k"))
    run = project.run("verify_a.yaml")
    failed = {check["family"] for check in run.checks if check["status"] == "FAIL"}
    assert failed == {"derivative", "symmetry", "agree", "ensemble"}


def test_the_orbit_example_passes_and_catches_two_faults(project):
    shutil.copytree(ROOT / "examples/orbit", project.folder, dirs_exist_ok=True)
    assert project.run().statuses == ["PASS"] * 6
    solver = project.read("orbit.py").replace("** 3\n", "** 3.001\n").replace("2 * math.pi * ", "")
    project.write("orbit.py", solver)
    run = project.run()
    assert run.reasons[4:] == ["not-conserved", "differs-from-formula"]
    assert "too small by a factor of 2 pi" in run.out


def test_the_manual_lists_every_setting():
    listed = re.findall(
        r"`([\w-]+)`", page("running.md").partition("The keys are")[2].partition(". A")[0]
    )
    assert sorted(listed) == sorted(key.replace("_", "-") for key in settings._READERS)


def test_the_index_leads_to_every_page():
    linked = set(re.findall(r"\]\(([^)#]*)", page("README.md")))
    pages = {path.relative_to(ROOT / "docs").as_posix() for path in ROOT.glob("docs/**/*.md")}
    assert pages - linked == {"README.md"}


def test_every_public_name_is_on_one_page_and_explained_on_another():
    listed = set(re.findall(r"`(\w+)`", page("interface.md")))
    names = {name.partition(":")[2] for name in SURFACE["callables"]} | {*physverify.__all__}
    assert {*names, *KINDS, *main.list_commands(None)} - listed == set()
    others = "".join(page(path.name) for path in ROOT.glob("docs/*.md") if path.stem != "interface")
    assert [name for name in names if not re.search(rf"[`.]{name}\b", others)] == []


def test_the_manual_lists_the_rules_in_their_order():
    table = page("order-judge.md").partition("## The rules")[2].partition("\n## ")[0]
    titles = re.findall(r"^\| (.*?) \|", table, re.MULTILINE)[1:]
    assert [re.sub(r"\W", "_", f" {title.lower()}") for title in titles] == [
        rule.__name__ for rule in RULES
    ]
