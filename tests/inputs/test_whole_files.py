"""`finite: all` passes only if it saw every number, and a format that is not read is named."""

import gzip
import random

import h5py
import numpy as np
import pytest

from physverify import InputError, read_table, run_data_checks


@pytest.fixture
def check(tmp_path):
    def check(content, name="f.dat", **claims):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        (result,) = run_data_checks(tmp_path / name, **(claims or {"finite": "all"})).results
        return result

    return check


@pytest.mark.parametrize("bad", ["nan", "NaN", "-Infinity", "inf"])
@pytest.mark.parametrize(
    "text",
    [
        "t,a\n0,@\n1,@\n",
        "t a\n0 (1+2j)\n1 (@+0j)\n",
        "t,a\n0,tensor(1.5)\n1,tensor(@)\n",
        "run,m\n#1,2\n#2,@\n",
        "t a\n0 1\n1 2\n\nt a\n0 1\n1 @\n",
        "t a\n0 1\n1 2\nthe final energy = @\n",
        "E = 1\nv = 1 @ 3\n",
        '{"t": [0, 1], "e": "@"}',
        '{"t": [0, 1], "e": ["1", "@"]}',
    ],
)
def test_no_place_hides_a_value(check, text, bad):
    assert check(text.replace("@", "2.5")).status == "PASS"
    assert check(text.replace("@", bad)).reason == "non-finite"


def test_the_log_around_json_counts(check):
    assert "f.dat:1" in check('E = nan\n{"a": 1}\n').message


@pytest.mark.parametrize(
    "text",
    [
        "tmax = inf\nt a\n0 1\n1 2\nchecked, and no NaN found\n",
        "norm,e\ninf,0.1\nl2,0.2\nl1,0.3\n",
        '{"t": [0, 1], "name": "nan-test", "norm": "inf norm"}',
    ],
)
def test_words_are_no_values(check, text):
    assert check(text).status == "PASS"


def test_one_bad_value_anywhere_in_a_random_log_never_passes(check):
    generator = random.Random(0)
    for _ in range(150):
        width, lines, places = generator.randint(2, 4), [], []
        delimiter = generator.choice([",", ";", "\t", " ", ""])  # the last is a fixed width
        for _ in range(generator.randint(1, 3)):
            lines += [[generator.choice(["", "A title of some five words"])], list("wxyz"[:width])]
            for _ in range(generator.choice([2, 5, 50])):
                places.append(len(lines))
                lines.append([f"{generator.uniform(-9, 9):.4f}" for _ in range(width)])

        def text(lines=lines, delimiter=delimiter):
            rows = (delimiter.join(c.rjust(0 if delimiter else 9) for c in row) for row in lines)
            return "\n".join(rows) + "\n"

        assert check(text()).status == "PASS"
        bad = generator.choice(["NaN", "-nan", "-Infinity", "+Infinity", "∞", "*" * 9, ""])
        lines[generator.choice(places)][generator.randrange(width)] = bad
        try:
            status = check(text()).status
        except InputError:
            continue
        assert status == "FAIL", text()


@pytest.mark.parametrize(
    "name, text",
    [
        ("f.csv", "t,E,r\n0,1.5,\n1,1.5,2\n"),
        ("f.tsv", "t\tE\tr\n0\t1.5\t\n1\t1.5\t2\n"),
        ("f.dat", "t E r\n0 1.5 n/a\n1 1.5 *****\n"),
        ("f.json", '[{"t": 0, "E": 1.5}, {"t": 1, "E": 1.5, "r": 2}]'),
    ],
)
def test_a_gap_is_an_error_only_where_it_is_used(check, name, text):
    assert check(text, name, conserved="E").status == "PASS"
    for claims in ({"finite": "all"}, {"bounded": {"2*r": [0, 9]}}):
        with pytest.raises(InputError, match=r"(column|of) r "):
            check(text, name, **claims)


def test_hdf5_links_and_vector_cells(check, tmp_path):
    with h5py.File(tmp_path / "part.h5", "w") as file:
        file["E"] = [1.0, np.nan]
    with h5py.File(tmp_path / "f.h5", "w") as file:
        file["t"], file["E"] = [0.0, 1.0], h5py.ExternalLink("part.h5", "E")
        file["loop"] = h5py.SoftLink("/")
    assert check(None, "f.h5").reason == "non-finite"
    (tmp_path / "part.h5").unlink()
    with pytest.raises(InputError, match="E links to data that is missing"):
        check(None, "f.h5")
    assert check(None, "f.h5", finite="t").status == "PASS"
    for dtype, cell in [("(2,)f8", [1, np.nan]), (complex, complex(1, np.inf))]:
        with h5py.File(tmp_path / "v.h5", "w") as file:
            file["t"] = [0.0, 1.0]
            file.create_dataset("v", (2,), np.dtype(dtype))[1] = cell
        assert check(None, "v.h5").reason == "non-finite"


def test_packed_hdf5_values_are_unpacked(tmp_path):
    with h5py.File(tmp_path / "f.h5", "w") as file:
        file["T"] = np.int16([100, -999])
        file["T"].attrs.update(scale_factor=0.5, add_offset=250.0, _FillValue=-999)
    with pytest.warns(UserWarning, match="missing values"):
        assert np.array_equal(read_table(tmp_path / "f.h5")["T"], [300, np.nan], equal_nan=True)


@pytest.mark.parametrize(
    "name, content, words",
    [
        ("m.vtu", '<?xml version="1.0"?>\n<VTKFile type="Grid">\n0 0\n1 0\n', "ends before"),
        ("m.vtk", b"# vtk DataFile Version 2.0\nBINARY\n\0\xff", "ends before"),
        ("m.xmf", '<?xml version="1.0"?>\n<Xdmf>\n', "ends before"),
        ("m.e", b"CDF\x02\0\0", "NetCDF"),
        ("m.msh", "$MeshFormat\n2.2 0 8\n", "Gmsh"),
        ("m.dat", "VARIABLES = x y\nZONE N=3, E=1, F=FEPOINT\n0 0\n", "Tecplot mesh"),
        ("p", "FoamFile\n{\n}\n2\n(\n1\n2\n)\n", "OpenFOAM"),
        ("a.gro", "title\n1\n    1SOL     OW    1   0.126   1.624   1.679\n", "GRO"),
        ("f.csv.gz", gzip.compress(b"t\n1\n", mtime=0), "gzip"),
    ],
    ids=range(9),
)
def test_other_formats_are_refused_by_name(check, name, content, words):
    with pytest.raises(InputError, match=words):
        check(content, name)


def test_a_plain_table_may_have_the_suffix_xyz(check):
    assert check("x y z\n0 0 1.5\n0 1 2.5\n", "heights.xyz").message.startswith("3 columns")


def solver_log(line, *words):
    rows = (f"{k} 1.0\n{line.format(k=k, r=10.0**-k, x=x)}\n" for k, x in enumerate(words, 1))
    return "t E\n0 1.0\n" + "".join(rows)


@pytest.mark.parametrize(
    "line",
    [
        "norm {x}: {r}",
        "|r|_{x} = {r}",
        "iter {k} {x}: {r}",
        "iter {k}: {x} = {r}",
        "L2 = {r} {x} = {r}",
        "residual (norm: {x}) = {r}",
        "norm: {x} {r}",
        "iter {k} L2 {r} {x} {r}",
    ],
)
def test_inf_may_name_a_norm(check, line):
    assert check(solver_log(line, "inf", "inf", "inf")).status == "PASS"
    blown_up = solver_log(line, "inf", "inf", "inf").replace("0.001", "inf")
    assert check(blown_up).reason == "non-finite"


@pytest.mark.parametrize(
    ("line", "first"),
    [
        ("norm = {x}", "inf"),
        ("iter {k} norm={x} res={r}", "inf"),
        ("step {k} energy {x}", "inf"),
        ("iter {k} L2 {x}", "inf"),
        ("step {k} energy {x} in {r} s", "2.5"),
        ("norm: {x} {r}", "2.5"),
        ("iter {k} L2 {r} {x} {r}", "2.5"),
        ("iter {k} {x}: {r}", "2.5"),
    ],
)
def test_inf_as_a_value_fails_with_the_remedy_for_a_name(check, line, first):
    result = check(solver_log(line, first, "inf", "inf"))
    assert result.reason == "non-finite" and "Linf" in result.advice
