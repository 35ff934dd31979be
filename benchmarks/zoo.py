"""Score commands side by side on a zoo of solvers with seeded bugs and harmless rewrites.

    python benchmarks/zoo.py FOLDER COMMAND...

FOLDER holds `zoo/` and its scorer, `score_zoo.py`, which are not part of this project.
"""

import argparse
import subprocess
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description="Score commands on a zoo of seeded changes.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("commands", nargs="+")
    args = parser.parse_args()
    for command in args.commands:
        print(command, flush=True)
        scorer = [sys.executable, args.folder / "score_zoo.py", args.folder / "zoo"]
        subprocess.run([*scorer, "--command", command], check=False)


if __name__ == "__main__":
    main()
