"""Score the card checkers on a file of cases.

    python benchmarks/card_cases.py OUTSIDE/cards.json

Each case has a `checker`, a `card`, an `input`, and under `expect` the outcomes that are allowed.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import physverify

CHECKERS = {
    "envelope": physverify.run_usce_checks,
    "agreement": physverify.run_agreement_checks,
    "series": physverify.run_series_checks,
    "convergence": physverify.run_convergence_check,
}


def report_on(case: dict[str, Any]) -> physverify.Report:
    options = case.get("options", {})
    if case["checker"] == "hypothesis":
        corpus = case.get("corpus", [])
        return physverify.run_hypothesis_checks(case["card"], corpus=corpus, **options)
    return CHECKERS[case["checker"]](case["input"], case["card"], **options)


def is_right(case: dict[str, Any]) -> bool:
    expect = case["expect"]
    try:
        report = report_on(case)
    except physverify.InputError:
        return bool(expect.get("refused"))
    worst = max((result.verdict for result in report.results), key=["pass", "warn", "fail"].index)
    return report.severity in expect.get("overall", ()) and worst in expect.get(
        "worst_check", worst
    )


def wrong_cases(file: Path) -> tuple[list[str], int]:
    cases = json.loads(file.read_text("utf-8"))
    return [case["name"] for case in cases if not is_right(case)], len(cases)


if __name__ == "__main__":
    wrong, total = wrong_cases(Path(sys.argv[1]))
    print(f"{total - len(wrong)} of {total}", *wrong, sep="\n")
