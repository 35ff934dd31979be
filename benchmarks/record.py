"""Store the status, reason and diagnosis of every benchmark, example and conformance case.

    python benchmarks/record.py write FILE [--outside FOLDER] [--only TEXT]
    python benchmarks/record.py compare BEFORE AFTER

Write one record under the interpreter that has the old physverify, and one under the new. A change
that is meant to alter no result leaves the two the same. FOLDER holds the outside cases.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import card_cases
import diagnosis
import generated_studies
import order_judge

import physverify

ROOT = Path(__file__).resolve().parent.parent
SECONDS = 600  # for one project
# Stands on PATH for the command, and keeps the report of each run that a case's script makes.
SHIM = """#!/bin/sh
case "$1 $*" in
  *--json*) ;;
  run*|scan*) set -- "$@" --json "$REPORTS/$(date +%s%N).json" ;;
esac
exec "$PYTHON" -P -m physverify "$@"
"""


def outcome(check):
    """What a record keeps of one result in a JSON report."""
    kept = {key: check[key] for key in ("status", "reason", "diagnosis")}
    return {"name": f"{check['family']} {check['label']}".strip(), **kept}


def outcomes_of(results):
    return {"results": [outcome(vars(result)) for result in results]}


def in_a_copy(folder, files, command="physverify run"):
    """Run a shell command in a copy of `folder`, in which `files` maps names to new text."""
    with tempfile.TemporaryDirectory() as scratch:
        copy, tools, reports = (Path(scratch, name) for name in ("project", "bin", "reports"))
        for each in (copy, tools, reports):
            each.mkdir()
        if folder:
            shutil.copytree(folder, copy, dirs_exist_ok=True)
        subprocess.run(["chmod", "-R", "u+w", copy], check=True)
        for name, text in files.items():
            (copy / name).write_text(text, encoding="utf-8")
        (tools / "physverify").write_text(SHIM)
        (tools / "physverify").chmod(0o755)
        path = os.pathsep.join([str(tools), os.path.dirname(sys.executable), os.environ["PATH"]])
        env = {**os.environ, "PATH": path, "PYTHON": sys.executable, "REPORTS": str(reports)}
        began = time.monotonic()
        words = ["timeout", str(SECONDS), "bash", "-c", command]
        done = subprocess.run(words, cwd=copy, env=env, input=b"", capture_output=True)
        texts = (file.read_text("utf-8") for file in sorted(reports.iterdir()))
        checks = [check for text in texts if text for check in json.loads(text)["checks"]]
    seconds = round(time.monotonic() - began, 1)
    return {"exit": done.returncode, "seconds": seconds, "results": list(map(outcome, checks))}


def judged_study(study):
    return outcomes_of([order_judge.judged(study)])


def judged_card(case):
    try:
        return outcomes_of(card_cases.report_on(case).results)
    except physverify.InputError:
        return {"exit": 2, "results": []}


def corrupted_tables():
    import tables

    trials = tables.trials(tables.published(), 400, seed=1)
    results = [
        {"name": f"{each.table} {each.entry}", "caught": each.is_caught, "named": each.named}
        for each in trials
    ]
    return {"results": results}


def generated(seed):
    studies = generated_studies.generate(seed, 300)
    results = [order_judge.judged(study) for study in studies]
    for number, (study, result) in enumerate(zip(studies, results, strict=True)):
        result.label = f"{number} {study['truth']}"
    return outcomes_of(results)


def own_cases():
    """Yield each case's name, and the function that runs it."""
    for case in diagnosis.cases():
        files = {"solver.py": case.source()}
        yield f"faults/{case}", partial(in_a_copy, case.folder, files, "physverify run spec.yaml")
    yield "examples", partial(in_a_copy, ROOT / "examples", {})
    yield "tables", corrupted_tables
    for seed in range(10):
        yield f"generated/{seed}", partial(generated, seed)


def outside_cases(folder):
    for number, study in enumerate(order_judge.read(folder / "refinement.jsonl")):
        yield f"studies/{number} {study['truth']}", partial(judged_study, study)
    for case in json.loads((folder / "cards.json").read_text("utf-8")):
        yield f"cards/{case['name']}", partial(judged_card, case)
    for case in json.loads((folder / "expressions.json").read_text("utf-8")):
        keys = {
            key: case[key] for key in ("name", "language", "variables", "baseline", "candidate")
        }
        spec = json.dumps({"checks": [{"kind": "expression", **keys}]})
        yield f"expressions/{case['name']}", partial(in_a_copy, None, {"verify_it.yaml": spec})
    for changes in sorted(folder.glob("zoo/*/changes.json")):
        solver = (changes.parent / "solver.py").read_text("utf-8")
        for change in [{"id": "unchanged", "old": "", "new": ""}, *json.loads(changes.read_text())]:
            files = {"solver.py": solver.replace(change["old"], change["new"])}
            name = f"zoo/{changes.parent.name}/{change['id']}"
            yield name, partial(in_a_copy, changes.parent, files)
    for expect in sorted(folder.glob("cases/*/*/expect.txt")):
        command = expect.read_text("utf-8").splitlines()[0]
        yield str(expect.parent.relative_to(folder)), partial(in_a_copy, expect.parent, {}, command)


def write(args):
    cases = {**dict(own_cases()), **dict(outside_cases(args.outside) if args.outside else ())}
    names = [name for name in cases if any(text in name for text in args.only or [""])]
    with ThreadPoolExecutor(args.jobs) as pool:
        record = dict(zip(names, pool.map(lambda name: cases[name](), names), strict=True))
    args.file.write_text(json.dumps(record, indent=1), encoding="utf-8")


def is_same(before, after):
    """A fitted factor may differ in its last digits."""
    if isinstance(before, dict) and isinstance(after, dict):
        return is_same(sorted(before.items()), sorted(after.items()))
    if isinstance(before, list | tuple) and isinstance(after, list | tuple):
        return len(before) == len(after) and all(map(is_same, before, after))
    if isinstance(before, float) and isinstance(after, float):
        return math.isclose(before, after, rel_tol=5e-4)
    return before == after


def differences(before, after):
    if before.get("exit") != after.get("exit"):
        yield f"exit {before.get('exit')} -> {after.get('exit')}"
    for sign, own, other in (("-", before, after), ("+", after, before)):
        for index, result in enumerate(own["results"]):
            if not is_same([result], other["results"][index : index + 1]):
                yield f"{sign} {' '.join(str(value) for value in result.values() if value)}"


def compare(args):
    before, after = (json.loads(file.read_text("utf-8")) for file in (args.before, args.after))
    shared = [name for name in before if name in after]
    changed = {
        name: lines for name in shared if (lines := [*differences(before[name], after[name])])
    }
    for name, lines in changed.items():
        print(name, *lines, sep="\n    ")
    results = sum(len(after[name]["results"]) for name in shared)
    print(f"{len(changed)} of {len(shared)} cases differ; they have {results} results")
    sys.exit(bool(changed))


def main():
    parser = argparse.ArgumentParser(description="Record every case's results, or compare records.")
    commands = parser.add_subparsers(required=True)
    writing, comparing = commands.add_parser("write"), commands.add_parser("compare")
    writing.add_argument("file", type=Path)
    writing.add_argument("--outside", type=Path, metavar="FOLDER")
    writing.add_argument(
        "--only", action="append", metavar="TEXT", help="cases with it in the name"
    )
    writing.add_argument("--jobs", type=int, default=2)
    writing.set_defaults(command=write)
    comparing.add_argument("before", type=Path)
    comparing.add_argument("after", type=Path)
    comparing.set_defaults(command=compare)
    args = parser.parse_args()
    args.command(args)


if __name__ == "__main__":
    main()
