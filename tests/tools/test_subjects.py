"""`run --against`: an entry may follow a rename, but not be pointed at something else."""

import json

import pytest
from helpers.projects import Project, principle

FILES = {
    "out.csv": "t,E,m,p\n0,1,1,0.31415\n1,1,1,0.31415\n",
    "golden/out.csv": "t,E,m,p\n0,1,1,0.27182\n1,1,1,0.27182\n",
    "two.txt": "t E\n0 1\n1 1\n\n\nt E\n0 2\n1 2\n",
    "header.csv": "t,Etot\n0,1\n1,1\n",
    "wider.csv": "t,q\n0,0.5772\n1,0.5772\n",
    "first.csv": "t,z\n0,1\n1,1\n",
    "sim.sh": "cat out.csv",
    "stored.sh": "cat golden/out.csv",
    "fast.py": "def square(x): return x * x\ndef old_name(x): return x * x\n"
    "def moved(x): return x * x\ndef area(x, y): return x + y\ndef slope(x, y): return 1\n"
    "def errors(n): return {'u': n**-2.0, 'v': 3 * n**-2.0}\n",
    "slow.py": "def square(x): return x**2\n",
}
# The change also makes these edits, and renames first.csv.
EDITS = {
    "header.csv": ("Etot", "energy"),
    "wider.csv": ("t,", "t,new,", "0,0.", "0,5,0.", "1,0.", "1,5,0."),
    "fast.py": ("old_name", "new_name", "def moved(x): return x * x", "from slow import moved"),
    "slow.py": ("def square", "def moved(x): return x * x\ndef square"),
}
DATA, AGREE = "kind: data, file: out.csv", "kind: agree, formula: x^2, variables: {x: [1, 2]}"
CARD = f"kind: card, card: {json.dumps(principle(validationEnvelopes={'E': [0, 2]}))}"
SLOPE = "kind: derivative, function: 'fast:area', derivative: 'fast:slope'"
ERRORS = "kind: refinement, function: 'fast:errors', ns: [4, 8, 16], order: 2"
STENCIL = "kind: stencil, function: 'numpy:gradient', derivative: 1, order: 1"

# name -> the entry, an old and a new text in it, and the finding's words if there is one
ENTRIES = {
    "remapped": (
        f"{DATA}, columns: {{x: E}}, conserved: x",
        "x: E",
        "x: m",
        "x was E, and is now m",
    ),
    "by number": (f"{DATA}, columns: {{x: 2}}, finite: x", "x: 2", "x: 3", "x was 2, and is now 3"),
    "shadowed": (f"{DATA}, conserved: E", "conserved", "columns: {E: m}, conserved", "E was E"),
    "in a bound": (
        f"{DATA}, bounded: {{p: [0, E]}}",
        "bounded",
        "columns: {E: m}, bounded",
        "E was",
    ),
    "swapped": (f"{DATA}, monotone: {{E: increasing}}", "E:", "m:", "was E, and is now m"),
    "file": (f"{DATA}, conserved: p", "out", "golden/out", "file was out.csv, and is now golden"),
    "table": ("kind: data, file: two.txt, table: 1, conserved: E", ": 1", ": 2", "table was 1"),
    "program": ("kind: data, command: sh sim.sh, finite: p", "sim", "stored", "was sim.sh"),
    "module": (f"{AGREE}, function: 'fast:square'", "fast", "slow", "was fast:square"),
    "card": (f"{CARD}, output: {{file: out.csv}}", "csv", "csv, columns: {E: m}", "E of output"),
    "row": (f"{CARD}, output: {{file: out.csv, row: last}}", "last", "first", "row of output"),
    "error": (f"{ERRORS}, error: u", ": u", ": v", "the error was u, and is now v"),
    "wrt": (f"{SLOPE}, variables: {{x: [1, 2], y: [1, 2]}}, wrt: x", "t: x", "t: y", "by x was"),
    "grid": (f"{STENCIL}, grid: uneven", "uneven", "uniform", "the grid was uneven"),
    "header": (
        "kind: data, file: header.csv, columns: {x: Etot}, finite: x",
        "Etot",
        "energy",
        None,
    ),
    "own name": ("kind: data, file: header.csv, finite: Etot", "Etot", "energy", None),
    "shifted": ("kind: data, file: wider.csv, columns: {x: 2}, conserved: x", "2", "3", None),
    "alias": (
        f"{DATA}, columns: {{x: t}}, finite: x",
        "{x: t}, finite: x",
        "{y: t}, finite: y",
        None,
    ),
    "one more": (f"{DATA}, finite: [t]", "finite: [t]", "columns: {y: m}, finite: [t, y]", None),
    "renamed file": ("kind: data, file: first.csv, finite: z", "first", "second", None),
    "respelt": (f"{DATA}, finite: m", "out", "./out", None),
    "flag": ("kind: data, command: sh sim.sh 1.e-3, finite: t", "1.e-3", "--dt 2.e-3", None),
    "renamed": (f"{AGREE}, function: 'fast:old_name'", "old_name", "new_name", None),
    "moved": (f"{AGREE}, function: 'fast:moved'", "fast", "slow", None),
}


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    """All those changes at once, in one run."""
    project = Project(tmp_path_factory.mktemp("subjects") / "project")

    def write(change):
        entries = (f"  - {{name: {name}, {change(*row[:3])}}}\n" for name, row in ENTRIES.items())
        project.write("verify_it.yaml", "checks:\n" + "".join(entries))

    for name, text in FILES.items():
        project.write(name, text)
    write(lambda text, old, new: text)
    project.git("init")
    project.commit()
    write(str.replace)
    for name, edits in EDITS.items():
        project.edit(name, *edits)
    project.git("mv", "first.csv", "second.csv")
    return project.review()


@pytest.mark.parametrize("name", ENTRIES)
def test_only_another_subject_is_a_finding(reviewed, name):
    words = ENTRIES[name][3]
    own = [each for each in reviewed.checks if each["label"].startswith((f"{name} (", f"{name}:"))]
    own += [each for each in reviewed.checks if each["label"] == name]
    failures = [each["message"] for each in own if each["verdict"] == "fail"]
    assert own and len(failures) == bool(words), failures
    assert all(words in message for message in failures), failures


def test_a_column_is_held_through_a_split_and_in_a_check_that_failed(repository):
    entry = "  - {{name: {}, kind: data, file: out.csv, columns: {{x: {}}}, finite: {}}}\n".format
    repository.write("out.csv", "t,E,m,bad\n0,1,1,1\n1,1,1,nan\n")
    repository.write("verify_it.yaml", "checks:\n" + entry("all", "E", "[t, x]"))
    repository.commit()
    for column, code in (("E", 0), ("m", 1)):
        split = entry("all", "E", "t") + entry("rest", column, "x")
        repository.write("verify_it.yaml", f"checks:\n{split}")
        assert repository.review().code == code
    repository.write("verify_it.yaml", "checks:\n" + entry("all", "bad", "x"))
    repository.commit()
    repository.edit("verify_it.yaml", "bad", "m")
    assert "the column for x was bad, and is now m" in repository.review().out


REACTOR = """\
a, b, fuel, idle = 3, 1, 0, 4
print("t,a,b,idle")
for t in range(3):
    print(f"{t},{a - t},{b + t},{idle}")
"""
RENAME, SUM = ("t,a,b", "t,fuel,product"), "conserved: {{{}: {{rtol: {}}}}}".format
TIGHTER, BOUND = SUM("fuel + product", 1e-11), "bounded: {fuel: {max: 5}}"


@pytest.mark.parametrize(
    ("script", "edits", "entries", "code"),
    [
        ("sim.py", RENAME, [f"{BOUND}, {SUM('fuel + product', 1e-9)}"], 0),
        ("sim.py", RENAME, [f"{BOUND}, {TIGHTER}"], 0),
        ("src/reactor.py", RENAME, [BOUND, TIGHTER], 0),
        ("src/sim.py", (), ["bounded: {a: {max: 5}}", SUM("a + b", 1e-11)], 0),
        ("src/reactor.py", RENAME, [BOUND, SUM("fuel + product", 1e-3)], 1),
        ("src/reactor.py", RENAME, [f"{BOUND}, {SUM('fuel + product', 1e-3)}"], 1),
        ("src/reactor.py", RENAME, [BOUND.replace("5", "9"), TIGHTER], 1),
        ("sim.py", RENAME, [f"{BOUND.replace('5', '9')}, {TIGHTER}"], 1),
        ("src/reactor.py", RENAME, [TIGHTER], 1),
        ("src/reactor.py --easy", RENAME, [BOUND, TIGHTER], 1),
        ("sim.py", (*RENAME, "b + t", "b"), [BOUND, SUM("idle", 1e-11)], 1),
        ("sim.py", (*RENAME, "b + t", "b"), [BOUND, f"columns: {{fuel: idle}}, {TIGHTER}"], 1),
    ],
)
def test_assertions_are_held_through_a_move_a_rename_and_a_split(
    repository, script, edits, entries, code
):
    def write(script, entries, name):
        entry = "  - {{name: {}{}, kind: data, command: python {}, {}}}\n".format
        lines = (entry(name, index, script, each) for index, each in enumerate(entries))
        repository.write("verify_it.yaml", "checks:\n" + "".join(lines))

    repository.write("sim.py", REACTOR)
    write("sim.py", [f"bounded: {{a: {{max: 5}}}}, {SUM('a + b', 1e-9)}"], "whole")
    repository.commit()
    (repository.folder / "sim.py").unlink()
    repository.write(script.split()[0], REACTOR)
    repository.edit(script.split()[0], *edits)
    write(script, entries, "part" if entries[1:] else "whole")
    run = repository.review()
    assert (run.code, "[review]" in run.out or not code) == (code, True), run.out
    assert all(each["verdict"] != "fail" for each in run.checks if each["family"] == "data")
    if "0.001" in entries[-1]:
        (finding,) = (each for each in run.findings if each["status"] == "FAIL")
        assert "was 1e-09, and is now 0.001" in str(finding) and "gone" not in run.out


def test_a_choice_that_is_swapped_for_another_is_still_tried(repository):
    keys = "function: 'orbit:f', formula: l*(l + 1), variables: {l: {values: [0, 1, 2, 3]}}"
    repository.write("verify_it.yaml", f"checks: [{{kind: agree, name: a, {keys}}}]")
    repository.write("orbit.py", "def f(l): return [0, 2, 6, 12, 20][int(l)]")
    repository.commit()
    repository.edit("orbit.py", "6", "5")
    repository.edit("verify_it.yaml", "2, 3", "3, 4")
    assert "the base's fail on the new code" in repository.review().out


BATCH = """\
def run():
    a, b = [0.7 / (1 + k) for k in range(9)], [0.013 * k for k in range(9)]
    return {"a": a, "b": b, "c": [1 - x - y for x, y in zip(a, b)]}
def stored():
    return run()
"""
TIDY = (
    "conserved: {c + b + a: {rtol: 1e-10}}",
    "monotone: {a: strictly decreasing, b: strictly increasing}",
)


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        (("", ""), 0),
        (("1e-10", "1e-3"), 1),
        (("strictly increasing", "increasing"), 1),
        ((", b: strictly increasing", ""), 1),
        (("c + b + a", "c + b + a - a - b - c + 1"), 1),
        ((":run", ":stored"), 1),
    ],
)
def test_a_split_may_move_its_module_reorder_its_terms_and_tighten(repository, edit, code):
    entry = "  - {{name: {}, kind: data, call: '{}:run', {}}}\n".format
    claims = "conserved: a + b + c, monotone: {a: decreasing, b: strictly increasing}"
    repository.write("model.py", BATCH)
    repository.write("verify_it.yaml", "checks:\n" + entry("all", "model", claims))
    repository.commit()
    (repository.folder / "model.py").unlink()
    repository.write("kinetics/batch.py", BATCH)
    split = "".join(entry(f"part{i}", "kinetics.batch", each) for i, each in enumerate(TIDY))
    repository.write("verify_it.yaml", "checks:\n" + split.replace(*edit))
    run = repository.review()
    assert (run.code, "[review]" in run.out) == (code, bool(code)), run.out
