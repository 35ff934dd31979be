"""The paths that Windows and macOS take. tests/platforms/ has the long run of them."""

import os
import random
import subprocess

import pytest

from physverify import run_ode_checks
from physverify.core.offspring import crash_of
from physverify.runner.copies import Copy
from physverify.runner.startup.systems import command_in

DECAY = """
from physverify import Check, reference_study
import os
def study(extra):
    def integrate(source, y0, t_end, n):
        h = t_end / n
        return y0 * (1 - h + h * h / 2) ** (n + extra)
    return reference_study(integrate, lambda t, y: -y, [1.0], 1, (10, 20, 40, 80), 2)
def twice():
    return study(1) and study(2)
def once_only():
    if os.path.exists("ran"):
        return None
    os.mkdir("ran")
    return study(1)
def checks():
    return [Check("a", "twice", twice), Check("a", "once", once_only)]
"""


@pytest.mark.slow
def test_with_no_fork_a_repeat_explains_the_same_failure_or_none(project, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import os\ndel os.fork\n")
    project.write("verify_it.py", DECAY)
    twice, once = project.run(PYTHONPATH=str(tmp_path)).checks
    assert twice["diagnosis"] == [{"kind": "steps", "observed": 12, "expected": 10}]
    assert (once["status"], once["diagnosis"]) == ("FAIL", [])
    assert "a second run of the check did not fail in the same way" in once["message"]


def test_with_no_fork_a_direct_call_says_what_a_search_needs(monkeypatch):
    monkeypatch.delattr(os, "fork", raising=False)
    keys = {"equations": {"y": "-y"}, "y0": [1], "t_end": 1, "order": 1}
    report = run_ode_checks(lambda y0, n: y0 * (1 - 1.1 / n) ** n, **keys, args=["y0", "n"])
    assert "the search for a cause needs physverify run" in report.results[0].message


def test_the_words_of_a_command_line_of_windows_are_recovered():
    rng = random.Random(0)
    for _ in range(2000):
        words = ["".join(rng.choices('a\\" \n\t', k=rng.randrange(6))) for _ in range(3)]
        assert command_in(None, subprocess.list2cmdline(words)) == (words[0], words)


def test_an_exception_of_windows_is_a_crash():
    assert crash_of(0xC0000005) == "access violation (0xc0000005)"
    assert [crash_of(code) for code in (0, 1, 255, 2**32 - 1)] == [None] * 4


def test_with_no_right_to_link_a_stand_in_follows_its_target(project, tmp_path, monkeypatch):
    def refuse(*arguments):
        raise PermissionError(1, "a required privilege is not held")

    law = project.write("lib/law.py", "old")
    for link, target in {"a.py": "b.py", "b.py": "lib/law.py", "all": "lib"}.items():
        (project.folder / link).symlink_to(target)
    monkeypatch.setattr(os, "symlink", refuse)
    copy = Copy(str(project.folder), str(tmp_path))
    copy.fill(["a.py", "b.py", "all", "lib/law.py"])
    copy.write("lib/law.py", b"new", str(law))
    copy.remove_products()
    for name in ("a.py", "b.py", "all/law.py"):
        with open(copy / name) as stream:
            assert (stream.read(), law.read_text()) == ("new", "old")


@pytest.mark.slow
def test_a_command_is_cached_where_the_temporary_folder_is_behind_a_link(project, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "tmp").symlink_to("private")
    project.write("n.txt", "n = 1")
    keys = "kind: data, name: it, command: cat n.txt, inputs: n.txt, bounded: {n: [1, 1]}"
    project.write("verify_it.yaml", f"checks: [{{{keys}}}]")
    runs = [project.run("--cached", TMPDIR=str(tmp_path / "tmp")) for _ in range(2)]
    assert [run.checks[0]["cached"] for run in runs] == [False, True], runs[0].out + runs[1].out
