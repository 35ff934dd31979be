"""Our time over another physverify's, as whole processes in alternating runs.

    python benchmarks/speed.py OURS THEIRS [--runs N] [--only TEXT]

Install each into an environment of its own first (not editable), and pass the two `physverify`
executables. Memory is the largest resident set of any process in a run, and needs Linux.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
SPECS = 20
EDITS = itertools.count()


def project(folder, count):
    """So many oscillators, each with a solver and a spec of its own."""
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    for k in range(count):
        for name in ("damped_oscillator.py", "verify_damped_oscillator.py"):
            text = (EXAMPLES / name).read_text().replace("4.0", f"{4 + k % 50 / 10:.1f}")
            text = text.replace("damped_oscillator", f"oscillator_{k}")
            Path(folder, name.replace("damped_oscillator", f"oscillator_{k}")).write_text(text)
    Path(folder, "plots.py").write_text("COLOUR = 'red'\n")
    return Path(folder)


def measure(command, folder, typed=""):
    """Seconds and megabytes for one run, which must pass."""
    began = time.perf_counter()
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, cwd=folder, **options) as process:
        process.stdin.write(typed)
        process.stdin.close()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} did not pass")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def run(program, folder):
    return measure([program, "run", *sorted(each.name for each in folder.glob("verify_*"))], folder)


def hook_after(name):
    def hook(program, folder):
        with open(folder / name, "a") as stream:
            stream.write(f"# edit {next(EDITS)}\n")
        edit = {"tool_name": "Edit", "tool_input": {"file_path": str(folder / name)}}
        event = {"hook_event_name": "PostToolUse", "cwd": str(folder), **edit}
        return measure([program, "hook"], folder, json.dumps(event))

    return hook


WORK = {
    "one small ODE spec, no cache": (1, run),
    f"{SPECS} specs, no cache": (SPECS, run),
    f"hook on {SPECS} specs after an unrelated edit": (SPECS, hook_after("plots.py")),
    f"hook on {SPECS} specs after an edit to one solver": (SPECS, hook_after("oscillator_0.py")),
}


def main():
    parser = argparse.ArgumentParser(description="Time the same work under two commands.")
    parser.add_argument("programs", nargs=2, type=os.path.abspath)
    parser.add_argument("--runs", type=int, default=31)
    parser.add_argument("--only", default="")
    args = parser.parse_args()
    for name, (count, work) in WORK.items():
        if args.only not in name:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            folder = project(scratch, count)
            rounds = [[work(each, folder) for each in args.programs] for _ in range(args.runs + 1)]
        del rounds[0]  # it warms the caches
        low, median, high = statistics.quantiles([a[0] / b[0] for a, b in rounds], n=4)
        ours, theirs = (statistics.median(each[side][0] for each in rounds) for side in (0, 1))
        print(f"{name}: {median:.2f} (quartiles {low:.2f} to {high:.2f});", end=" ")
        print(f"{1000 * ours:.0f} ms against {1000 * theirs:.0f} ms; {rounds[-1][0][1]:.0f} MB")


if __name__ == "__main__":
    main()
