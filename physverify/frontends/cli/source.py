"""`physverify source`: a manufactured solution's functions, for a program to build in."""

import click

from ...checks import InputError


@click.command()
@click.argument("spec")
@click.option(
    "--language",
    "-l",
    type=click.Choice(["c", "fortran", "python", "julia"], case_sensitive=False),
    required=True,
    help="The language to print.",
)
@click.option("-k", "select", default="", metavar="TEXT", help="The entry with TEXT in its name.")
def source(spec: str, language: str, select: str) -> None:
    """Print the source, boundary and initial functions of a pde entry in SPEC.

    Build them into a program, so that it solves the problem that `physverify run` judges it on.
    """
    from ...kinds.pde.keys import WORK
    from ...kinds.pde.source_code import source_code
    from ...kinds.solver_kind import read_entry
    from ...runner.entries import entries_in

    entries = [entry for entry in entries_in(spec, None) if entry.fields["kind"] == "pde"]
    chosen = [entry for entry in entries if entry.fields["name"] == select]
    if not chosen:
        chosen = [entry for entry in entries if select.lower() in entry.fields["name"].lower()]
    if len(chosen) != 1:
        names = ", ".join(entry.fields["name"] for entry in entries)
        choice = f"choose one with -k: {names}" if names else "it has none"
        raise InputError(f"{spec}: one entry of kind pde is needed; {choice}")
    pde, _ = read_entry(WORK, "solver", chosen[0])
    with chosen[0].blaming():
        click.echo(source_code(pde.problem, language), nl=False)
