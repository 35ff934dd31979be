"""`run --against`: how often it names the faulty line, and what a passing run costs.

Usage: review.py lines OUTSIDE [SEED] | review.py cost [RUNS] | review.py mutate [SPEC]
"""

import ast
import json
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from pathlib import Path

PHYSVERIFY = [sys.executable, "-P", "-m", "physverify"]
EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
SOLVER = "damped_oscillator.py"
HARMLESS = 5


def commit(folder):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init", "-q"], ["add", "--all"], ["commit", "-qm", "base"]):
        subprocess.run(["git", *identity, *words], cwd=folder, check=True)


def timed(folder, *arguments):
    began = time.perf_counter()
    done = subprocess.run([*PHYSVERIFY, *arguments], cwd=folder, capture_output=True)
    return time.perf_counter() - began, done


def rewrites(source, rng):
    """Harmless changes to any solver. The lines that a renaming touches need each other."""
    tree, lines = ast.parse(source), source.split("\n")
    used = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    names = {node.id for node in used if isinstance(node.ctx, ast.Store)}
    names -= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg | ast.keyword)}
    name = rng.choice(sorted(name for name in names if len(name) > 1))
    statement = rng.choice([node for node in ast.walk(tree) if isinstance(node, ast.Assign)])
    at, indent = statement.lineno - 1, " " * statement.col_offset
    yield re.sub(rf"(?<![\w.]){name}\b", f"{name}_new", source)
    yield "\n".join([*lines[:at], f"{indent}# as in the text", *lines[at:]])
    yield "\n".join([*lines[:at], f"{indent}unused_{at} = 2 * 0.5", *lines[at:]])
    if statement.end_lineno == statement.lineno and "#" not in lines[at]:
        yield "\n".join([*lines[:at], f"{lines[at]}  # checked", *lines[at + 1 :]])


def hidden(source, bug, harmless, rng):
    """The solver with the bug among other changes, and the lines that the bug is on."""
    start, end = "\x01", "\x02"
    kept = len(list(takewhile(bool, map(str.__eq__, bug["old"], bug["new"]))))
    kept = bug["new"].rfind("\n", 0, kept) + 1  # lines of context are not faulty
    marked = source.replace(bug["old"], f"{bug['new'][:kept]}{start}{bug['new'][kept:]}{end}")
    fitting = [each for each in harmless if marked.count(each["old"]) == 1]
    for change in fitting:
        marked = marked.replace(change["old"], change["new"])
    before = marked.split(start)[0].count("\n") + 1
    last = marked.split(end)[0].rstrip("\n").count("\n") + 1
    lines = marked.replace(start, "").replace(end, "").split("\n")
    for index in range(before - 1, max(last, before)):
        lines[index] += "  #!"
    text = "\n".join(lines)
    for _ in range(HARMLESS - len(fitting)):
        text = rng.choice(list(rewrites(text, rng)))
    faulty = {n for n, line in enumerate(text.split("\n"), 1) if "  #!" in line}
    return text.replace("  #!", ""), faulty


def outcome(case):
    problem, name, text, faulty = case
    with tempfile.TemporaryDirectory() as folder:
        for file in problem.glob("*.py"):
            shutil.copyfile(file, Path(folder, file.name))
        commit(folder)
        Path(folder, "solver.py").write_text(text)
        seconds, done = timed(folder, "run", "--against", "HEAD", "--json", "-")
    checks = json.loads(done.stdout)["checks"]
    causes = [each for check in checks for each in check["diagnosis"] if each["kind"] == "line"]
    named = {(each["file"], each["line"]) for each in causes}
    wrong = named - {("solver.py", line) for line in faulty}
    verdict = "wrong" if wrong else "named" if named else "unnamed" if done.returncode else "missed"
    if verdict != "named":
        print(f"{problem.name}/{name}: {verdict}, {sorted(named)} for {sorted(faulty)}")
    return verdict, seconds


def cases(zoo, seed):
    rng = random.Random(seed)
    for file in sorted(zoo.glob("*/changes.json")):
        changes, source = json.loads(file.read_text()), file.with_name("solver.py").read_text()
        harmless = [each for each in changes if each["kind"] == "harmless"]
        for bug in (each for each in changes if each["kind"] == "bug"):
            yield file.parent, bug["id"], *hidden(source, bug, harmless, rng)


def lines(outside, seed=0):
    with ThreadPoolExecutor(2) as pool:
        outcomes = list(pool.map(outcome, cases(Path(outside, "zoo"), int(seed))))
    verdicts, seconds = zip(*outcomes, strict=True)
    print(dict(Counter(verdicts)))
    print(f"median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s")


def oscillator(folder):
    for file in EXAMPLES.glob("*damped_oscillator.*"):
        shutil.copy(file, folder)
    commit(folder)
    return Path(folder, SOLVER)


def cost(runs=21):
    with tempfile.TemporaryDirectory() as folder:
        solver = oscillator(folder)
        solver.write_text(solver.read_text().replace("t_end / n_steps", "float(t_end) / n_steps"))
        spec = "verify_damped_oscillator"
        for flags in ([f"{spec}.py"], [f"{spec}.yaml"], [], [f"{spec}.yaml", "--jobs=1"]):
            ratios = []
            for _ in range(int(runs)):
                plain, done = timed(folder, "run", *flags)
                against, reviewed = timed(folder, "run", *flags, "--against", "HEAD")
                assert done.returncode == reviewed.returncode == 0
                ratios.append(against / plain)
            print(f"{' '.join(flags) or 'both specs'}: {statistics.median(ratios):.2f}")


def mutate(*specs):
    with tempfile.TemporaryDirectory() as folder:
        solver = oscillator(folder)
        source = solver.read_text()
        ours, done = timed(folder, "mutate", *specs, "--json", "-")
        report = json.loads(done.stdout)
        mutants, one_by_one, disagreements = report["checks"][-1]["evidence"]["mutants"], 0, 0
        for mutant in mutants:
            solver.write_text(source.replace(mutant["old"], mutant["new"]))
            seconds, done = timed(folder, "run", *specs)
            one_by_one += seconds
            disagreements += (done.returncode == 0) != (mutant["outcome"] == "survived")
        print(report["highlights"][0], f"{disagreements} verdicts differ from a run's.")
        print(f"{ours:.1f} s against {one_by_one:.1f} s: {ours / one_by_one:.2f}")


if __name__ == "__main__":
    {"lines": lines, "cost": cost, "mutate": mutate}[sys.argv[1]](*sys.argv[2:])
