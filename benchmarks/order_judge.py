"""Score the order judge on refinement studies whose truth is known.

python benchmarks/order_judge.py                 # studies generated here, seeds 0 to 9
python benchmarks/order_judge.py studies.jsonl   # studies from a file, one a line
"""

from __future__ import annotations

import argparse
import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from physverify import OrderResult, check_order

Study = dict[str, Any]
Tally = Counter[tuple[str, bool, str]]  # (truth, decidable, verdict)


def judged(study: Study) -> OrderResult:
    return check_order(
        study["h"], study["error"], study["expected"], scale=study["scale"], dtype=study["dtype"]
    )


def tally(studies: Iterable[Study]) -> Tally:
    return Counter((s["truth"], s["decidable"], judged(s).verdict) for s in studies)


def read(path: Path) -> list[Study]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description="Score the order judge.")
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--seeds", nargs=2, type=int, default=(0, 10), metavar=("FROM", "BELOW"))
    args = parser.parse_args()
    if args.file:
        studies = read(args.file)
    else:
        from generated_studies import generate

        studies = [study for seed in range(*args.seeds) for study in generate(seed, 300)]
    counts = tally(studies)
    print(f"{'':24}{'pass':>6}{'warn':>6}{'fail':>6}")
    for decidable in (True, False):
        for truth in ("correct", "buggy"):
            row = "".join(f"{counts[truth, decidable, v]:6}" for v in ("pass", "warn", "fail"))
            print(f"{truth + (', decidable' if decidable else ', undecidable'):24}{row}")


if __name__ == "__main__":
    main()
