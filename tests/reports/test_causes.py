"""One fault is told once, and two faults are never told as one."""

import json
import shutil

import pytest
from helpers.projects import ROOT

from physverify import run_data_checks, run_ode_checks
from physverify.core.report import Report
from physverify.reports import github, junit, markdown, sarif, terminal
from physverify.reports.causes import causes_of


@pytest.mark.slow
def test_one_wrong_damping_is_one_cause_in_two_specs(project):
    project.add_example()
    project.break_damping()
    shutil.copy(ROOT / "examples/verify_damped_oscillator.yaml", project.folder)
    run = project.run()
    (cause,) = run.report["causes"]
    assert len(cause["checks"]) == 6 and "`-c*v`" in cause["message"]
    assert run.out.startswith("1 cause closed the gate:") and len(run.out.splitlines()) < 32
    line = project.line_of("damped_oscillator.py", "def integrate(")
    assert f"the solver is at damped_oscillator.py:{line}" in run.out


def twice_as_fast(y0, t_end, n_steps):
    return y0 * (1 - 2 * t_end / n_steps) ** n_steps


def half_as_fast(y0, t_end, n_steps):
    return y0 * (1 - 0.5 * t_end / n_steps) ** n_steps


def decay(solver):
    keys = {"args": ["y0", "t_end", "n_steps"], "equations": {"x": "-x"}, "y0": {"x": 1}}
    return run_ode_checks(solver, order=1, t_end=1, **keys).results


def test_two_solvers_and_two_assertions_stay_apart():
    table = run_data_checks({"a": [1, 2], "b": [2, 1]}, conserved=["a", "b"]).results
    report = Report([*decay(twice_as_fast), *decay(half_as_fast), *table])
    assert [len(each.results) for each in causes_of(report)] == [1] * 4


def test_every_format_tells_of_a_shared_cause_once():
    report = Report([x for _ in range(3) for x in decay(twice_as_fast) if x.failed])
    for result in report.results:
        result.spec, result.advice = "verify_it.py", "Mend it."
    assert terminal.render(report).count("Also FAIL") == 2
    assert github.annotations(report).count("\n") == 1
    assert len(json.loads(sarif.render(report))["runs"][0]["results"]) == 1
    assert "1 cause closed the gate" in markdown.render(report)
    for document in (junit.render(report), markdown.render(report)):
        assert document.count("Mend it.") == 1
    assert junit.render(report).count("<failure") == 3
