import json
import subprocess

import pytest
from helpers.projects import PHYSVERIFY, block, environment, is_running

FAILING, PASSING = "Result(FAIL, 'wrong sign')", "Result(PASS)"


def edit(project, file, tool="Edit", key="file_path", cwd="."):
    return {
        "hook_event_name": "PostToolUse",
        "cwd": str(project.folder / cwd),
        "tool_name": tool,
        "tool_input": {key: str(project.folder / file)},
    }


def hook(project, event, *flags, **env):
    typed = event if isinstance(event, str) else json.dumps(event)
    env = {"CLAUDE_PROJECT_DIR": "", **env}
    done = project.call(*PHYSVERIFY, "hook", *flags, typed=typed, **env)
    assert done.stdout == ""
    assert "Traceback" not in done.stderr
    return done.returncode, done.stderr


def test_it_is_silent_until_an_edit_breaks_the_physics_and_then_says_what_the_manual_shows(project):
    project.add_equations()
    event = edit(project, "damped_oscillator.py")
    assert hook(project, event) == (0, "")
    project.break_damping()
    assert hook(project, event) == (2, block("text", "docs/assistants.md", 1))


@pytest.mark.parametrize(
    ("file", "keys", "code"),
    [
        ("src/solver.F90", {"tool": "Write"}, 2),
        ("gone/deleted.jl", {"tool": "MultiEdit"}, 2),
        ("study.ipynb", {"tool": "NotebookEdit", "key": "notebook_path"}, 2),
        ("cards/own.json", {}, 2),
        ("params.txt", {}, 2),
        ("NOTES.txt", {}, 0),
        ("README.MD", {}, 0),
        (".claude/settings.json", {}, 0),
        ("solver.py", {"tool": "Read"}, 0),
        ("solver.py", {"tool": "Bash", "key": "command"}, 0),
    ],
)
def test_which_edits_run_the_specs(project, file, keys, code):
    project.spec(FAILING)
    project.write(".claude/settings.json", "{}")
    assert hook(project, edit(project, file, **keys))[0] == code


def test_the_project_is_that_of_the_edited_file(project):
    for folder in ("broken", "sound", "empty"):
        project.write(f"{folder}/src/solver.c", "")
        project.git("init", "-q", folder)
    project.spec(FAILING, name="broken/checks/verify_it.py")
    project.spec(PASSING, name="sound/checks/verify_it.py")
    launch = {"CLAUDE_PROJECT_DIR": str(project.folder)}
    code, words = hook(project, edit(project, "broken/src/solver.c", cwd="sound"), **launch)
    assert (code, words.splitlines()[2:]) == (
        2,
        [
            f"Paths are from {project.folder / 'broken'}.",
            "Run `physverify run checks/verify_it.py --html report.html` for convergence plots.",
        ],
    )
    for folder in ("sound", "empty"):
        event = edit(project, f"{folder}/src/solver.c", cwd="broken")
        assert hook(project, event, **launch) == (0, "")


def test_a_worktree_is_its_own_project_and_a_submodule_its_parent_s(project):
    project.git("init", "-q")
    project.git("commit", "-q", "--allow-empty", "-m", "Start")
    project.git("worktree", "add", "-q", ".claude/worktrees/new")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", project.folder, "lib")
    project.spec(FAILING)
    in_worktree = edit(project, ".claude/worktrees/new/solver.py")
    assert hook(project, in_worktree) == (0, "")
    assert hook(project, edit(project, "lib/solver.py"))[0] == 2
    project.spec("Result(FAIL, 'in the worktree')", name=".claude/worktrees/new/verify_it.py")
    assert "in the worktree" in hook(project, in_worktree)[1]


def test_the_nearest_configuration_sets_the_policy_and_old_test_results_are_left_out(project):
    project.git("init", "-q")
    project.spec(FAILING)
    project.spec(PASSING, "Result(INCONCLUSIVE, 'too coarse')", name="part/verify_it.py")
    project.write("part/pyproject.toml", '[tool.physverify]\nfunctional = "missing.xml"\n')
    event = edit(project, "part/solver.py")
    assert hook(project, event) == (0, "")
    project.write("part/pyproject.toml", '[tool.physverify]\nfail-on = "low"\n')
    assert "- INCONCLUSIVE [limit] c1: too coarse" in hook(project, event)[1]
    project.write("part/pyproject.toml", '[tool.physverify]\nfail-on = "lo"\n')
    assert "must be low, medium or high (at pyproject.toml:2)" in hook(project, event)[1]


def test_a_linked_folder_and_a_package_with_no_specs_belong_to_the_project(project, tmp_path):
    project.git("init", "-q")
    project.spec(FAILING, name="app/verify_it.py")
    project.write("core/pyproject.toml", "[tool.physverify]\ntimeout = 5\n")
    (tmp_path / "elsewhere").mkdir()
    (project.folder / "lib").symlink_to(tmp_path / "elsewhere")
    assert [hook(project, edit(project, f"{x}/solver.py"))[0] for x in ("core", "lib")] == [2, 2]


def test_with_no_repository_the_project_is_found_from_anywhere(project):
    project.spec(FAILING, name="sim/verify_it.py")
    project.write("sim/src/solver.py", "")
    project.write("other/README", "")
    for cwd in ("sim/src", "other"):
        assert hook(project, edit(project, "sim/src/solver.py", cwd=cwd))[0] == 2


def test_a_compiler_s_complaint_reaches_the_model(project):
    project.write("sim.c", "int main(void) {\n    doble x;\n}\n")
    entry = {"kind": "refinement", "name": "sim", "build": "cc sim.c", "command": "./a.out {n}"}
    project.write("verify_it.yaml", json.dumps({"checks": [{**entry, "ns": [1, 2], "order": 2}]}))
    assert "it printed: sim.c:2:5: error" in hook(project, edit(project, "sim.c"))[1]


def test_specs_in_a_home_or_a_shared_folder_are_not_started(project):
    project.spec(FAILING, name="other/verify_it.py")
    assert hook(project, edit(project, "scratch.py"))[0] == 2
    assert hook(project, edit(project, "scratch.py"), HOME=str(project.folder)) == (0, "")
    project.folder.chmod(0o1777)
    assert hook(project, edit(project, "scratch.py")) == (0, "")


def test_stop_sends_the_model_back_once(project):
    project.spec(FAILING)
    event = {"hook_event_name": "Stop", "cwd": str(project.folder), "stop_hook_active": False}
    assert hook(project, event)[0] == 2
    assert hook(project, {**event, "stop_hook_active": True}) == (0, "")
    assert hook(project, event, "--no-such-flag")[0] == 2
    assert hook(project, {**event, "stop_hook_active": True}, "--no-such-flag") == (0, "")


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ("1 +", "could not be loaded: SyntaxError"),
        (
            "print('{\"decision\": 1}') or os.abort()",
            "crashed: Aborted (signal 6) (at verify_it.py:",
        ),
        ("Result(INCONCLUSIVE)", "Nothing was tested"),
    ],
)
def test_no_evidence_is_exit_2(project, check, words):
    project.spec(check, above="import os")
    code, said = hook(project, edit(project, "solver.py"))
    assert code == 2
    assert words in said


def test_the_deadline_ends_the_workers_and_keeps_what_was_found(project):
    started = project.add_hanging_spec()
    project.spec(FAILING, name="verify_a.py")
    project.spec(PASSING, name="verify_z.py")
    project.write("pyproject.toml", "[tool.physverify]\njobs = 1\n")
    code, words = hook(project, edit(project, "solver.py"), "--deadline", "4")
    assert (code, words.splitlines()[0]) == (2, "physverify: 3 of 3 checks did not pass.")
    assert "wrong sign" in words
    assert words.count("not finished within the deadline of 4 s") == 2
    assert not is_running(started())


def test_many_long_failures_give_a_short_summary_of_every_spec(project):
    project.spec(*["Result(FAIL, 'x' * 9000)"] * 200, name="verify_a.py")
    project.spec(FAILING, name="verify_b.py")
    _, words = hook(project, edit(project, "solver.py"))
    assert len(words) < 10_000
    assert "wrong sign (at verify_b.py:6)\n- and 191 more, in verify_a.py\n" in words


def test_parallel_hooks_take_turns(project):
    above = """
        import os, time
        def alone():
            os.mkdir("in use")
            time.sleep(0.3)
            os.rmdir("in use")
            return Result(PASS)
    """
    project.spec("alone()", above=above)
    event = project.write("event", json.dumps(edit(project, "solver.py")))
    env = environment(CLAUDE_PROJECT_DIR="")
    with event.open() as a, event.open() as b, event.open() as c:
        hooks = [subprocess.Popen([*PHYSVERIFY, "hook"], stdin=each, env=env) for each in (a, b, c)]
    assert [each.wait() for each in hooks] == [0, 0, 0]


@pytest.mark.parametrize(
    ("event", "code", "words"),
    [
        ("", 2, "must be a hook's event"),
        ("[" * 100_000, 2, "must be a hook's event"),
        ("[]", 2, "not an object"),
        ('{"tool_input": {"file_path": 5}}', 2, "file_path in the hook's event must be a path"),
        ('{"hook_event_name": "PreToolUse"}', 1, "serves PostToolUse and Stop"),
    ],
    ids=range(5),
)
def test_an_event_that_cannot_be_served_says_so(project, event, code, words):
    found, said = hook(project, event)
    assert found == code
    assert words in said
