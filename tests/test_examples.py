import shutil

import pytest
from helpers.projects import PHYSVERIFY, ROOT

pytestmark = pytest.mark.slow


def copy(project, example, tool="sh"):
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    shutil.copytree(ROOT / "examples" / example, project.folder, dirs_exist_ok=True)


def parameter(name, factor):
    return [{"kind": "parameter", "name": name, "factor": factor}]


@pytest.mark.parametrize(
    ("example", "tool", "file", "old", "new", "diagnosis"),
    [
        ("nbody", "sh", "nbody.py", "0.3,", "0.303,", parameter("mb", 1.01)),
        ("reaction", "sh", "kinetics.py", "1e4", "1e3", parameter("k3", 0.1)),
        (
            "heat",
            "sh",
            "plate.py",
            "T, T[-2]",
            "T, T[-1]",
            [{"kind": "boundary", "where": "x = 1.5"}],
        ),
        (
            "c_program",
            "cc",
            "pendulum.c",
            "- DAMPING",
            "+ DAMPING",
            [{"kind": "term", "equation": "rate", "term": "-c*rate", "factor": -1}],
        ),
        (
            "flow",
            "sh",
            "projection.py",
            "NU = 0.02",
            "NU = 0.022",
            [{"kind": "term", "equation": "U", "term": "nu*laplacian(U)", "factor": 1.1}],
        ),
        (
            "fortran_program",
            "gfortran",
            "rod.f90",
            "side + c",
            "side + c / 2",
            [{"kind": "term", "equation": "u", "term": "-c*u", "factor": 0.5}],
        ),
    ],
)
def test_an_example_passes_and_its_fault_is_named(
    project, example, tool, file, old, new, diagnosis
):
    copy(project, example, tool)
    assert project.run().report["severity"] == "NONE"
    project.write(file, project.read(file).replace(old, new))
    run = project.run()
    assert (run.code, run.statuses[0], run.checks[0]["diagnosis"]) == (1, "FAIL", diagnosis)


@pytest.mark.parametrize(
    ("example", "tool", "file", "old", "new", "failed", "words"),
    [
        (
            "dam_break",
            "cc",
            "dam.c",
            "q.h * q.h / 2",
            "q.h * q.h / 2.2",
            "order h",
            "does not decrease",
        ),
        (
            "dam_break",
            "cc",
            "dam.c",
            "    } else {",
            "        for (int i = 0; i < n; i++) s.q[GHOSTS + i].hu = 0;\n    } else {",
            "same restart",
            "first at t = 0.5",
        ),
        (
            "heat_blocks",
            "gfortran",
            "heat.f90",
            "2:) = T(width, :,",
            "2:) = T(width - 1, :,",
            "same two blocks",
            "along x = 0.5",
        ),
    ],
)
def test_a_simulation_passes_and_its_fault_is_placed(
    project, example, tool, file, old, new, failed, words
):
    copy(project, example, tool)
    before = {path.name for path in project.folder.iterdir()}
    assert set(project.run().statuses) == {"PASS"}
    made = {path.name for path in project.folder.iterdir()} - before
    ignored = (ROOT / ".gitignore").read_text("utf-8").splitlines()
    assert all(f"/examples/{example}/{name}" in ignored for name in made)
    project.edit(file, old, new)
    run = project.run()
    first = next(check for check in run.checks if check["status"] == "FAIL")
    assert (run.code, first["id"].endswith(failed)) == (1, True), run.out
    assert words in first["message"]


def test_scipy_s_integrator_passes(project):
    copy(project, "libraries")
    assert project.run("verify_solve_ivp.yaml").statuses == ["PASS"] * 3


def test_pasted_functions_never_change_and_go_stale_with_the_spec(project):
    copy(project, "fortran_program", "gfortran")
    printed = project.call(*PHYSVERIFY, "source", "verify_rod.yaml", "--language", "fortran")
    assert printed.stdout == project.read("mms.f90")
    project.write("verify_rod.yaml", project.read("verify_rod.yaml").replace("c: 2", "c: 3"))
    run = project.run()
    assert run.statuses == ["FAIL"]
    assert "physverify source now prints" in run.checks[0]["advice"]


def test_no_spec_is_long():
    specs = (ROOT / "examples").glob("*/verify_*.yaml")
    lengths = {spec.parent.name: len(spec.read_text("utf-8").splitlines()) for spec in specs}
    longer = {name for name, length in lengths.items() if length > 15}
    assert longer == {"orbit", "dam_break", "heat_blocks"}
    assert max(lengths["dam_break"], lengths["heat_blocks"]) <= 25
