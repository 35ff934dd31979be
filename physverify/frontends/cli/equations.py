"""`physverify equations`: list the bundled sets of equations, and print one."""

import textwrap

import click

_SECTIONS = ("parameters", "definitions", "equations", "constraints", "scale")


@click.command()
@click.argument("name", required=False)
@click.option("--axes", default="x", metavar="AXES", help="The axes, as in x,y; by default x.")
@click.option(
    "--kind",
    type=click.Choice(["simulation", "pde"]),
    default="simulation",
    help="The kind of entry to paste it into; by default simulation.",
)
def equations(name: str | None, axes: str, kind: str) -> None:
    """List the bundled sets of equations, or print NAME as YAML to paste into an entry.

    An entry can also name a set, as in `equations: {euler: {gamma: 1.4}}`.
    """
    from ...checks import InputError
    from ...formulas.sets import SETS, equation_set, sample_entry

    if name is None:
        for each in SETS:
            click.echo(f"{each:{max(map(len, SETS))}}  {equation_set(each).about}")
        return
    import yaml

    names = axes.replace(",", " ").split()
    if not 1 <= len(set(names)) == len(names) <= 3:
        raise InputError("--axes: give one to three names, as in x,y")
    chosen, entry = equation_set(name), sample_entry(name, names, kind == "simulation")
    notes = [f"{chosen.about}.", f"The fields are {chosen.fields}."]
    notes += [f"{option} has no default: put yours." for option in chosen.required]
    notes += [f"The set also takes {option}: {what}." for option, what in chosen.optional.items()]
    for note in notes:
        click.echo(textwrap.fill(note, 100, initial_indent="# ", subsequent_indent="# "))
    for key in filter(entry.get, _SECTIONS):
        click.echo(f"{key}:")
        for left, right in entry[key].items():
            style = None if isinstance(right, list) else False
            line = yaml.safe_dump({left: right}, default_flow_style=style, width=1000)
            click.echo(f"  {line}", nl=False)
