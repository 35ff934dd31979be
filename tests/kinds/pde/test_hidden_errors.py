"""Faults and terms that lie under a larger error at the levels that were asked for."""

import json
import re
import shutil
from pathlib import Path

import pytest

from physverify.kinds.pde.check import read_spec
from physverify.kinds.pde.source_code import source_code

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler"),
]


def outlet(project, order, t_end, *edits):
    entry = {
        "command": "./outlet {n} {t_end}",
        "order": 2,
        "domain": {"x": [0, 1]},
        "equations": {"u": "0.015*laplacian(u) - 0.2*diff(u, x)"},
        "t_end": t_end,
    }
    project.write("mms.h", source_code(read_spec({**entry, "args": ["n", "t_end"]}).problem, "c"))
    code = Path(__file__).with_name("outlet.c").read_text()
    for old, new in edits:
        assert old in code
        code = code.replace(old, new)
    project.write("outlet.c", code)
    entry |= {
        "kind": "pde",
        "name": "it",
        "build": f"cc -O2 -DOUTLET={order} -o outlet outlet.c -lm",
    }
    project.write("verify_it.yaml", json.dumps({"checks": [entry]}))
    return project.run()


@pytest.mark.parametrize("t_end", [0.15, 0.3, 0.4, 1])
def test_a_first_order_wall_fails_under_a_larger_error_inside(project, t_end):
    run = outlet(project, 1, t_end)
    assert run.reasons == ["order-too-low"]
    assert "the error at x = 1 falls only at order 1" in run.out and "norm: l2" not in run.out


def test_a_wall_that_only_the_finest_levels_show_is_a_warning(project):
    run = outlet(project, 1, 0.033)
    assert run.reasons[0] == "order-unsteady" and "at x = 1 seems to fall only" in run.out


def test_a_second_order_wall_needs_no_finer_grid(project):
    run = outlet(project, 2, 1)
    assert run.reasons == ["order-confirmed"] and "added runs" not in run.out


def test_finer_grids_show_the_terms_of_a_short_run(project):
    run = outlet(project, 2, 0.1)
    assert run.reasons == ["order-confirmed"] and "added runs" in run.out


@pytest.mark.parametrize("t_end", [0.004, 0.008])
def test_a_run_too_short_for_a_first_order_wall_to_show_is_a_warning(project, t_end):
    run = outlet(project, 1, t_end)
    assert run.reasons[0] == "order-unsteady" and "too short to test the wall at x = 1" in run.out
    longer = re.search(r"about (\S+) times as long", " ".join(run.out.split()))
    assert outlet(project, 1, t_end * float(longer[1])).reasons == ["order-too-low"]


@pytest.mark.parametrize("t_end", [0.008, 0.033])
def test_a_second_order_wall_passes_in_a_short_run(project, t_end):
    assert outlet(project, 2, t_end).reasons[0] == "order-confirmed"


@pytest.mark.parametrize(("t_end", "grids"), [(1e-6, "every grid"), (2.7e-4, "coarsest grids")])
def test_a_program_that_takes_one_step_gets_a_warning(project, t_end, grids):
    run = outlet(project, 2, t_end)
    assert run.reasons[0] == "order-unmeasured" and grids in run.out and "longer t_end" in run.out


@pytest.mark.parametrize(
    ("t_end", "old", "new"),
    [
        (1e-6, "mms_source(", "0.5 * mms_source("),
        (1e-6, "mms_source(", "0.95 * mms_source("),
        (2.7e-4, "mms_source(", "0.5 * mms_source("),
        (1e-6, "mms_boundary(0, step * dt)", "mms_boundary(0, 0)"),
        (0.1, "(step - 1) * dt", "0"),
    ],
)
def test_a_short_run_excuses_no_wrong_term(project, t_end, old, new):
    assert outlet(project, 2, t_end, (old, new)).reasons[0] in ("error-plateau", "wrong-limit")
