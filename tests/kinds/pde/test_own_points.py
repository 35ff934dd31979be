"""Fields on points, and at times, of their own."""

import sys

import numpy as np
import pytest
from helpers.projects import PHYSVERIFY

from physverify import InputError, run_pde_checks

pytestmark = pytest.mark.slow

PIPE = {
    "order": 2,
    "domain": {"x": [0, 1]},
    "boundaries": {"v": {"x": 0}, "p": {"x": "insulated"}},
    "parameters": {"k": 2},
    "equations": {"p": "-k*diff(v, x)", "v": "-diff(p, x)"},
    "t_end": 0.4,
}
STEPPED = ["source", "initial", "t_end", "n", "n_steps"]


def leapfrog(source, initial, t_end, n, n_steps=None, k=2.0, extra=0, change=lambda fields: None):
    """Sound in a closed pipe. The velocity is on the faces, and half a step ahead."""
    faces, h = np.linspace(0, 1, n + 1, retstep=True)
    centres, steps = faces[1:] - h / 2, n_steps or int(4 * n * t_end) + 1
    dt, p, v = t_end / steps, initial(centres)[0], initial(faces)[1]
    v[1:-1] += dt / 2 * (source(faces[1:-1], 0.0)[1] - np.diff(p) / h)
    for step in range(steps + extra):
        p += dt * (source(centres, (step + 0.5) * dt)[0] - k * np.diff(v) / h)
        v[1:-1] += dt * (source(faces[1:-1], (step + 1) * dt)[1] - np.diff(p) / h)
    fields = {"p": {"x": centres, "values": p}, "v": {"x": faces, "values": v, "t": t_end + dt / 2}}
    return change(fields) or fields


def statuses(report):
    return [result.status for result in report.results]


def test_a_scheme_staggered_in_space_and_time_passes():
    assert statuses(run_pde_checks(leapfrog, **PIPE, conserved=["p"])) == ["PASS"] * 2
    assert statuses(run_pde_checks(leapfrog, **PIPE, args=STEPPED)) == ["PASS"] * 3


def test_its_faults_are_named():
    (result,) = run_pde_checks(leapfrog, **PIPE, options={"k": 2.1}).results
    assert [(x["term"], x["factor"]) for x in result.diagnosis] == [("-k*diff(v, x)", 1.05)]
    report = run_pde_checks(leapfrog, **PIPE, args=STEPPED, options={"extra": 1})
    assert report.results[-1].reason == "wrong-steps"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda f: {"x": f["p"]["x"], "p": f["p"]["values"], "v": f["v"]}, "order-confirmed"),
        (lambda f: f["v"].update(t=0.4), "order-too-low"),
        (lambda f: f["v"].update(t=0.0), "time-not-on-grid"),
        (lambda f: f["v"].update(x=f["p"]["x"]), "wrong-shape"),
        (lambda f: f["v"]["values"].put(3, np.nan), "non-finite"),
    ],
)
def test_each_field_is_read_where_and_when_it_says(change, reason):
    assert run_pde_checks(leapfrog, **PIPE, options={"change": change}).results[0].reason == reason


@pytest.mark.parametrize(
    ("keys", "change", "words"),
    [
        ({}, lambda f: {**f, "v": {"values": f["v"]["values"]}}, "its v lacks x"),
        ({}, lambda f: {**f, "v": {"x": f["v"]["x"]}}, "its v lacks values"),
        ({}, lambda f: {"p": f["p"]}, "x, p, v are needed"),
        ({}, lambda f: f["v"].update(x=f["v"]["x"] / 2), "return the whole grid"),
        ({"conserved": "p^2/k + v^2"}, lambda f: None, "on one set of points"),
    ],
)
def test_fields_that_cannot_be_placed_are_refused(keys, change, words):
    with pytest.raises(InputError, match=words):
        run_pde_checks(leapfrog, **PIPE, **keys, options={"change": change})


PROGRAM = """
import json, sys
import numpy as np
from mms import *
n = int(sys.argv[1])
faces, h = np.linspace(0, 1, n + 1, retstep=True)
centres = faces[1:] - h / 2
q = mms_boundary_q(0.0) + h * np.r_[0, np.cumsum(mms_source_u(centres))]
u = np.cumsum(np.r_[0, h * (mms_source_q(faces[1:-1]) - q[1:-1] * %s)])
u += mms_boundary_u(0.0) + h / 2 * (mms_source_q(0.0) - q[0])
fields = {"u": (centres.tolist(), u.tolist()), "q": (faces.tolist(), q.tolist())}
%s
"""
AS_JSON = 'print(json.dumps({k: {"x": x, "values": v} for k, (x, v) in fields.items()}))'
AS_TABLES = """
for name, (x, values) in fields.items():
    print("x", name, *("\\n%r %r" % row for row in zip(x, values)), "\\n")
"""


@pytest.mark.parametrize(
    ("printing", "factor", "code"), [(AS_JSON, 1, 0), (AS_TABLES, 1, 0), (AS_TABLES, 1.02, 1)]
)
def test_a_program_prints_json_or_a_table_for_each_field(project, printing, factor, code):
    project.write(
        "verify_it.yaml",
        f"""
        checks:
          - kind: pde
            name: a flux on the faces
            command: {sys.executable} solve.py {{n}}
            order: 2
            domain: {{x: [0, 1]}}
            equations: {{u: "-diff(q, x)", q: "-q - diff(u, x)"}}
        """,
    )
    project.write(
        "mms.py", project.call(*PHYSVERIFY, "source", "verify_it.yaml", "-l", "python").stdout
    )
    project.write("solve.py", PROGRAM % (factor, printing))
    run = project.run()
    assert (run.code, run.statuses[0]) == (code, "FAIL" if code else "PASS")
