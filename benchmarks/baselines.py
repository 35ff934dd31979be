"""Score the comparison with a baseline on harmless changes, on faults, and on both at once.

    python benchmarks/baselines.py WORK SET... [--peers]

SET is a folder in solved_equations/, whose codes run here with no equations. WORK keeps each run's
baselines, so that scoring again takes seconds. Each code also gets three of its faults at 0.1% and
0.01%, and a compiled one other flags. --peers needs pytest-regressions and fieldcompare.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml
from solved_equations import SETS

from physverify.kinds.baselines import storage
from physverify.kinds.baselines.answer import Leeway
from physverify.kinds.baselines.rules import AnswerPair
from physverify.kinds.baselines.wording import compared

HARMLESS, ALONE, HIDDEN = "harmless", "alone", "hidden"
CLAIMS = ("equations", "constraints", "residual", "definitions", "geometry")
SMALL = ("1.001", "1.0001")
SCALED = 3  # faults of each code
TOLERANCES = [0.0, *np.logspace(-14, 0, 29)]


class Variant(NamedTuple):
    code: Path
    truth: str
    name: str
    edits: tuple
    fault: "Variant | None" = None  # that a hidden one holds

    def __str__(self):
        return f"{self.code.name}: {self.name}"

    def folder(self, work):
        return work / re.sub(r"\W", "_", f"{self.code.parent.name} {self}")


def edits_of(change):
    edits = change.get("edits", [change])
    return tuple((each.get("file", change.get("file")), each["old"], each["new"]) for each in edits)


def scaled(fault, change, factor):
    """Give a fault with another factor, if its own stands in its text just once."""
    own = rf"(?<![\d.]){re.escape(str(change.get('factor')))}(?![\d.])"
    (file, old, new), *more = fault.edits
    if more or re.search(own, old) or len(re.findall(own, new)) != 1:
        return None
    edits = ((file, old, re.sub(own, factor, new)),)
    return fault._replace(name=f"{fault.name}, as a factor of {factor}", edits=edits)


def texts_of(variant):
    """Give the edited files, or None if two edits touch each other."""
    texts = {}
    for file, old, new in variant.edits:
        text = texts.get(file) or (variant.code / file).read_text("utf-8")
        if text.count(old) != 1:
            return None
        texts[file] = text.replace(old, new)
    return texts


def variants_of(code):
    harmless, faults, small = [], [], []
    for change in yaml.safe_load((code / "changes.yaml").read_text("utf-8")):
        is_harmless = change["truth"] == HARMLESS
        variant = Variant(
            code, HARMLESS if is_harmless else ALONE, change["name"], edits_of(change)
        )
        (harmless if is_harmless else faults).append(variant)
        if not is_harmless and scaled(variant, change, SMALL[0]):
            small.append([scaled(variant, change, factor) for factor in SMALL])
    yield from (*harmless, *faults, *(each for pair in small[:SCALED] for each in pair))
    for hidden in ([pair[0] for pair in small], faults[::-1]):
        for cover, fault in zip(harmless, hidden[:SCALED], strict=False):
            name = f"{fault.name}, with {cover.name}"
            if texts_of(both := Variant(code, HIDDEN, name, cover.edits + fault.edits, fault)):
                yield both
    if " -O2 " in (code / "spec.yaml").read_text("utf-8"):
        for flags in ("-O0", "-O3 -march=native"):
            yield Variant(code, HARMLESS, flags, (("spec.yaml", " -O2 ", f" {flags} "),))


def store(variant, work):
    """Bless all the levels, and the finest alone, which keeps every point for the peers."""
    if (folder := variant.folder(work)).exists():
        return
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(variant.code, scratch, dirs_exist_ok=True)
        for file, text in texts_of(variant).items():
            Path(scratch, file).write_text(text, "utf-8")
        spec = yaml.safe_load(Path(scratch, "spec.yaml").read_text("utf-8"))
        entry = {key: value for key, value in spec["checks"][0].items() if key not in CLAIMS}
        finest = entry | {"name": "finest", "ns": entry["ns"][-1:], "baseline": "out/finest.npz"}
        spec["checks"] = [entry | {"baseline": "out/levels.npz"}, finest]
        Path(scratch, "spec.yaml").write_text(yaml.safe_dump(spec), "utf-8")
        command = [sys.executable, "-m", "physverify", "bless", "spec.yaml", "--timeout", "600"]
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(f"{variant}: {done.stdout}")
        shutil.move(Path(scratch, "out"), folder)


def answers(variant, work, name="levels"):
    sides = Variant(variant.code, HARMLESS, "unchanged", ()), variant
    return [storage.read(str(each.folder(work) / f"{name}.npz")) for each in sides]


def breaks_its_claim(variant, result, work):
    """Tell whether a hidden fault is larger, in some field, than its pass rules out."""
    alone = AnswerPair(*answers(variant.fault, work), Leeway())
    claimed = result.evidence.get("ruled_out", {})
    return any(
        field.moments[-1].sizes[-1] / field.size > claimed.get(field.name, 0.0)
        for field in alone.fields
    )


def score(variants, work):
    counts = {truth: Counter() for truth in (HARMLESS, ALONE, HIDDEN)}
    for variant in variants:
        result = compared(*answers(variant, work), Leeway(), "")
        reason = result.reason
        if variant.truth == HIDDEN and result.ok:
            reason += ", over its claim" * breaks_its_claim(variant, result, work)
        if variant.truth == HARMLESS and reason == "accuracy-lost":
            reason += f", and undone {compared(*answers(variant, work)[::-1], Leeway(), '').reason}"
        counts[variant.truth][reason] += 1
        wanted = {
            HARMLESS: result.ok,
            ALONE: reason == "limit-changed",
            HIDDEN: "over" not in reason,
        }
        if not wanted[variant.truth]:
            print(f"{variant.truth}, {reason}: {variant}\n    {result.message.splitlines()[0]}")
    for truth, own in counts.items():
        print(f"{truth}: {own.total()};", "; ".join(f"{k} {n}" for k, n in own.most_common()))


def by_regressions(old, new, tolerance):
    import pytest
    from pytest_regressions.ndarrays_regression import NDArraysRegressionFixture

    class Request:
        """What the fixture reads of pytest's own, which is that nothing is to be written anew."""

        config = node = property(lambda self: self)
        cls, name, stash = None, "benchmark", pytest.Stash()

        def getoption(self, name):
            return False

    with tempfile.TemporaryDirectory() as scratch:
        np.savez(file := Path(scratch, "old.npz"), **old)
        fixture = NDArraysRegressionFixture(Path(scratch), Path(scratch), Request())
        try:
            fixture.check(new, fullpath=file, default_tolerance={"rtol": 0, "atol": tolerance})
        except AssertionError:
            return False
    return True


def by_fieldcompare(old, new, tolerance):
    from fieldcompare.predicates import FuzzyEquality, ScaledTolerance

    equal = FuzzyEquality(abs_tol=ScaledTolerance(tolerance), rel_tol=0.0)
    return all(equal(old[name], new[name]) for name in old)


def score_peer(name, passes, variants, work):
    """Print a peer's counts at the one tolerance that gets the most changes right."""
    least = []  # for each change, the index of the least tolerance that lets it pass
    for variant in variants:
        old, new = (
            {key: field.points for key, field in each.fields.items()}
            for each in answers(variant, work, "finest")
        )
        if passes is by_regressions:  # which has no tolerance relative to a field's largest value
            sizes = {key: np.abs(values).max() or 1.0 for key, values in old.items()}
            old, new = ({key: x[key] / sizes[key] for key in x} for x in (old, new))
        low, high = 0, len(TOLERANCES)
        while low < high:
            middle = (low + high) // 2
            low, high = (
                (low, middle) if passes(old, new, TOLERANCES[middle]) else (middle + 1, high)
            )
        least.append(low)

    def right(index):
        pairs = zip(variants, least, strict=True)
        return Counter(x.truth for x, at in pairs if (at <= index) == (x.truth == HARMLESS))

    totals = Counter(each.truth for each in variants)

    def merit(index):  # harmless changes and faults weigh alike, however many there are
        own = right(index)
        faults = (own[ALONE] + own[HIDDEN]) / (totals[ALONE] + totals[HIDDEN])
        return own[HARMLESS] / totals[HARMLESS] + faults

    best = max(range(len(TOLERANCES)), key=merit)
    counts = "; ".join(f"{k} {right(best)[k]} of {n}" for k, n in totals.items())
    print(f"{name}, at {TOLERANCES[best]:.0e} of each field's largest value, gets right: {counts}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("work", type=Path)
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--peers", action="store_true")
    options = parser.parse_args()
    options.work.mkdir(exist_ok=True)
    codes = [x.parent for name in options.sets for x in sorted(SETS.glob(f"{name}/*/spec.yaml"))]
    variants = [each for code in codes for each in variants_of(code)]
    unchanged = [Variant(code, HARMLESS, "unchanged", ()) for code in codes]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda each: store(each, options.work), [*unchanged, *variants]))
    score(variants, options.work)
    if options.peers:
        score_peer("pytest-regressions", by_regressions, variants, options.work)
        score_peer("fieldcompare", by_fieldcompare, variants, options.work)


if __name__ == "__main__":
    main()
