"""The record of each kind, and the one way in which kinds run the user's code."""

import sys

import pytest

import physverify
from physverify.checks import Stopped
from physverify.core import clock, job_options
from physverify.kinds import KINDS
from physverify.kinds.record import Key, kind_named
from physverify.runner.entries import json_schema
from physverify.user_code.functions import NamedCode, returned
from physverify.user_code.project import Build, Project, Recipe


@pytest.mark.parametrize("kind", KINDS)
def test_every_key_states_its_direction(kind):
    for name, key in kind_named(kind).keys.items():
        assert isinstance(key, Key) and callable(key.direction), name
        assert not (key.is_required and key.default is not None), name


@pytest.mark.parametrize("kind", KINDS)
def test_every_key_is_explained_once_and_an_editor_gets_that(kind):
    record = kind_named(kind)
    assert sorted(" ".join(record.meanings).split()) == sorted(record.keys)
    shapes = json_schema()["properties"]["checks"]["items"]["allOf"]
    assert all(
        key["description"] for key in shapes[[*KINDS].index(kind)]["then"]["properties"].values()
    )


def test_a_key_cannot_be_made_without_a_direction():
    with pytest.raises(TypeError, match="direction"):
        Key({})


def test_a_checker_takes_its_subject_by_position_or_name_and_leaves_out_none():
    keys = {"order": 2, "ns": (4, 8, 16, 32), "floor": None}
    assert physverify.run_refinement_checks(lambda n: n**-2, **keys).passed
    assert not physverify.run_refinement_checks(function=lambda n: 1 / n, **keys).passed
    with pytest.raises(ZeroDivisionError):
        physverify.run_refinement_checks(lambda n: 1 / 0, **keys)
    with pytest.raises(TypeError, match="function"):
        physverify.run_agree_checks(formula="x")
    with pytest.raises(physverify.InputError, match="did you mean order"):
        physverify.run_refinement_checks(abs, ordre=2)


def test_a_call_under_the_project_s_interpreter_has_the_job_s_options(project, monkeypatch):
    project.write(
        "model.py",
        """
        from physverify.core import job_options
        def options(): return [job_options.search_timeout, job_options.project_folders]
        """,
    )
    monkeypatch.setattr(job_options, "search_timeout", 7.0)
    monkeypatch.setattr(job_options, "project_folders", ["own"])
    elsewhere = Project(str(project.folder), sys.executable)
    assert elsewhere.call(returned, NamedCode("model:options")) == [7.0, ["own"]]


def test_a_command_or_a_build_that_runs_out_of_time_says_so(monkeypatch):
    monkeypatch.setattr(clock, "deadline", lambda: 0.0)
    words = [sys.executable, "-c", "import time; time.sleep(60)"]
    for run in (
        lambda: Project().build(Build(words, timeout=0.01)),
        lambda: Project().output(Recipe(words)),
    ):
        with pytest.raises(Stopped) as stopped:
            run()
        assert stopped.value.result.reason == "timeout"


def test_an_ode_of_a_function_imports_no_cards_tables_or_programs(project):
    project.add_equations()
    script = (
        "import sys; from physverify.runner.loader import load\n"
        "(check,) = load('verify_damped_oscillator.yaml', None)\n"
        "assert check.run().passed; print(*sys.modules)"
    )
    imported = project.call(sys.executable, "-c", script).stdout.split()
    unused = (
        *("kinds.cards", "kinds.sources", "kinds.solver_program", "inputs.tables"),
        *("inputs.contents", "user_code.commands", "user_code.programs"),
    )
    assert "physverify.kinds.ode.check" in imported
    assert [name for name in unused if f"physverify.{name}" in imported] == []


def test_a_method_is_refused_for_want_of_an_instance_and_src_is_pointed_out(project):
    project.write("src/pack/model.py", "class Rod:\n    def solve(self, n): return 1 / n")
    entry = "{kind: refinement, name: a, ns: [2, 4], order: 1, function: '%s:Rod.solve'}"
    project.write("verify_it.yaml", f"checks: [{entry % 'pack.model'}, {entry % 'src/pack.model'}]")
    second, first = (check["message"] for check in project.run().checks)
    assert "needs an instance" in first and "write src/pack.model" in second
