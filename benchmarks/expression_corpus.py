"""Pairs of expressions as real functions, each pair in a temporary repository of its own.

Usage: expression_corpus.py CASES.json...

A case has `name`, `language`, `variables`, `baseline`, `candidate` and `expect`. One in JavaScript
is also run as TypeScript. The test that a refutation writes must fail, and pass once the
candidate is the baseline.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

STATUSES = {"verified": "PASS", "refuted": "FAIL", "abstain": "INCONCLUSIVE"}
SUFFIXES = {"python": "py", "javascript": "js", "typescript": "ts"}
TSC = ["tsc", "--strict", "--allowJs", "--module", "commonjs", "--outDir", "out"]


def source(case, side):
    if case["language"] == "python":
        return f"def index({', '.join(case['variables'])}):\n    return {case[side]}\n"
    typed = ": any" * (case["language"] == "typescript")
    parameters = ", ".join(name + typed for name in case["variables"])
    return f"export function index({parameters}) {{\n  return {case[side]};\n}}\n"


def succeeds(folder, *command):
    return subprocess.run(command, cwd=folder, capture_output=True).returncode == 0


def is_passing(folder, test):
    if test.endswith(".py"):
        plain = ["-p", "no:cacheprovider", "--disable-plugin-autoload"]
        return succeeds(folder, sys.executable, "-B", "-m", "pytest", *plain, test)
    if not succeeds(folder, *TSC, test):
        raise RuntimeError(f"tsc refuses:\n{Path(folder, test).read_text()}")
    return succeeds(folder, "node", f"out/{test.removesuffix('.ts')}.js")


def trouble(case):
    """None if all is as expected."""
    suffix = SUFFIXES[case["language"]]
    test = "test_index.py" if suffix == "py" else "index.test.ts"
    sides = {side: f"{side}.{suffix}:index" for side in ("baseline", "candidate")}
    entry = {"kind": "expression", "name": case["name"], "variables": case["variables"], **sides}
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "init", "--quiet", folder], check=True)
        for side in sides:
            Path(folder, f"{side}.{suffix}").write_text(source(case, side))
        spec = {"checks": [{**entry, "regression_test": test}]}
        Path(folder, "verify_index.yaml").write_text(json.dumps(spec, indent=1))
        command = [sys.executable, "-P", "-m", "physverify", "run", "--json", "-"]
        (check,) = json.loads(subprocess.run(command, cwd=folder, capture_output=True).stdout)[
            "checks"
        ]
        if check["status"] != STATUSES[case["expect"]]:
            return f"{check['status']}: {check['message']}"
        if Path(folder, test).exists() != (case["expect"] == "refuted"):
            return "a test was written, or was not"
        if case["expect"] == "refuted":
            if is_passing(folder, test):
                return "the test passes on the faulty side"
            Path(folder, f"candidate.{suffix}").write_text(source(case, "baseline"))
            is_copy = "A copy of" in Path(folder, test).read_text()
            if not is_copy and not is_passing(folder, test):
                return "the test fails on the mended side"
    return None


def main(files):
    cases = [case for file in files for case in json.loads(Path(file).read_text())]
    cases += [
        {**case, "language": "typescript"} for case in cases if case["language"] == "javascript"
    ]
    counts = Counter()
    with ThreadPoolExecutor(2) as pool:
        for case, words in zip(cases, pool.map(trouble, cases), strict=True):
            counts[case["language"], "wrong" if words else "right"] += 1
            if words:
                print(f"{case['name']} ({case['language']}): {words}")
    print(dict(counts))


if __name__ == "__main__":
    main(sys.argv[1:])
