"""Score `equations` in `kind: simulation` on codes with seeded faults and harmless changes.

    python benchmarks/solved_equations.py [--jobs N] SET [CODE...]

SET is a folder in solved_equations/. Each code in it has a `spec.yaml`, and in `changes.yaml` some
replacements in its source, each with its truth. The codes and changes were written without sight of
the method, and the truths are model-labelled.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from physverify.formulas.compiled import Compiled
from physverify.formulas.equations import UNSCALED, Scaling, System
from physverify.formulas.expressions import symbols_in
from physverify.formulas.formula import names_in, walk
from physverify.formulas.terms import suspects
from physverify.formulas.weak_form import WeakForms, WeakPiece

SETS = Path(__file__).with_suffix("")
COMMAND = [sys.executable, "-m", "physverify", "run", "spec.yaml", "--json", "-"]
AXES = ("x", "y", "z", "r")
SINGLE = ("term", "parameter")
CLOSE = 0.1  # of the factor's distance from 1


class Case(NamedTuple):
    folder: Path
    change: dict[str, Any]

    def __str__(self):
        return f"{self.folder.name}: {self.change['name']}"


class Score(NamedTuple):
    case: Case
    checks: list[dict[str, Any]]
    is_right: bool | None  # of the cause that was named, if any

    @property
    def truth(self):
        return self.case.change["truth"]

    @property
    def is_red(self):
        return any(check["status"] in ("FAIL", "ERROR") for check in self.checks)

    @property
    def passes(self):
        """Every equation passes. A warning of an idle term may stand beside them."""
        statuses = {c["status"] for c in self.checks if c["reason"] != "idle-term"}
        return statuses == {"PASS"}

    @property
    def miss(self):
        if self.truth == "harmless":
            return "" if self.passes else "RED" if self.is_red else "undecided"
        if not any(check["status"] == "FAIL" for check in self.checks):
            return "GREEN" if self.passes else "undecided"
        if self.is_right is False:
            return "NAMED WRONGLY"
        return "unnamed" if self.is_right is None and self.truth in SINGLE else ""


def cases(folder, codes=()):
    for code in sorted(path.parent for path in folder.glob("*/spec.yaml")):
        if not codes or code.name in codes:
            yield Case(code, {"name": "unchanged", "truth": "harmless"})
            for change in yaml.safe_load((code / "changes.yaml").read_text("utf-8")):
                yield Case(code, change)


def score(case):
    with tempfile.TemporaryDirectory() as work:
        shutil.copytree(case.folder, work, dirs_exist_ok=True)
        for edit in case.change.get("edits", [case.change] if "old" in case.change else []):
            file = Path(work, edit.get("file", case.change.get("file")))
            text = file.read_text("utf-8")
            if text.count(edit["old"]) != 1:
                raise ValueError(f"{case}: {edit['old']!r} must occur exactly once")
            file.write_text(text.replace(edit["old"], edit["new"]), "utf-8")
        done = subprocess.run(COMMAND, cwd=work, capture_output=True, text=True, check=False)
    return judged(case, json.loads(done.stdout)["checks"])


def judged(case, checks):
    named = {json.dumps(c["diagnosis"]): c["diagnosis"] for c in checks if c["diagnosis"]}
    verdicts = [is_true(case, entries) for entries in named.values()]
    return Score(case, checks, all(verdicts) if verdicts else None)


def is_true(case, entries):
    """Tell whether a diagnosis changes the equations as the fault does, however it words that."""
    change = case.change
    if change["truth"] == "two":
        return all(
            any(
                [each.get("equation"), each.get("term")] == place
                and abs(each["factor"] - factor) <= CLOSE * abs(factor - 1)
                for *place, factor in change["terms"]
            )
            for each in entries
        )
    if change["truth"] not in SINGLE:
        return False
    (entry,) = yaml.safe_load((case.folder / "spec.yaml").read_text("utf-8"))["checks"]
    forms = weak_forms(entry)
    truth = {**change, "kind": change["truth"], "name": change.get("parameter")}
    plain = values(forms, UNSCALED)
    for true in scalings(forms.system, [truth]):
        for reported in scalings(forms.system, entries):
            wanted, found = values(forms, true), values(forms, reported)
            if np.linalg.norm(found - wanted) <= CLOSE * np.linalg.norm(wanted - plain):
                return True
    return False


def weak_forms(entry):
    keys = ("equations", "constraints", "definitions")
    names = set(names_in(json.dumps([entry.get(key, "") for key in keys])))
    known = {*entry.get("parameters", ()), *entry.get("definitions", ()), *AXES, "t", "pi"}
    axes = [axis for axis in AXES if axis in names - set(entry.get("parameters", ()))]
    if len(axes) < 2 and "laplacian" in names:
        axes = ["x", "y"]
    return WeakForms(System(entry, [*axes, "t"], sorted(names - known)))


def scalings(system, entries):
    """Yield each way to read some entries of a diagnosis, as a term may stand in two places."""

    def key(entry):
        text = "".join(str(entry.get("term")).split()).lstrip("+-")
        if entry["kind"] == "parameter":
            return entry["name"]
        return str(entry["equation"]), text[1:-1] if text[0] + text[-1] == "()" else text

    for suspect in suspects(system):
        if list(map(key, suspect.entries(1, system))) == list(map(key, entries)):
            yield suspect.times(entries[0]["factor"])
    for name, parts in system.solved if not entries[1:] else ():
        for formula, _ in parts:
            for node in walk(formula.root):  # a part that is no suspect, such as a whole flux
                place = {"kind": "term", "equation": name, "term": formula.source(node)}
                if key(place) == key(entries[0]):
                    yield Scaling(entries[0]["factor"], nodes=frozenset([id(node)]))


def values(forms, scaling):
    """Evaluate the equations on made-up fields and derivatives, but for a factor on a whole one."""

    def draw(name):
        return np.random.default_rng(list(str(name).encode())).uniform(0.9, 1.1, 16)

    found = []
    for parts in forms.residuals(scaling).values():
        for form in parts:
            total = np.zeros(16)
            for piece, size in form.items():
                root = forms.expression(WeakPiece((), piece.product))
                inputs = list(symbols_in(root))
                value = (
                    Compiled(inputs, [root])(*(draw(x.value) for x in inputs))[0]
                    if inputs
                    else root.value
                )
                total += size * value * (draw(piece.orders) - 1)
            found.append(total / (np.linalg.norm(total) or 1))
    return np.concatenate(found)


def print_totals(scores):
    correct = [each for each in scores if each.truth == "harmless"]
    faults = [each for each in scores if each.truth != "harmless"]
    single = [each for each in faults if each.truth in SINGLE]
    print(f"{len({each.case.folder for each in scores})} codes")
    red, passing = (sum(getattr(x, name) for x in correct) for name in ("is_red", "passes"))
    print(f"correct or harmless: {len(correct)}; red {red}; PASS {passing}")
    print(f"faults: {len(faults)}; red {sum(each.is_red for each in faults)}")
    named = sum(each.is_right is True for each in single)
    wrongly = sum(each.is_right is False for each in faults)
    print(f"single factors: {len(single)}; named {named}; faults named wrongly {wrongly}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("set")
    parser.add_argument("codes", nargs="*")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    scores = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for each in pool.map(score, cases(SETS / options.set, options.codes)):
            scores.append(each)
            if each.miss:
                lines = (
                    c["message"].partition("\n")[0] for c in each.checks if c["status"] != "PASS"
                )
                print(f"{each.miss}: {each.case}", *lines, sep="\n    ", flush=True)
    print_totals(scores)


if __name__ == "__main__":
    main()
