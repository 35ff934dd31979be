"""`physverify init --command`: one run of a code, and the entry that is written from it."""

import shlex
import shutil
import sys
import tempfile

import pytest
import yaml
from click.testing import CliRunner
from helpers.projects import ROOT

from physverify.core import clock
from physverify.frontends.cli import main

pytestmark = pytest.mark.slow

PYTHON = shlex.quote(sys.executable)
# Advection by upwind differences. Each test adds what it reads, and what it writes at each time.
FLOW = """
import sys, numpy as np
n, leak = 32, 0
{start}
x = (np.arange(n) + 0.5) / n
rho = 2 + np.sin(2 * np.pi * x)
for k in range(3):
    t = k / 8
    {write}
    for _ in range(n // 4):
        rho = (rho + np.roll(rho, 1)) / 2 * (1 - leak)
"""
TABLE = "np.savetxt(f'out_{k}.dat', np.c_[x, rho], header=f't = {t}\\nx rho')"


@pytest.fixture
def init(project, monkeypatch, tmp_path):
    (project.folder / ".git").mkdir()
    monkeypatch.chdir(project.folder)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))  # where failed runs are kept

    def call(command, *more):
        arguments = ["init", "--command", command, *more]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return call


@pytest.fixture
def entry(project, init):
    def written(words="", *more, start="", write=TABLE):
        project.write("flow.py", FLOW.format(start=start, write=write))
        before = set(project.folder.rglob("*"))
        done = init(f"{PYTHON} flow.py {words}", *more)
        assert done.exit_code == 0, done.output
        assert set(project.folder.rglob("*")) - before == {project.folder / "verify_solver.yaml"}
        return yaml.safe_load(project.read("verify_solver.yaml"))["checks"][0]

    return written


def example(project, name, *tools):
    if not all(map(shutil.which, tools)):
        pytest.skip(f"needs {tools}")
    left_out = shutil.ignore_patterns("verify_*", "dam", "heat")
    shutil.copytree(ROOT / "examples" / name, project.folder, ignore=left_out, dirs_exist_ok=True)


def test_an_entry_is_green_at_once_and_red_on_a_later_leak(project, entry):
    found = entry()
    assert found["command"].endswith(" {here}/flow.py")
    assert (found["file"], found["t_end"], found["conserved"]) == ("out_*.dat", 0.25, ["rho"])
    assert "yours to confirm" in project.read("verify_solver.yaml")
    assert project.run().statuses == ["PASS", "PASS"]
    project.edit("flow.py", "32, 0", "32, 1e-4")
    assert project.run().code == 1


def test_the_trials_time_limit_does_not_outlive_it(entry):
    entry("", "--timeout", "30")
    assert clock.used() == 0  # or a later study in this process would find its time spent


def test_a_leak_is_named_and_not_claimed(project, entry):
    assert "conserved" not in entry(start="leak = 1e-4")
    assert "rho was not conserved. That is a fault" in project.read("verify_solver.yaml")
    assert "# conserved: {rho: {rtol: FILL_IN}}" in project.read("verify_solver.yaml")


@pytest.mark.parametrize("fault", ["rho[3] = np.nan if k == 2 else rho[3]", "rho = 2 + x"])
def test_a_run_that_broke_down_or_stood_still_gives_no_green_entry(project, entry, fault):
    assert entry(write=f"{fault}; {TABLE}")["bounded"] == {"rho": "FILL_IN"}
    assert project.run().code == 2


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        (
            "np.savetxt(f'a.b0.out1.{k:03}.tab', np.c_[x, rho], header=f'time={t}\\nx1v rho'); "
            "np.savez(f'restart_{k}', x=x, t=t, rho=rho, old=rho); "
            "open('a.hst', 'a').write('time mass\\n' * (not k) + f'{t} {rho.mean()}\\n')",
            {"file": "a.b*.out*.*.tab", "columns": {"x": "x1v"}, "conserved": ["rho"]},
        ),
        (
            "np.savetxt(f'u{k}.txt', np.c_[x, rho])",
            {"file": "u*.txt", "columns": {"x": 1, "c2": 2}, "conserved": ["c2"]},
        ),
        (
            "np.savez(['first', 'half', 'final'][k], x=x, t=t, rho=rho)",
            {"t_end": 0.25, "conserved": ["rho"]},
        ),
        (
            "np.savez(f'a_{k}', x=x, t=t, rho=rho); np.savez(f'b_{k}', x=x, t=t, c=2 * rho)",
            {"file": ["a_*.npz", "b_*.npz"], "conserved": ["rho", "c"]},
        ),
        (
            "print('step mass peak\\n' * (not k) + f'{k} {rho.mean()} {rho.max()}')",
            {"file": None, "columns": {"t": "step"}, "t_end": 2, "conserved": ["mass"]},
        ),
        (
            "[np.savetxt(f'b{b}.{k}.tab', part, header=f'time={t}\\nx1v rho') "
            "for b, part in enumerate(np.split(np.c_[x, rho], [10]))]",
            {"file": "b*.*.tab", "conserved": ["rho"]},
        ),
        (f"t *= 1.0123456; {TABLE}", {"t_end": 0.25}),
    ],
)
def test_the_fields_are_found_in_what_a_run_writes(project, entry, write, expected):
    found = entry(write=write)
    assert {key: found.get(key) for key in expected} == expected
    assert set(project.run().statuses) == {"PASS"}


@pytest.mark.parametrize(
    ("write", "axes"),
    [
        ("np.save(f'rho_{k}', np.outer(rho, x))", "xy"),
        ("np.savetxt(f'rho_{k}.txt', rho)", "x"),
        ("np.savetxt(f'rho_{k}.txt', np.outer(rho, x))", "xy"),
    ],
)
def test_arrays_without_coordinates_ask_for_a_domain(project, entry, write, axes):
    assert entry(write=write)["domain"] == dict.fromkeys(axes, "FILL_IN")
    project.edit("verify_solver.yaml", ": FILL_IN", ": [0, 1]")
    assert set(project.run().statuses) == {"PASS"}


def test_levels_come_from_a_deck_and_the_commented_claims_can_be_switched_on(project, entry):
    project.write("cases/deck.txt", "@n@")
    found = entry("cases/deck.txt", start="n = int(open(sys.argv[1]).read())")
    assert (found["deck"], found["ns"]) == ("cases/deck.txt", [64])
    switched = ["ns: [64]", "ns: [64, 128, 256, 512]", "# order: 2", "order: 1", "# exact", "exact"]
    project.edit("verify_solver.yaml", *switched, "sin(x - t)", "2 + sin(2*pi*(x - t))")
    assert project.run().statuses == ["PASS"] * 3


def test_equations_and_a_baseline_are_suggested(project, entry):
    entry()
    project.edit("verify_solver.yaml", "# baseline", "baseline")
    assert project.physverify(["bless"]).code == 0
    assert (project.folder / "baselines/solver.npz").exists()
    project.edit("verify_solver.yaml", "# equations", "equations")
    assert any("equations" in check["id"] for check in project.run().checks)


def test_files_that_are_opened_unasked_are_found(project, entry):
    project.write("deck.txt", "include more.txt  # and not notes.txt")
    for name in ("more.txt", "notes.txt", "table.dat", "hidden"):
        project.write(name, "")
    start = "[open(name) for name in ('more' + '.txt', 'table.dat', 'hid' + 'den')]"
    assert entry("deck.txt", start=start)["deck"] == ["deck.txt", "more.txt", "table.dat", "hidden"]


def test_the_source_that_a_failed_run_blames_gets_no_folder(project, entry):
    project.write("src/main.f90", "")
    project.write("hidden", "")
    start = "print('At line 9 of file src/main.f90'); open('hid' + 'den')"
    found = entry(start=start)
    assert found["deck"] == "hidden" and "commands" not in found


def test_old_output_is_no_deck_and_its_folder_is_made(project, entry):
    project.write("out/out_0.dat", "old")
    found = entry("out", write=TABLE.replace("f'out_", "f'{sys.argv[1]}/out_"))
    assert (found.get("deck"), found["commands"][0]) == (None, "mkdir -p out")
    assert set(project.run().statuses) == {"PASS"}


def test_a_c_code_is_built_and_its_spec_may_be_elsewhere(project, init):
    example(project, "dam_break", "make", "cc")
    done = init("./dam dam.in cells={n}", "checks/verify_dam.yaml", "--order", "1")
    assert done.exit_code == 0
    assert "build: make -C .." in project.read("checks/verify_dam.yaml")
    assert project.run().statuses == ["PASS"] * 4


def test_a_level_may_be_fixed_by_the_build(project, entry):
    project.write("size.txt", "")
    build = "sh -c 'echo {n} > size.txt'"
    found = entry("", "--build", build, "--order", "1", start="n = int(open('size.txt').read())")
    assert (found["build"], found["ns"]) == (build, [64, 128, 256, 512])
    assert set(project.run().statuses) == {"PASS"}


def test_a_fortran_code_is_built_by_cmake_and_its_namelist_is_found(project, init):
    example(project, "heat_blocks", "cmake", "make", "gfortran")
    (project.folder / "Makefile").unlink()
    lists = "cmake_minimum_required(VERSION 3.10)\nproject(heat Fortran)\n"
    project.write("CMakeLists.txt", f"{lists}add_executable(heat heat.f90)")
    project.edit("heat.nml", "@blocks@", "2", "@kappa@", "0.1", "@t_end@", "0.25")
    assert init("OMP_NUM_THREADS=1 build/heat > log").exit_code == 0
    assert "deck: heat.nml" in project.read("verify_solver.yaml")
    assert project.run().statuses == ["PASS"] * 2


@pytest.mark.parametrize(
    ("command", "more", "words"),
    [
        ("sim -DLEVEL={n}", [], "not refinements"),
        ("sh -c 'echo no deck; exit 3'", [], "exited with code 3\n  | no deck"),
        ("sleep 30", ["--timeout", "0.6"], "give --timeout"),
        ("echo done", [], "it wrote no file"),
        ("./absent", [], "there is no ./absent"),
        ("./absent", ["--build", "false"], "the build failed"),
        ("echo {dt}", [], "blank for dt"),
        ("echo | cat", [], "no shell"),
        ("echo 'open", [], "cannot be split"),
        ("", [], "names no program"),
        ("cat < absent", [], "there is no file absent"),
        ("echo", ["--kind", "pde"], "--kind simulation"),
        ("touch {here}/ran", ["verify_old.yaml"], "--force"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(project, init, command, more, words):
    project.write("verify_old.yaml", "mine")
    before = project.snapshot()
    done = init(command, *more)
    assert (done.exit_code, project.snapshot()) == (2, before)
    assert words in done.output


def test_times_in_names_are_one_series_with_or_without_a_point(entry):
    found = entry(write="np.savetxt(f'snap-{k / 2:g}.txt', np.c_[x, rho], header='x rho')")
    assert found["file"] == "snap-*.txt"
