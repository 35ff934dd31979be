"""What `kind: data` takes from a file: all of it for `finite`, and the columns that are meant."""

import json

import h5py
import netCDF4
import numpy as np
import pytest

from physverify import InputError, read_table, run_data_checks
from physverify.inputs.fields import Reading, snapshots_in
from physverify.kinds.data.keys import DATA
from physverify.kinds.entry import Entry

RUN = "# a history\n# t mass\n0 1.5\n1 1.5\n"
BOTH = pytest.mark.parametrize("value, reason", [(2.5, "finite"), (np.nan, "non-finite")])


@pytest.fixture
def check(tmp_path):
    def check(text, name="f.dat", **keys):
        if text is not None:
            (tmp_path / name).write_text(text)
        return DATA.prepare(Entry.alone({"file": str(tmp_path / name), **keys}))().results[0]

    return check


@BOTH
@pytest.mark.parametrize("other", ["empty", "matrix", "ragged", "records", "title", "reference"])
@pytest.mark.parametrize("where", [{}, {"where": "t > 0"}])
def test_no_dataset_ends_the_search(check, tmp_path, value, reason, other, where):
    with h5py.File(tmp_path / "f.h5", "w") as file:
        file["t"], file["z/phi"] = [0.0, 1, 2], [value, 1]
        if other == "ragged":
            file.create_dataset("a", (4,), h5py.vlen_dtype(float))[0] = [1.0, 2]
        elif other in ("title", "reference"):
            file["a"] = "a title" if other == "title" else file["t"].ref
        elif other == "records":
            file["a"] = np.zeros(4, [("r", [("name", "S2"), ("v", float)])])
        else:
            file["a"] = np.zeros((0,) if other == "empty" else (0, 3))
    assert check(None, "f.h5", finite="all", **where).reason == reason


@BOTH
@pytest.mark.parametrize(
    "text, keys",
    [
        ('{"events": [], "e": [@]}', {}),
        ("t a\n0 1\n1 @\n", {"columns": {"a": "t"}}),
        ('t a\n0 1\n1 2\n{"end": {"e": @}}\n', {}),
        ('e = @\nt a\n0 1\n1 2\n{"b": [1, 2]}\n', {}),
        ('{"a": 1}\n{"a": 2}\nfinal e = @\n', {}),
        ('{"columns": ["t"], "data": [[0], [1]], "e": [@]}', {"bounded": {"t": [0, 1]}}),
        ('{"rows": [' + '{"a": 1}, ' * 1000 + '{"a": 1, "e": @}]}', {"columns": {"b": "rows.a"}}),
        ('{"i": 0, "s": {"n": "x", "r": [1, 2]}}\n{"i": 1, "s": {"n": "x", "r": [1, @]}}\n', {}),
        ('{"i": 0, "r": [], "w": ["a"]}\n{"i": 1, "r": [{"e": @}, 1], "w": []}\n', {}),
        (
            RUN + "# a history\n# t mass e\n2 1.5 1\n3 1.5 @\n",
            {"table": "all", "conserved": "mass"},
        ),
    ],
    ids=range(10),
)
def test_no_place_is_left_out(check, text, keys, value, reason):
    assert check(text.replace("@", json.dumps(value)), finite="all", **keys).reason == reason


def test_other_claims_hide_nothing(check):
    assert check("e = 1\nt,a\n0,1\n1,inf\n", finite="all", bounded={"e": [0, 2]}).status == "FAIL"
    text = "t a\n0 1\n1 2\n\nt b\n0 1\n1 @\n"
    keys = {"finite": "all", "where": "a > 5"}
    assert check(text.replace("@", "nan"), **keys).reason == "non-finite"
    assert check(text.replace("@", "2"), **keys).reason == "nothing-checked"
    assert check('{"a": []}', finite="all").reason == "nothing-checked"
    assert not run_data_checks({"a": [1], "b": {"c": np.nan}}, finite="all").passed


@pytest.mark.parametrize("name, reason", [("crs", "finite"), ("energy", "non-finite")])
@pytest.mark.parametrize("is_named", [False, True])
def test_only_a_holder_of_attributes_may_be_unwritten(check, tmp_path, name, reason, is_named):
    with netCDF4.Dataset(tmp_path / "f.nc", "w") as file:
        file.createDimension("t", 2)
        file.createVariable("sst", "f8", ("t",))[:] = 1
        file.createVariable(name, "i4").long_name = name
        if is_named:
            file["sst"].grid_mapping = "crs: energy"
        elif name == "crs":
            file[name].grid_mapping_name = "mercator"
    assert check(None, "f.nc", finite="all").reason == reason


@pytest.mark.parametrize(
    "line, status",
    [
        ("sigFpe : Enabling floating point exception trapping (NaN, Inf)", "PASS"),
        ("SetNaN : Initialising allocated memory to NaN", "PASS"),
        ("checks enabled [overflow, NaN]", "PASS"),
        ("The run will abort if the residual is NaN", "PASS"),
        ("initial residuals (NaN, Inf)", "FAIL"),
        ("energy check (NaN)", "FAIL"),
        ("Enabling trapping (NaN, Inf); dt = NaN", "FAIL"),
        ("Enabling radiation, initial flux NaN", "FAIL"),
    ],
)
def test_a_banner_may_speak_of_nan(check, line, status):
    assert check(f"{line}\n{RUN}{line}\n{RUN}", finite="all").status == status


def test_nested_rows_are_columns(tmp_path):
    rows = [{"s": {"e": i, "r": [1, 2 * i]}, "t": i} for i in (1, 2)]
    (tmp_path / "f.jsonl").write_text("\n".join(map(json.dumps, rows)))
    table = [(name, each.tolist()) for name, each in read_table(tmp_path / "f.jsonl").items()]
    assert table == [("s.e", [1, 2]), ("t", [1, 2]), ("s.r_1", [1, 1]), ("s.r_2", [2, 4])]


def test_a_restart_is_joined(check):
    jump = RUN + "# a history\n# t mass\n2 1.6\n3 1.6\n"
    with pytest.raises(InputError, match="table: all"):
        check(jump, conserved="mass")
    assert "f.dat:7" in check(jump, conserved="mass", table="all").message
    assert "over 4 rows" in check(RUN + RUN, conserved="m", columns={"m": 2}, table="all").message
    for header in ("t e", "t mass[g]"):
        with pytest.raises(InputError, match="cannot be joined"):
            check(f"{RUN}\n# {header}\n2 1.5\n3 1.5\n", conserved="mass + 0*t", table="all")
    with pytest.raises(InputError, match="in g, kg"):
        check("t m\ns kg\n0 1\n1 1\n\nt m\ns g\n2 1\n3 1\n", conserved="m", table="all")


@pytest.mark.parametrize("header", ["Q [C]", "Q(C)", "Q (1/m)", "Q (W/(m K))", "Q (1)"])
def test_a_unit_may_be_left_out(check, header):
    text = f"n,e\n1,2\n3,4\n\nt [s],{header}\n1,2\n2,4\n"
    assert check(text, equals={"Q": "2*t"}).status == "PASS"
    assert check(text, equals={"q": "3*t"}, columns={"q": "Q"}).status == "FAIL"
    assert check(text, bounded={"Q": [0, 3]}, where="t < 2").status == "PASS"


def test_a_bare_name_is_never_guessed(check, tmp_path):
    table = {"Q (in)": [1], "Q (out)": [2], "v[1]": [1], "k (1/s)": [5], "a": [1], "a (m)": [9]}
    assert run_data_checks(table, equals={"a": "k"}, parameters={"k": 1}).passed
    for subject, words in [("Q", "ambiguous"), ("v", "no column v")]:
        with pytest.raises(InputError, match=words):
            run_data_checks(table, finite=subject)
    with pytest.raises(InputError, match="both sides"):
        run_data_checks(table, equals={"k": "`k (1/s)`"})
    result = check("T = 3\nt [s],T [K]\n0,1\n1,2\n", bounded={"T": [0, 5]})
    assert "not the column T [K]" in result.message
    (history,) = snapshots_in([str(tmp_path / "f.dat")], Reading({"u": "t", "t": 2}))
    assert history.load(["u"])["u"].values.tolist() == [0, 1]


def test_a_matrix_runs_each_value():
    report = run_data_checks({"a": [1, 2]}, bounded={"a": [0, "k"]}, matrix={"k": (1, 2)})
    assert [result.status for result in report.results] == ["FAIL", "PASS"]


def test_a_drift_s_share_and_tolerance_are_of_one_size():
    table = {"a": [10.0, 11.0, 13.0], "b": [-4.0, -4.9, -5.7]}
    (result,) = run_data_checks(table, conserved="a + b", rtol=1e-3).results
    assert "1.3 (0.1 of its size there, 13) from 6; over the tolerance of 0.013" in result.message


def test_the_rows_of_all_tables_are_counted(check):
    assert check(RUN + RUN, finite="all").message == "2 columns finite in 4 rows of 2 tables"


def test_a_line_that_a_command_printed_is_named_in_words():
    entry = Entry.alone({"command": "printf 't m\\n0 1.5\\n1 2.5\\n'", "conserved": "m"})
    assert "from line 3 of the command's output" in DATA.prepare(entry)().results[0].message


def test_a_drift_is_placed_beyond_what_the_digits_explain():
    table = {"a": [0.312345, 0.312346, 0.312344, 0.322345], "b": [0.250001] * 4}
    (result,) = run_data_checks(table, conserved="a + b").results
    assert "over the tolerance of 2e-06 from index 3" in result.message


@pytest.mark.parametrize(
    "text",
    [
        "# vtk DataFile Version 3.0\nheat\nASCII\nDATASET POLYDATA\nPOINTS 1 float\n0 0 0\n",
        "ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n1\nITEM: ATOMS id x\n1 0.5\n",
        "1\nwater\nO 0.0 0.0 0.5\n",
    ],
)
def test_old_line_endings_are_named(check, text):
    with pytest.raises(InputError, match="CR alone"):
        check(text.replace("\n", "\r"), finite="all")
