"""`physverify demo`: the gate at work on the bundled example."""

import sys

import click

from .output import Output

_SOLVER, _SPEC = "damped_oscillator.py", "verify_damped_oscillator.py"
_EQUATIONS = "verify_damped_oscillator.yaml"
_RIGHT, _WRONG = "DAMPING = 0.4\n", "DAMPING = 0.44\n"


@click.command()
def demo() -> None:
    """See a correct solver pass, and a 10% error in its damping be caught and named."""
    import contextlib
    import shutil
    import tempfile
    from pathlib import Path

    from ...core.bundled import bundled
    from ...runner import runner
    from ...runner.settings import Settings

    examples = Path(bundled("examples"))
    output = Output({})
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in (_SOLVER, _SPEC, _EQUATIONS):
            shutil.copyfile(examples / name, name)
        output.show(
            "1. A midpoint solver for x'' + 0.4 x' + 4 x = 0, checked against its spec:\n\n"
        )
        correct = runner.run(Settings(specs=(_SPEC,)))
        output.show_report(correct)
        solver = Path(_SOLVER)
        solver.write_text(solver.read_text("utf-8").replace(_RIGHT, _WRONG), "utf-8")
        output.show("\n2. The same solver with its damping 10% too large, 0.44 for 0.4:\n\n")
        faulty = runner.run(Settings(specs=(_SPEC,)))
        output.show_report(faulty)
        output.show("\n3. The same fault, against a spec that has the equations as text:\n\n")
        named = runner.run(Settings(specs=(_EQUATIONS,)))
        output.show_report(named)
    failures = [*faulty.results, named.results[0]]
    if not correct.passed or not all(result.status == "FAIL" for result in failures):
        output.show("\nThat is not what the demo should show; this installation is faulty.\n")
        sys.exit(2)
    output.show(
        "\nThe fault was caught. To check your own code, run `physverify scan` in its folder,\n"
        f"or start from {examples / _EQUATIONS}\n"
    )
