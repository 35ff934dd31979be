"""`physverify mutate` on compiled code, through the specs' builds."""

import shutil
import sys

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("gcov"), reason="needs GCC and gcov")
needs_fortran = pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")

MODEL = """\
    #include <stdio.h>
    double unused(double x) {
        return x / 3;
    }
    double used(double x, double y) {
        volatile double idle = 0.5;
        return x / y;
    }
    int main(int count, char **words) {
        printf("y = %g\\n", used(6, 3));
    }
"""


def entry(build, command="./model", **more):
    keys = {"kind": "data", "name": "y", "command": command, "bounded": "{y: [2, 2]}", **more}
    keys |= {"build": build} if build else {}
    return "checks:\n  - " + "\n    ".join(f"{key}: {value}" for key, value in keys.items())


def mutate(project, *arguments, **keywords):
    return project.physverify(["mutate"], *arguments, **keywords)


def outcomes(run):
    assert "mutants" in run.checks[-1]["evidence"], run.out
    return {each["new"].strip(): each["outcome"] for each in run.checks[-1]["evidence"]["mutants"]}


def messages(run, reason):
    return [check["message"] for check in run.checks if check["reason"] == reason]


def test_the_default_target_is_what_the_build_uses_and_runs(project):
    project.write("model.c", MODEL + "    #if 0\n    @\n    #endif\n")
    project.write("other.c", "double other(double x) { return 2 * x; }")
    project.write("verify_it.yaml", entry("cc -O2 -o model model.c"))
    before = project.snapshot()
    run = mutate(project, "--min-score", "60%")
    assert outcomes(run) == {"volatile double idle = 0.505;": "survived", "return x * y;": "caught"}
    assert (run.code, project.snapshot()) == (1, before)
    assert messages(run, "never-reached") == ["no spec reaches line 3"]
    assert messages(run, "not-mutated") == ["line 13 did not parse"]
    assert "`// physverify: ignore[mutate]`" in run.checks[-2]["advice"]


@pytest.mark.slow
def test_without_coverage_a_survivor_counts_only_if_its_statement_had_an_effect(project):
    project.write("model.c", MODEL.replace("x / y", "x / y + z").replace("idle = 0.5", "z = 0"))
    project.write("verify_it.yaml", entry(f"{shutil.which('cc')} -o model model.c"))
    run = mutate(project, "--target", "model.c:1-7")
    found, evidence = outcomes(run), run.checks[-1]["evidence"]
    assert (found["return x * 3;"], found["return x / y;"]) == ("not-known-to-run", "survived")
    assert (evidence["not_known_to_run"], evidence["score"]) == (3, 0.5)
    why, where = messages(run, "no-coverage")
    assert "calls no GCC" in why
    assert where.startswith("no mutant of line 3 changed any result")


@pytest.mark.slow
def test_what_does_not_compile_hangs_or_crashes_is_no_kill(project):
    program = """
        #include <cstdio>
        constexpr double half = 0.5;
        static_assert(half == 0.5);
        int main() {
            volatile double y = 0, one = 1, *places[] = {&y, nullptr};
            while (*places[0] != 2)
                y += one;
            std::printf("y = %g\\n", y);
        }
    """
    project.write("model.cpp", program)
    project.write("verify_it.yaml", entry("g++ -o model model.cpp", timeout=0.8))
    run = mutate(project)
    found = outcomes(run)
    assert found["constexpr double half = 0.505;"] == "did-not-compile"
    assert (found["y -= one;"], found["while (*places[1] != 2)"]) == ("crashed", "crashed")
    assert (run.checks[-1]["evidence"]["caught"], run.code) == (0, 0)
    assert "1 did not compile" in run.checks[-1]["message"]


@pytest.mark.slow
def test_a_makefile_that_lacks_dependencies_still_compiles_each_mutant(project, tmp_path):
    log = tmp_path / "compiled"
    project.write("factor.h", "static const double factor = 0.5;\n")
    project.write("half.c", '#include "factor.h"\ndouble half(double x) { return factor * x; }\n')
    project.write("unlisted.c", "double ratio(double x, double y) {\n return x / y + 0.0 * x; }\n")
    main = 'int main() { printf("y = %g\\n", half(ratio(8, 2))); }\n'
    project.write(
        "main.c", f"#include <stdio.h>\ndouble half(double), ratio(double, double);{main}"
    )
    rules = "model: main.o half.o\n\tcc -o model main.o half.o unlisted.c\n"
    project.write("Makefile", f"{rules}%.o: %.c\n\tcc -c $< && echo $< >>{log}\n")
    project.write("verify_it.yaml", entry("make"))
    assert project.call("make").returncode == 0  # which leaves objects that look new in a copy
    found = outcomes(mutate(project, "--jobs", "1"))
    assert found["static const double factor = 0.505;"] == "caught"
    assert found["double half(double x) { return factor / x; }"] == "caught"
    assert (found["return x * y + 0.0 * x; }"], found["return 0.0 * x; }"]) == ("caught", "caught")
    assert found["return x / y; }"] == "survived"

    log.unlink()
    mutate(project, "--jobs", "1", "--target", "factor.h", "--target", "half.c")
    # Once with counters and once without; half.c again for each of the two mutants.
    assert log.read_text().split().count("main.c") == 2


@needs_fortran
@pytest.mark.slow
def test_a_module_s_constant_reaches_its_users_under_the_project_s_build(project):
    project.write("values.f90", "module constants\nreal, parameter :: half = 0.5\nend module\n")
    main = "      USE CONSTANTS\r\n      X = 4\r\n      Y = HALF *\r\n     & X\r\n"
    (project.folder / "main.f").write_bytes(
        f"{main}      PRINT *, 'y =', Y\r\n      END\r\n".encode()
    )
    rules = "model: values.o main.o\n\tgfortran -o $@ $^\nmain.o: main.f\n\tgfortran -c $<\n"
    project.write("Makefile", f"{rules}%.o: %.f90\n\tgfortran -c $<\n")
    project.write("pyproject.toml", '[tool.physverify]\nbuild = "make"\n')
    project.write("verify_it.yaml", entry(None))
    found = outcomes(mutate(project))
    assert found == {"real, parameter :: half = 0.505": "caught", "Y = HALF /": "caught"}


@pytest.mark.slow
def test_each_level_s_build_and_private_run_adds_to_the_coverage(project):
    program = """
        #include <stdio.h>
        int main(void) {
            double one = 1, y;
        #if N == 1
            y = one / one;
        #elif N == 2
            y = one * one;
        #else
            y = -one;
        #endif
            printf("x y\\n0 %g\\n1 %g\\n", y, y);
        }
    """
    project.write("model.c", program)
    keys = {"kind": "simulation", "ns": [1, 2], "bounded": "{y: [1, 1]}"}
    project.write("verify_it.yaml", entry("cc -DN={n} -o model model.c", **keys))
    run = mutate(project, "--target", "model.c:main")
    assert set(outcomes(run)) == {"y = one * one;", "y = one / one;"}
    assert messages(run, "never-reached") == ["no spec reaches line 10"]


@pytest.mark.slow
def test_python_and_c_are_scored_together_and_an_outside_program_is_left_clean(project, tmp_path):
    project.write("model.c", MODEL)
    project.write("verify_it.yaml", entry(f"cc -o {tmp_path}/model model.c", f"{tmp_path}/model"))
    project.write("law.py", "def speed(x, t):\n    return x / t\n")
    project.spec("Result(PASS if law.speed(6, 3) == 2 else FAIL)", above="import law")
    found = outcomes(mutate(project))
    assert (found["return x * t"], found["return x * y;"]) == ("caught", "caught")
    assert project.call(tmp_path / "model").stdout == "y = 2\n"


@pytest.mark.parametrize(
    ("build", "arguments", "words"),
    [
        (None, [], "give the spec a build"),
        (None, ["--target", "model.c"], "give the spec a build"),
        ("env true", [], "no spec's build compiles any source"),
        ("cc model.c", ["--target", "other.c"], "no spec's build compiles other.c"),
        (None, ["--target", "model.c:usde"], "did you mean used?"),
        (None, ["--target", "model.c:40-50"], "from 1 to 11"),
        (None, ["--target", "model.c:7-5"], "FIRST-LAST"),
        (None, ["--target", "modle.c:used"], "no such file"),
    ],
)
def test_no_score_is_exit_2(project, build, arguments, words):
    project.write("model.c", MODEL)
    project.write("other.c", "double other(double x) { return 2 * x; }")
    project.write("verify_it.yaml", entry(build, "echo y = 2"))
    run = mutate(project, *arguments)
    assert (run.code, words in " ".join(run.out.split())) == (2, True), run.out


@pytest.mark.slow
def test_a_constant_is_tried_only_if_code_that_runs_may_use_it(project):
    program = """\
        #include <stdio.h>
        static const double weights[] = {0.25, 0.75};
        static const double *rules[] = {weights};
        double never(void) { return **rules; }
        static const double two = 2.0;
        #define TWO two
        static const double tiny = 1e-30;
        int main(void) { printf("y = %g\\n", TWO + tiny); }
    """
    project.write("model.c", program)
    project.write("verify_it.yaml", entry("cc -o model model.c"))
    run = mutate(project)
    assert list(outcomes(run).values()) == ["caught", "not-known-to-run"]
    assert messages(run, "never-reached") == ["no spec reaches lines 2-4"]


def test_a_script_of_cmake_s_never_builds_in_the_user_s_tree(project):
    project.write("model.c", MODEL)
    project.write("build/CMakeFiles/progress.marks", "1")
    project.write("build/Makefile", f"all:\n\tcd {project.folder} && cc -o model model.c\n")
    project.write("verify_it.yaml", entry("make -C build"))
    before, run = project.snapshot(), mutate(project)
    assert (run.code, project.snapshot()) == (2, before)
    assert "let the build run cmake too" in run.checks[-1]["message"]


@pytest.mark.slow
def test_code_that_links_only_when_optimised_has_coverage_too(project):
    project.write("model.c", MODEL.replace("double used", "inline double used"))
    project.write("Makefile", "model: model.c\n\t$(CC) -O2 -o model model.c\n")
    project.write("verify_it.yaml", entry("make"))
    run = mutate(project, "--target", "model.c:2-4", CC=shutil.which("gcc"))
    assert messages(run, "never-reached") == ["no spec reaches line 3"]


def test_sources_that_no_spec_uses_change_nothing_for_python(project):
    project.write("model.c", MODEL)
    project.write("pyproject.toml", '[tool.physverify]\nbuild = "env true"\n')
    project.write("law.py", "def speed(x, t):\n    return x / t\n")
    project.spec("Result(PASS if law.speed(6, 3) == 2 else FAIL)", above="import law")
    assert mutate(project).reasons == ["mutation-score"]


@pytest.mark.slow
def test_without_the_extra_python_is_scored_and_the_rest_has_its_remedy(project):
    project.write("model.c", MODEL)
    project.write("verify_it.yaml", entry("cc -o model model.c"))
    project.write("law.py", "def speed(x, t):\n    return x / t\n\ndef other(x):\n    return -x\n")
    project.spec("Result(PASS if law.speed(6, 3) == 2 else FAIL)", above="import law")
    start = (
        "import sys; sys.modules['tree_sitter'] = None; import physverify.__main__ as m; m.main()"
    )
    for targets, code, has_remedy in (
        ([], 0, True),
        (["model.c"], 2, True),
        (["law.py:speed"], 0, False),
    ):
        flags = [word for target in targets for word in ("--target", target)]
        done = project.call(sys.executable, "-c", start, "mutate", *flags)
        words = " ".join(done.stdout.split())
        assert (done.returncode, "pip install tree-sitter " in words) == (code, has_remedy), words
    assert "no spec reaches" not in words
