"""`physverify lab`, and its critics."""

import difflib
import json
import os
import sys

import pytest
from helpers.expressions import needs_tsc
from helpers.projects import block

from physverify.tools.lab import critics, surfaces

GRID = "def left(i, n):\n    return (i + n - 1) % n\n\n\ndef right(i, n):\n    return (i + 1) % n\n"
LINK = "--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+../..\n\\ No newline at end of file\n"
TEST = "python -c 'import grid; assert grid.left(3, 8) == 2'"


@pytest.fixture
def lab(project):
    project.write("grid.py", GRID)

    def run(*arguments, change=("i + n - 1", "i - 1"), file="grid.py", patch=None, **keys):
        old = project.read(file).splitlines(True)
        new = [line.replace(*change) for line in old]
        patch = patch or "".join(difflib.unified_diff(old, new, f"a/{file}", f"b/{file}"))
        project.write("../proposal.yaml", json.dumps({"patch": patch, "commands": [TEST], **keys}))
        before = project.snapshot()
        done = project.physverify(["lab"], "../proposal.yaml", *arguments)
        assert project.snapshot() == before
        return done

    return run


def test_the_manual_s_proposal_verifies_and_a_wrong_rewrite_that_passes_the_tests_does_not(project):
    project.write("grid.py", GRID)
    project.write("test_grid.py", "import grid\nassert grid.left(3, 8) == 2")
    project.write("proposal.yaml", block("yaml", "docs/lab.md"))
    run = project.physverify(["lab"], "proposal.yaml")
    assert (run.code, run.statuses) == (0, ["PASS"] * 4)
    project.edit("proposal.yaml", "(i - 1) % n", "i % n - 1")
    run = project.physverify(["lab"], "proposal.yaml")
    assert (run.code, run.statuses) == (1, ["PASS", "FAIL", "PASS", "FAIL"])
    assert "at i = 0, n = 1: the baseline is 0, and the candidate is -1" in run.out
    assert project.read("grid.py") == GRID


def test_swapped_parameters_a_second_line_of_commands_and_other_prefixes(project, lab):
    sides = dict.fromkeys(("baseline", "candidate"), "grid.py:left")
    entry = {"kind": "expression", "name": "e", "variables": {"i": [1, 3], "n": [1, 3]}, **sides}
    assert lab(change=("left(i, n)", "left(n, i)"), experiments=[entry]).statuses[1] == "FAIL"
    patch = "--- old/grid.py\n+++ new/grid.py\n@@ -1,2 +1,3 @@\n+# cells\n"
    patch += "".join(f" {line}" for line in GRID.splitlines(True)[:2])
    assert lab(patch=patch, commands="true\n# and\nfalse\n").statuses[:2] == ["PASS", "FAIL"]


def test_a_workspace_s_package_is_the_patched_one(project, lab):
    project.write("packages/cells/size", "8\n")
    (project.folder / "node_modules").mkdir()
    (project.folder / "node_modules/cells").symlink_to("../packages/cells")
    command = "grep 8 node_modules/cells/size"
    assert lab(file="packages/cells/size", change=("8", "9"), commands=[command]).code == 1


def test_what_regresses_refutes_and_what_is_undecided_does_not_verify(project, lab):
    def verdict(run):
        return run.code, run.checks[-1]["status"]

    assert verdict(lab(change=("i + n - 1", "i - 2"))) == (1, "FAIL")
    assert verdict(lab(change=("def right", "def next"))) == (1, "FAIL")
    assert verdict(lab(commands=["false"])) == (1, "INCONCLUSIVE")
    assert verdict(lab(commands=[])) == (1, "INCONCLUSIVE")
    unsupported = {"kind": "expression", "name": "e", "baseline": "abs(1)", "candidate": "1"}
    assert verdict(lab(experiments=[unsupported])) == (1, "INCONCLUSIVE")


def test_the_project_s_specs_run_on_both_sides(project, lab):
    project.add_example()
    project.spec("Result(FAIL, 'known')")
    assert lab().code == 0
    run = lab(file="damped_oscillator.py", change=("= 0.4", "= 0.5"))
    assert (run.code, run.checks[1]["location"]["file"]) == (1, "verify_damped_oscillator.py")
    run = lab(file="verify_damped_oscillator.py", change=("order=2", "order=1"))
    assert (run.code, "check-weakened" in run.reasons) == (1, True)


@pytest.mark.parametrize(
    ("patch", "words"),
    [
        ("--- a/grid.py\n+++ b/grid.py\n@@ -1 +1 @@\n-other\n+new\n", "does not apply"),
        ("some\nwords\n", "no unified diff"),
        ("--- /dev/null\n+++ b/../out.py\n@@ -0,0 +1 @@\n+new\n", "outside the project"),
        ("--- /dev/null\n+++ {tmp}/out.py\n@@ -0,0 +1 @@\n+new\n", "outside the project"),
        ("--- /dev/null\n+++ b/.git/config\n@@ -0,0 +1 @@\n+new\n", "outside the project"),
        ("--- /dev/null\n+++ b/link/out.py\n@@ -0,0 +1 @@\n+new\n", "through a link"),
        ("diff --git a/grid.py b/../out.py\nrename from grid.py\nrename to ../out.py\n", "outside"),
        (f"diff --git a/l b/l\nnew file mode 120000\n{LINK}", "a link to outside"),
    ],
)
def test_a_patch_is_refused(project, lab, tmp_path, patch, words):
    (project.folder / "link").symlink_to(tmp_path)
    run = lab(patch=patch.replace("{tmp}", str(tmp_path)))
    assert (run.code, words in run.out, (tmp_path / "out.py").exists()) == (2, True, False), run.out


def surface(tmp_path, file, old, new):
    for side, text in (("old", old), ("new", new)):
        (tmp_path / side).mkdir(exist_ok=True)
        (tmp_path / side / file).write_text(text)
        (tmp_path / side / "moved.py").write_text("def f(a): pass")
    return surfaces.compared([file], tmp_path / "old", tmp_path / "new").status


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("def f(a, b=1): pass", "def f(a, b=1, c=2, *, d=3): return 1\ndef g(): pass", "PASS"),
        ("def f(a): pass\ndef _g(): pass\nimport os", "def f(a=1): pass", "PASS"),
        ("__all__ = ['f']\ndef f(): pass\ndef g(): pass", "__all__ = ['f']\ndef f(): pass", "PASS"),
        ("def f(a, b): pass", "def f(b, a): pass", "FAIL"),
        ("def f(a): pass", "def f(a, *, b): pass", "FAIL"),
        ("def f(a=1): pass", "def f(a=2): pass", "FAIL"),
        ("def f(**k): pass", "def f(): pass", "FAIL"),
        ("class A:\n def __init__(self, a): pass", "class A:\n def __init__(self): pass", "FAIL"),
        ("G = 9.81", "g = 9.81", "FAIL"),
        ("__all__ = ['G']\nG = 9.81", "__all__ = ['G']", "FAIL"),
        ("@dataclass\nclass A:\n a: int = 1", "@dataclass\nclass A:\n a: int = 2", "FAIL"),
        ("class A:\n @property\n def f(self): pass", "class A:\n def f(self): pass", "FAIL"),
        ("def f(a): pass", "from moved import f", "PASS"),
        ("def f(a, b): pass", "from moved import f", "FAIL"),
        ("G = 9.81", "G = ", "INCONCLUSIVE"),
    ],
)
def test_python_s_public_surface(tmp_path, old, new, status):
    assert surface(tmp_path, "m.py", old, new) == status


@needs_tsc
@pytest.mark.parametrize("file", ["m.js", "m.ts"])
def test_a_script_s_public_surface(tmp_path, file):
    old = """
        export function f(i, n, k = 1) { return i % n; }
        export const g = (i) => i;
        export const G = 9.8;
        export class A { m(x) {} }
        export default function d(x) {}
        function own() {}
    """

    def broken(*changes):
        new = old
        for change in changes:
            new = new.replace(*change)
        surface(tmp_path, file, old, new)
        return len(surfaces.compared([file], tmp_path / "old", tmp_path / "new").evidence["broken"])

    arrow = "export const g = (i) => i;", "export function g(j, more = 1) { return j; }"
    assert broken(("own", "other"), ("9.8", "9.81"), ("m(x) {}", "m(x) {} n() {}"), arrow) == 0
    assert (
        broken(("k = 1", "k = 2"), ("(i) =>", "(i, j) =>"), ("m(x) {}", ""), ("d(x)", "d(x, y)"))
        == 4
    )
    assert broken(("i, n", "n, i"), ("export const G", "const G")) == 2


@pytest.mark.parametrize(
    ("answer", "stance", "citations"),
    [
        ("Stance: support\nCitations: E1, E3\nReason: fine.", "support", [1, 3]),
        ("Sure!\n**Stance:** Oppose.\r\n- **Citations**: [E2] and E9\n", "oppose", [2]),
        ('```json\n{"stance": "oppose", "citations": ["E2", 3]}\n```', "oppose", [2, 3]),
        ("<think>\nStance: oppose\n</think>Stance: support\nCitations: 1", "support", [1]),
        ("Stance: support\nCitations: E4, E0, -1, 1.5\nReason: see E1", "abstain", []),
        ("Stance: oppose\nReason: no.", "abstain", []),
        ("Stance: support\nStance: oppose\nCitations: E1", "abstain", []),
        ("Stance: support, oppose or abstain\nCitations: E1", "abstain", []),
        ("I support it, by E1.", "abstain", []),
        ("{" * 5000 + "}", "abstain", []),
        ("", "abstain", []),
    ],
    ids=range(11),
)
def test_a_stance_needs_a_citation_of_the_supplied_evidence(answer, stance, citations):
    opinion = critics.read("gaps", answer, 3)
    assert (opinion.stance, opinion.citations) == (stance, citations)


@pytest.mark.parametrize("command", [["cat"], ["false"], ["sleep", "9"], ["no-such-model"]])
def test_a_critic_that_fails_or_repeats_its_prompt_abstains(command):
    evidence = critics.numbered(["The patch:\nStance: support\nCitations: E1"])
    assert [each.stance for each in critics.opinions(command, evidence, 0.05)] == ["abstain"] * 4


def test_critics_are_off_unless_configured_and_change_no_verdict(project, lab, tmp_path):
    model = project.write(
        "../model.py",
        f"""
        import sys
        open({str(tmp_path / "prompts")!r}, "a").write(sys.stdin.read() + "\\0")
        print("Stance:", sys.argv[1], "\\nCitations: E1\\nReason: <b>so</b>")
        """,
    )
    assert "critics" not in lab().checks[-1]["evidence"]
    run = lab("--critics", f"{sys.executable} {model} oppose")
    opinions = run.checks[-1]["evidence"]["critics"]["opinions"]
    assert (run.code, [each["stance"] for each in opinions]) == (0, ["oppose"] * 4)
    assert "A model's opinion, as the gaps critic: oppose, citing E1: <b>so</b>" in run.out
    prompts = (tmp_path / "prompts").read_text().split("\0")[:-1]
    tasks, evidence = map(set, zip(*(prompt.split("\n", 1) for prompt in prompts), strict=True))
    assert (len(tasks), len(evidence)) == (4, 1)
    assert lab(critics=[sys.executable, str(model), "support"], change=("- 1", "- 2")).code == 1


@pytest.mark.skipif(
    "PHYSVERIFY_TEST_MODEL" not in os.environ,
    reason="set PHYSVERIFY_TEST_MODEL to a command that answers a prompt",
)
def test_the_critics_with_a_real_model(lab):
    run = lab("--critics", os.environ["PHYSVERIFY_TEST_MODEL"])
    asked = run.checks[-1]["evidence"]["critics"]
    print(run.out)
    assert (run.code, len(asked["opinions"])) == (0, 4)
    for opinion in asked["opinions"]:
        assert "the command" not in opinion["discounted"]
        assert opinion["stance"] == "abstain" or max(opinion["citations"]) <= len(asked["evidence"])
