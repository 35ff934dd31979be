"""`physverify init`: a starter spec, and the files that run it."""

import math
from typing import Any

import click

from ...kinds import KINDS
from ...reports.text import clean
from ...tools.init.libraries import LIBRARIES

_EXTRAS = ("workflow", "pre_commit", "assistant", "schema")


def _positive(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise click.BadParameter("it must be a positive number")
    return value


@click.command()
@click.argument("spec", required=False)
@click.option(
    "--kind",
    type=click.Choice([*KINDS, "command"], case_sensitive=False),
    metavar="KIND",
    help=f"Of a YAML spec: {', '.join(KINDS)}; or command, for an ODE program.  "
    "[default: from the function, or ode]",
)
@click.option("--solver", metavar="MODULE", help="A module or its file.  [default: solver]")
@click.option("--function", metavar="NAME", help="Its function.  [default: integrate]")
@click.option(
    "--dim",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="Unknowns, or a PDE's axes.  [default: 2, or 1]",
)
@click.option("--order", type=float, callback=_positive, help="That it should have.  [default: 2]")
@click.option("--t-end", type=float, callback=_positive, help="The final time.  [default: 1]")
@click.option(
    "--library",
    type=click.Choice(list(LIBRARIES), case_sensitive=False),
    metavar="NAME",
    help=f"Write the tested recipe for {', '.join(LIBRARIES)}.",
)
@click.option("--command", help="Run this simulation once, and write an entry for its output.")
@click.option(
    "--build", metavar="COMMAND", help="What builds it; '' for nothing.  [default: make, or CMake]"
)
@click.option(
    "--timeout",
    type=float,
    callback=_positive,
    metavar="SECONDS",
    help="For its run.  [default: 60]",
)
@click.option("--workflow", is_flag=True, help="Write a GitHub Actions workflow.")
@click.option("--pre-commit", is_flag=True, help="Add the hooks to .pre-commit-config.yaml.")
@click.option("--assistant", is_flag=True, help="Add the hook to .claude/settings.json.")
@click.option(
    "--schema", is_flag=True, help="Write the JSON Schema that lets editors complete specs."
)
@click.option("--force", is_flag=True, help="Replace a spec, workflow or schema that exists.")
def init(force: bool, **options: Any) -> None:
    """Write a starter SPEC, in YAML or Python by its name.

    SPEC is verify_solver.py by default, or verify_solver.yaml with --kind. It fails until you fill
    it in, unless --command lets init see what a simulation writes, or --library asks for a recipe.
    With only --workflow, --pre-commit, --assistant or --schema, no spec is written if the project
    has one.

    Exit status: 0, written; 2, refused, and nothing was changed.
    """
    from ...runner.discovery import find_specs
    from ...tools.init import file_plan
    from ...tools.init.recipes import recipe
    from ...tools.init.wishes import Wishes

    extras = [name for name in _EXTRAS if options.pop(name)]
    given = {key: value for key, value in options.items() if value is not None}
    if "library" in given:
        if others := sorted(given.keys() - {"library", "spec"}):
            flag = others[0].replace("_", "-")
            raise click.UsageError(f"--{flag} does not go with --library; edit the recipe instead")
        given.setdefault("spec", recipe(given["library"])[0].name)
    if "command" in given and given.setdefault("kind", "simulation") != "simulation":
        raise click.UsageError(
            "--command goes with --kind simulation, which also reads a log or a table"
        )
    if "command" not in given and given.keys() & {"build", "timeout"}:
        raise click.UsageError("--build and --timeout go with --command")
    wishes = None
    if given or not extras or not find_specs((), ".")[0]:
        if ":" in given.get("solver", "")[2:] and "function" not in given:
            given["solver"], _, given["function"] = given["solver"].rpartition(":")
        is_yaml = "kind" in given or "schema" in extras
        wishes = Wishes(**{"spec": f"verify_solver.{'yaml' if is_yaml else 'py'}", **given})
    for change in list(file_plan.changes(wishes, extras, force)):
        file_plan.write(change)
        click.echo(clean(f"{change.verb} {change.path}. {change.note}".strip()))
