"""`physverify demo`: the gate at work on two bundled examples."""

import sys
from typing import NamedTuple

import click

from .output import Output

_WIDTH = 78


class Showing(NamedTuple):
    about: str
    solver: str
    spec: str
    right: str
    wrong: str


_SHOWINGS = (
    Showing(
        "A midpoint solver for x'' + 0.4 x' + 4 x = 0, held to that equation",
        "damped_oscillator.py",
        "verify_damped_oscillator.yaml",
        "DAMPING = 0.4",
        "DAMPING = 0.44",
    ),
    Showing(
        "A dam break with a shock, held to its equations by its snapshots alone",
        "canal/canal.py",
        "canal/verify_canal.yaml",
        "GRAVITY * h * h / 2",
        "GRAVITY * h * h / 1.9",
    ),
)


@click.command()
def demo() -> None:
    """See two correct solvers pass, and a fault in each be caught and named."""
    import contextlib
    import shutil
    import tempfile
    import textwrap
    from pathlib import Path

    from ...core.bundled import bundled
    from ...core.report import Report
    from ...reports import text
    from ...runner import runner
    from ...runner.settings import Settings

    def show(words: str, first: str = "   ") -> None:
        lines = textwrap.wrap(words, _WIDTH, initial_indent=first, subsequent_indent="     ")
        output.show("".join(f"{line}\n" for line in lines))

    def run(spec: str) -> Report:
        report = runner.run(Settings(specs=(spec,)))
        telling = min(report.results, key=lambda each: (each.ok, not each.diagnosis))
        show(f"{telling.status}: {text.headline(telling)}")
        return report

    examples, output, is_sound = Path(bundled("examples")), Output({}), True
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for number, each in enumerate(_SHOWINGS, 1):
            spec = shutil.copyfile(examples / each.spec, Path(each.spec).name)
            solver = shutil.copyfile(examples / each.solver, Path(Path(each.solver).name))
            show(f"{each.about}:", f"{number}. ")
            is_sound &= run(spec).passed
            solver.write_text(solver.read_text("utf-8").replace(each.right, each.wrong), "utf-8")
            show(f"Now with `{each.wrong}` for `{each.right}`:")
            is_sound &= any(result.diagnosis for result in run(spec).results)
            output.show("\n")
    if not is_sound:
        output.show("That is not what the demo should show; this installation is faulty.\n")
        sys.exit(2)
    output.show(
        "Both faults were caught. To check your own code, run `physverify scan` in its\n"
        f"folder, or start from the examples in {examples}\n"
    )
