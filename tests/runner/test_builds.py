"""Nothing old is tested: builds come first, makers before readers, and specs take turns."""

import json
import os
import shutil
import sys
import time

import pytest

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler"),
]

SOURCE = """#include <stdio.h>
#ifndef END
#define END 1
#endif
int main(void) {
    printf("t m\\n0 1\\n1 %d\\n", END);
}
"""
MASS = {"kind": "data", "name": "mass", "command": "./sim", "conserved": "m"}
OTHER = {"kind": "data", "name": "other", "values": {"a": [1]}, "finite": "a"}
BUILD = "sh -c 'echo >> builds; cc -o sim sim.c'"


def spec(project, *entries, name="verify_it.yaml", **top):
    project.write(name, json.dumps({**top, "checks": entries}, indent=1))


@pytest.fixture(params=["configuration", "inner configuration", "top", "entry", "later entry"])
def built(request, repository):
    """A project whose program, in `sim/`, has its build in each of the places."""
    repository.write("sim/sim.c", SOURCE)
    repository.write(".gitignore", "/sim/sim\nbuilds\n")
    mass, other, top = {**MASS, "inputs": "sim.c"}, dict(OTHER), {}
    if request.param == "configuration":
        command = BUILD.replace("'echo", "'cd sim; echo")
        repository.write("pyproject.toml", f'[tool.physverify]\nbuild = "{command}"')
    elif request.param == "inner configuration":
        repository.write("sim/pyproject.toml", f'[tool.physverify]\nbuild = "{BUILD}"')
    elif request.param == "top":
        top["build"] = BUILD
    else:
        (mass if request.param == "entry" else other).update(build=BUILD, inputs="sim.c")
    spec(repository, mass, other, name="sim/verify_it.yaml", **top)
    return repository


def test_a_build_runs_once_and_first_under_k_and_the_cache_and_a_review(built):
    assert (built.run("--cached").code, built.read("sim/builds")) == (0, "\n")
    assert all(check["cached"] for check in built.run("--cached").checks)
    assert built.run("--cached", "-k", "mass").code == 0
    built.commit()
    built.edit("sim/sim.c", "END 1", "END 2")
    for flags in (["-k", "mass"], [], []):
        assert built.run("--cached", *flags).statuses[0] == "FAIL"
    assert built.review().culprits == {("sim/sim.c", 3)}


def test_a_failed_build_is_an_error_at_the_compiler_s_line(built):
    built.run()
    built.edit("sim/sim.c", "END);", "ENDS);", "#endif", "#endif\n#warning old")
    run = built.run("-k", "mass")
    assert (run.code, run.statuses) == (1, ["ERROR"])
    assert run.checks[0]["location"] == {"file": "sim/sim.c", "line": 7}
    assert "ENDS" in run.checks[0]["message"].partition("\n")[0]


@pytest.mark.parametrize(
    ("build", "name", "text", "line"),
    [
        ("gfortran -c src/a.f90", "src/a.f90", "program a\nimplicit none\nx = 1\nend\n", 3),
        ("make -s -C src", "src/a.c", "int a;\nint b = ;\n", 2),
        ("make -C src", "src/Makefile", "all:\n\n    true\n", 3),
        ("cmake -S src -B made", "src/CMakeLists.txt", "project(a NONE)\nnonsense()\n", 2),
        ("rustc src/a.rs", "src/a.rs", "fn main() {\n    b();\n}\n", 2),
        ("false", "verify_it.yaml", "", 2),
    ],
)
def test_the_line_that_each_tool_blames(project, build, name, text, line):
    if not shutil.which(build.split()[0]):
        pytest.skip(f"needs {build}")
    project.write("src/Makefile", "all:\n\tcc -c a.c\n")
    project.write(name, text)
    spec(project, OTHER, build=build)
    assert project.run().checks[0]["location"] == {"file": name, "line": line}


def test_entries_that_build_one_program_in_two_ways_each_get_their_own(project):
    project.write("sim.c", SOURCE)
    ways = [{**MASS, "name": f"end {n}", "build": f"cc -DEND={n} -o sim sim.c"} for n in (1, 2)]
    spec(project, ways[0], MASS, ways[1], {**MASS, "name": "last"})
    assert project.run().statuses == ["PASS", "PASS", "FAIL", "FAIL"]
    assert project.run("-k", "::mass").statuses == ["PASS"]


def test_the_builds_of_all_entries_count(project):
    project.write("sim.c", SOURCE)
    project.call("cc", "-o", "sim", "sim.c")
    spec(project, {**MASS, "build": "true"}, {**OTHER, "build": "cc -DEND=2 -o sim sim.c"})
    assert project.run("-k", "mass").statuses == ["FAIL"]
    spec(project, {**MASS, "build": BUILD}, {**OTHER, "build": "false"})
    assert project.run().statuses == ["PASS", "ERROR"]
    spec(project, {**OTHER, "build": "false"}, {**MASS, "build": BUILD})
    assert project.run("-k", "mass").statuses == ["ERROR"]
    spec(project, MASS, {**MASS, "name": "2", "build": "cc -DEND=2 -o sim sim.c"}, build=BUILD)
    assert project.run().statuses == ["PASS", "FAIL"]


def test_specs_in_two_folders_that_build_one_program_each_run_their_own(project):
    project.write("sim.c", SOURCE)
    for n in (1, 2):
        entry = {**MASS, "command": "sh -c 'sleep 0.5; ../sim'"}
        spec(project, entry, name=f"{n}/verify_it.yaml", build=f"cc -DEND={n} -o ../sim ../sim.c")
    assert project.run("-j2").statuses == ["PASS", "FAIL"]


MIDPOINT = """#include <stdio.h>
int main(void) {
    double y = 1, h = 1.0 / N;
    for (int i = 0; i < N; i++) y -= h * RATE * (y - h / 2 * RATE * y);
    printf("y = %.16e\\n", y);
}
"""
AT_LEVELS = "sh -c 'echo {n} >> builds; cc -DN={n} -DRATE=1 -o sim sim.c'"
SWEEP = {"kind": "refinement", "name": "y", "command": "./sim", "ns": [8, 16, 32, 64], "order": 2}
SWEEP |= {"quantity": "y", "exact": "exp(-1)"}


@pytest.mark.parametrize("is_at_top", [False, True])
def test_a_build_with_n_runs_once_for_each_level(project, is_at_top):
    project.write("sim.c", MIDPOINT)
    top, own = ({"build": AT_LEVELS}, {}) if is_at_top else ({}, {"build": AT_LEVELS})
    spec(project, {**SWEEP, **own}, **top)
    assert project.run().statuses == ["PASS"]
    assert project.read("builds").split() == ["8", "16", "32", "64"]
    project.edit("sim.c", "1.0 / N;", "1.0 / N; char big[N < 32 ? 1 : -1];")
    (check,) = project.run().checks
    assert (check["status"], check["location"]) == ("ERROR", {"file": "sim.c", "line": 3})


def test_the_builds_of_levels_take_none_of_the_check_s_time(project):
    project.write("sim.c", MIDPOINT)
    spec(project, {**SWEEP, "build": AT_LEVELS.replace("cc", "sleep 1.$(({n} / 8)); cc")})
    assert project.run("--timeout", "1").statuses == ["PASS"]


def test_the_search_for_a_cause_builds_its_levels_too(project):
    project.write("sim.c", MIDPOINT.replace("RATE * (y - h / 2 * RATE * y)", "F(y - h / 2 * F(y))"))
    project.edit("sim.c", "int main", "double F(double y) { return RATE * y + y * y; }\nint main")
    project.edit("sim.c", "y = 1, h = 1.0", "y = Y, h = T")
    decay = {"kind": "ode", "name": "decay", "command": "./sim", "order": 2, "t_end": 1}
    decay |= {"equations": {"y": "-y - y^2"}, "y0": {"y": 1}}
    spec(project, {**decay, "build": "cc -DN={n} -DY={y} -DT={t_end} -DRATE=1.1 -o sim sim.c"})
    (cause,) = next(check["diagnosis"] for check in project.run().checks if check["diagnosis"])
    assert cause["factor"] == pytest.approx(1.1, rel=1e-3)


def test_a_build_with_n_is_refused_where_there_are_no_levels(project):
    spec(project, OTHER, build="echo {n}")
    run = project.run()
    assert run.code == 2 and "runs no command at levels" in run.out
    spec(project, OTHER, build="sh -c 'echo ${n} {} | awk {print}'")
    assert project.run().code == 0
    for faulty in ("echo {n}", "make | cat"):
        project.write("pyproject.toml", f'[tool.physverify]\nbuild = "{faulty}"')
        run = project.run()
        assert run.code == 2 and "pyproject.toml:2" in run.out


def test_a_build_has_a_time_limit_of_its_own(project):
    spec(project, {**OTHER, "timeout": 1}, build="sleep 3.2")
    assert project.run().code == 0
    spec(project, OTHER, build="sleep 60")
    run = project.run("--build-timeout", "0.1")
    assert run.reasons == ["timeout"] and "build-timeout" in run.checks[0]["advice"]


def test_a_file_is_read_after_what_makes_it(project):
    project.write("sim.sh", "printf 't m\\n0 1\\n1 2\\n' > out; echo a = 1")
    reader = {"kind": "data", "name": "reader", "file": "out", "conserved": "m"}
    maker = {"kind": "data", "name": "maker", "command": "sh sim.sh", "finite": "all"}
    for entry, flags in (({**maker, "file": "out"}, ["-k", "reader"]), (maker, [])):
        project.write("out", "t m\n0 1\n1 1\n")
        spec(project, reader, entry)
        assert project.run(*flags).statuses[0] == "FAIL"


def test_a_reader_that_runs_apart_from_its_maker_sees_no_old_output(project):
    project.write("sim.sh", "printf 't m\\n0 1\\n1 2\\n' > out")
    maker = {"kind": "data", "name": "maker", "command": "sh sim.sh", "file": "out", "finite": "m"}
    spec(project, {"kind": "data", "name": "reader", "file": "out", "conserved": "m"})
    spec(project, maker, name="verify_maker.yaml")
    project.write("out", old := "t m\n0 1\n1 1\n")
    assert project.run("--shard", "1/2").statuses == ["FAIL"] and project.read("out") == old
    done = project.call(sys.executable, "-m", "pytest", "-p", "no:cacheprovider")
    assert "1 failed, 1 passed" in done.stdout and project.read("out") == old


@pytest.mark.parametrize("name", ["'budget.txt'", "'bud' + 'get.txt'"])
def test_a_reader_that_runs_apart_from_a_python_maker_sees_no_old_output_or_says_so(project, name):
    model = f"def run():\n    with open({name}, 'w') as f: return f.write('t m\\n0 1\\n1 2\\n')"
    project.write("model.py", model)
    project.spec("Result(PASS, str(model.run()))", above="import model", name="verify_maker.py")
    spec(project, {"kind": "data", "name": "reader", "file": "budget.txt", "conserved": "m"})
    project.write("budget.txt", old := "t m\n0 1\n1 1\n")
    run = project.run("--shard", "1/2")
    if "+" in name:
        assert run.statuses == ["PASS"] and "budget.txt was read as it is" in run.out
        return
    assert run.statuses == ["FAIL"]
    project.write("budget.txt", old)
    done = project.call(sys.executable, "-m", "pytest", "-p", "no:cacheprovider")
    assert "1 failed, 1 passed" in done.stdout


def test_a_program_that_another_spec_builds_is_run_again_after_that(project):
    project.write("sim.c", SOURCE)
    project.call("cc", "-o", "sim", "sim.c")
    spec(project, MASS, name="verify_a.yaml")
    spec(project, OTHER, name="verify_b.yaml", build="cc -DEND=2 -o sim sim.c")
    assert project.run("-j1").statuses == ["FAIL", "PASS"]


def test_specs_that_run_programs_in_one_folder_take_turns_in_time_of_their_own(project):
    project.write("sim.sh", "mkdir busy || exit 1; sleep 0.8; rmdir busy; echo a = 1")
    entry = {"kind": "data", "name": "a", "finite": "a", "timeout": 2}
    spec(project, {**entry, "command": "sh sim.sh"})
    spec(project, {**entry, "call": "wrapper:run"}, name="verify_call.yaml")
    wrapper = (
        "import subprocess\ndef run(): return {'a': [subprocess.check_call(['sh', 'sim.sh'])]}"
    )
    project.write("wrapper.py", wrapper)
    for name in ("verify_a.py", "verify_b.py"):
        project.spec("Result(PASS, str(wrapper.run()))", above="import wrapper", name=name)
    assert project.run("-j4").statuses == ["PASS"] * 4


def test_a_spec_says_why_it_is_not_cached(project):
    def why():
        return project.run("--cached").report["not_cached"].get("verify_it.yaml", "")

    project.write("sim.sh", "echo a = 1")
    entry = {"kind": "data", "name": "a", "command": "sh sim.sh", "finite": "a"}
    spec(project, entry)
    assert "inputs" in why() and "Not cached: verify_it.yaml" in project.run("--cached").out
    project.write("deck", "")
    spec(project, {**entry, "inputs": "deck"})
    assert (why(), why()) == ("", "")
    project.write("deck", "1")
    assert why() == "deck has changed"
    project.write("sim.sh", "echo a = 1; echo '#' >> sim.sh\n")
    assert why() == why() == "sim.sh changed while it ran"


def test_the_checks_and_specs_of_an_inner_project_run(project):
    spec(project, OTHER)
    spec(project, OTHER, name="part/physics.yaml")
    table = '[[tool.physverify.data]]\nname = "drift"\nvalues = {m = [1, 2]}\nconserved = "m"'
    project.write("part/pyproject.toml", f'[tool.physverify]\nspecs = "physics.yaml"\n{table}')
    project.write("template/pyproject.toml", "dependencies = {{ physverify }}")
    assert project.run().statuses == ["PASS", "FAIL", "PASS"]
    assert project.run("part").statuses == ["FAIL", "PASS"]
    project.edit("part/pyproject.toml", '"physics.yaml"', '["..", "gone.yaml"]')
    run = project.run()
    assert run.code == 2 and "gone.yaml" in run.out
    project.edit("part/pyproject.toml", '["..", "gone.yaml"]', '"physics.yaml"')
    assert "1 failed, 2 passed" in project.call(sys.executable, "-m", "pytest").stdout
    project.edit("part/pyproject.toml", "specs =", "spec =")
    assert project.run().code == 2


@pytest.mark.parametrize("form", ["{} = 1", "[tool.physverify.{}]", "a = {{{} = 1}}"])
@pytest.mark.parametrize("part", ["a", "'a'", ' "\\"" '])
def test_a_deep_key_is_refused_at_its_line(project, form, part):
    project.write("pyproject.toml", "[tool.physverify]\n" + form.format(".".join([part] * 20_000)))
    run = project.run()
    assert run.code == 2 and "pyproject.toml:2: values are nested" in run.out


def test_requires_skips_for_a_missing_module_but_not_for_a_broken_one_of_the_user_s(project):
    project.write("typo.py", "import nunpy")
    project.write("name.py", "from math import sqr")
    project.spec(*(f"requires({name!r})" for name in ("absent", "absent.part", "typo", "name")))
    run = project.run()
    assert run.statuses == ["SKIP", "SKIP", "ERROR", "ERROR"]
    assert run.checks[2]["location"] == {"file": "typo.py", "line": 1}


def test_with_no_build_a_program_that_is_older_than_its_source_is_an_error(project):
    source = project.write("src/sim.c", SOURCE)
    other = project.write("src/unrelated.c", SOURCE)
    assert project.call("cc", "-o", "sim", source).returncode == 0
    spec(project, MASS)
    later = (project.folder / "sim").stat().st_mtime + 60
    os.utime(other, (later, later))
    assert project.run().code == 0
    os.utime(source, (later, later))
    run = project.run()
    assert (run.code, run.reasons) == (1, ["stale-program"]) and "src/sim.c" in run.out


@pytest.mark.parametrize(
    ("program", "between", "source", "outcome"),
    [
        (0.25, [], 1.25, "stale"),
        (0.25, [], 0.25, "doubted"),
        (0.25, [], 0.3, "doubted"),
        (0.25, [0.6, 0.9], 1.25, "doubted"),  # a copy that had other files to write
        (0, [], 1, "doubted"),  # on a disk that keeps whole seconds
        (0.25, [], 0.2, ""),
    ],
)
def test_an_edit_straight_after_the_compiler_gets_no_plain_pass(
    project, program, between, source, outcome
):
    project.write("sim.c", SOURCE)
    assert project.call("cc", "-o", "sim", "sim.c").returncode == 0
    project.edit("sim.c", "END 1", "END 2")
    spec(project, MASS)
    others = {project.write(f".data/{k}", ""): at for k, at in enumerate(between)}
    for name, at in {"sim": program, "sim.c": source, **others}.items():
        os.utime(project.folder / name, (1e9 + at, 1e9 + at))
    run = project.run()
    assert run.reasons == ["stale-program" if outcome == "stale" else "conserved"]
    assert ("may be out of date" in run.out) == (outcome == "doubted")


def touch(project, *names):
    for name in names:
        later = time.time() + 60
        os.utime(project.folder / name, (later, later))


WITH_HEADERS = {
    "src/sim.c": '#include "flux.h"\n/*\n#include "old.h"\n*/\n'
    + '#ifdef GPU\n#include "gpu.h"\n#endif\n'
    + SOURCE.replace("    printf", '    puts("# a box model of the ocean");\n    printf'),
    "src/flux.h": "#ifndef FLUX\n#define FLUX\n#include <lib/units.h>\n#endif\n",
    **dict.fromkeys(("include/lib/units.h", "src/old.h", "src/gpu.h", "src/tool.c"), ""),
}


@pytest.mark.parametrize(
    ("flags", "edited", "outcome"),
    [
        ("-O2", "src/flux.h", "stale"),
        ("-O2", "include/lib/units.h", "stale"),
        ("-O2", "src/old.h", ""),
        ("-O2", "src/tool.c", ""),
        ("-O2", "src/gpu.h", "doubted"),
        ("-s", "src/sim.c", "stale"),
        ("-s", "src/flux.h", "stale"),
        ("-s", "src/tool.c", "doubted"),
    ],
)
def test_headers_count_as_sources_also_of_a_stripped_program(project, flags, edited, outcome):
    for name, text in WITH_HEADERS.items():
        project.write(name, text)
    assert project.call("cc", flags, "-Iinclude", "-o", "sim", "src/sim.c").returncode == 0
    spec(project, MASS, {**MASS, "name": "again"})
    touch(project, edited)
    run = project.run()
    assert run.reasons == ["stale-program" if outcome == "stale" else "conserved"] * 2
    assert [edited in each["message"] for each in run.checks] == [bool(outcome)] * 2
    assert ("may be out of date" in run.out) == (outcome == "doubted")


@pytest.mark.parametrize(
    ("build", "is_configured", "outcome"),
    [
        ("make", False, "stale"),
        ("make", True, "stale"),
        ("sh -c 'touch end.h; make'", False, ""),  # as configure rewrites its header
        ("sh -c 'test -f sim'", False, "doubted"),
    ],
)
def test_a_build_that_misses_a_header_leaves_a_stale_program(
    project, build, is_configured, outcome
):
    project.write("Makefile", "sim: sim.c\n\tcc -o sim sim.c\n")
    project.write("sim.c", f'#include "end.h"\n{SOURCE}')
    project.write("end.h", "#define END 1\n")
    assert project.call("make").returncode == 0
    project.write("pyproject.toml", f'[tool.physverify]\nbuild = "{build}"' * is_configured)
    spec(project, MASS, **({} if is_configured else {"build": build}))
    for name, at in {"sim.c": 0.5, "sim": 10.5, "end.h": 20.5}.items():
        os.utime(project.folder / name, (1e9 + at, 1e9 + at))
    run = project.run()
    assert run.reasons == ["stale-program" if outcome == "stale" else "conserved"]
    assert ("end.h" in run.out) == bool(outcome)


@pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")
def test_an_include_file_of_fortran_counts(project):
    project.write("sim.f90", "include 'mass.inc'\nprint *, 'm = ', m\nend\n")
    project.write("mass.inc", "real, parameter :: m = 1\n")
    assert project.call("gfortran", "-o", "sim", "sim.f90").returncode == 0
    spec(project, MASS)
    touch(project, "mass.inc")
    assert project.run().reasons == ["stale-program"]


def test_the_times_of_a_checkout_make_no_program_stale(repository):
    repository.write("sim.c", SOURCE)
    repository.call("cc", "-o", "sim", "sim.c")
    spec(repository, MASS)
    repository.commit()
    touch(repository, "sim.c")
    assert (run := repository.run()).code == 0 and "older" not in run.out
    repository.edit("sim.c", "END 1", "END 2")
    repository.commit()
    touch(repository, "sim.c")
    assert repository.run().reasons == ["stale-program"]
    os.utime(repository.folder / "sim", (1e9, 1e9))
    assert (run := repository.run()).code == 0 and "a checkout set" in run.out
