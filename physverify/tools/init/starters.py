"""The starter entry of each kind, in YAML."""

from collections.abc import Callable, Iterable

from ...kinds import FILL_IN
from ...kinds.coefficients.keys import TABLEAU
from ...kinds.ode.keys import ODE
from .wishes import Located, Wishes
from .yaml_text import quoted


def _reference(wishes: Wishes, located: Located) -> str:
    folder = "" if located.folder == "." else f"{located.folder}/"
    return quoted(f"{folder}{located.module}:{wishes.function}")


def _call(
    key: str, wishes: Wishes, located: Located, args: Iterable[str], others: str
) -> list[str]:
    """Return the lines that name the solver and its arguments, which are `args` if it is unread."""
    lines = [f"{key}: {_reference(wishes, located)}"]
    if located.solver is None:
        return [*lines, f"args: [{', '.join(args)}]  # what it takes, in order; also {others}"]
    pairs = ", ".join(f"{name}: {role or name}" for name, role in located.solver.args.items())
    return [*lines, f"args: {{{pairs}}}  # each of its parameters: our name for it"]


def _parameters(located: Located) -> str:
    names = [
        name for name, role in (located.solver.args if located.solver else {}).items() if not role
    ]
    pairs = ", ".join(f"{name}: {FILL_IN}" for name in names)
    return f"parameters: {{{pairs}}}  # the constants of the equations, such as {{k: 4, c: 0.3}}"


def _order(wishes: Wishes) -> str:
    return f"order: {wishes.order or 2:g}  # that the method should have"


def _equations(wishes: Wishes) -> list[str]:
    dim = wishes.dim or 2
    names = ["x", "v"] if dim == 2 else ["y"] if dim == 1 else [f"y{i + 1}" for i in range(dim)]
    hints = {"v": "  # such as -k*x - c*v"}
    starts = ", ".join(f"{name}: {1 / (1 + i):.2g}" for i, name in enumerate(names))
    return [
        "equations:  # the time derivative of each unknown, in the order of the state",
        *(f"  {name}: {FILL_IN}{hints.get(name, '')}" for name in names),
        f"y0: {{{starts}}}",
        f"t_end: {wishes.t_end:.15g}",
    ]


def _ode(wishes: Wishes, located: Located) -> list[str]:
    solver = _call("solver", wishes, located, ODE.default("args"), "f, h, times, a parameter")
    returns = "returns: final  # or trajectory, for every state"
    if located.solver and located.solver.keeps_history:
        returns = "returns: trajectory  # or final, for the last state alone"
    return [*solver, returns, _order(wishes), _parameters(located), *_equations(wishes)]


def _pde(wishes: Wishes, located: Located) -> list[str]:
    counts = list(located.solver.args.values()).count("n") if located.solver else 1
    axes = "xyz"[: wishes.dim or counts or 1]
    ranges, point = ", ".join(f"{axis}: [0, 1]" for axis in axes), ", ".join(axes)
    return [
        f"# It must take the grid's size n, add source({point}, t) to the right-hand side, and",
        f"# return ({point}, u). If yours does not, name a small function that wraps it.",
        *_call(
            "solver", wishes, located, ("source", "initial", "t_end", "n"), "boundary, a parameter"
        ),
        _order(wishes),
        f"domain: {{{ranges}}}",
        f"boundaries: {{x: {FILL_IN}}}  # such as [0, insulated]; or in its place, periodic: [x]",
        _parameters(located),
        "equations:  # the time derivative of each field",
        f"  u: {FILL_IN}  # such as nu*diff(u, x, 2) - u*diff(u, x)",
        f"t_end: {wishes.t_end:.15g}  # leave out for a steady problem",
    ]


def _command(wishes: Wishes, located: Located) -> list[str]:
    return [
        "# build: cc -O2 -o solver solver.c -lm",
        "# The program takes n steps, and prints a row with the unknowns, under their names.",
        f"command: {FILL_IN}  # such as ./solver {{n}} {{t_end}} {{x}} {{v}}",
        _order(wishes),
        _parameters(located._replace(solver=None)),
        *_equations(wishes),
    ]


def _card(wishes: Wishes, located: Located) -> list[str]:
    return [
        f"card: {FILL_IN}  # an id from: physverify cards list",
        "series:  # or for single values, output: {key: value}",
        f"  file: {FILL_IN}  # the table that your code writes",
        "  columns: {}  # the card's name: your column's, where they differ",
    ]


def _tableau(wishes: Wishes, located: Located) -> list[str]:
    order = _order(wishes) if wishes.order else f"order: {FILL_IN}  # that the method should have"
    return [*_call("stepper", wishes, located, TABLEAU.default("args"), "t_end, n_steps"), order]


def _function(key: str, wishes: Wishes, located: Located, what: str) -> str:
    """Return the line that names a function, which is left blank if `init` was given none."""
    is_named = located.solver or wishes.function != Wishes._field_defaults["function"]
    return (
        f"{key}: {_reference(wishes, located) if is_named else FILL_IN}  # module:function, {what}"
    )


def _variables(located: Located) -> list[str]:
    first, *others = located.needed or ["x"]
    return [
        "variables:  # its arguments",
        f"  {first}: {FILL_IN}  # [min, max], a number, or {{min: -1, max: 1, shape: [2, 3]}}",
        *(f"  {name}: {FILL_IN}" for name in others),
    ]


def _sampled(wishes: Wishes, located: Located, what: str) -> list[str]:
    return [
        _function("function", wishes, located, what),
        "# Or a program, which answers each line of inputs with a line of outputs:",
        "# build: cc -O2 -o driver driver.c -lm",
        "# command: ./driver",
        *_variables(located),
    ]


def _agree(wishes: Wishes, located: Located) -> list[str]:
    return [
        *_sampled(wishes, located, "to be checked"),
        f"formula: {FILL_IN}  # such as 2*pi*sqrt(m/k); or in its place, reference or inverse",
        "# bounded: {result: {min: 0}}",
    ]


def _derivative(wishes: Wishes, located: Located) -> list[str]:
    return [
        *_sampled(wishes, located, "such as an energy"),
        f"derivative: {FILL_IN}  # module:function, which takes the same arguments",
        f"wrt: {(located.needed or ['x'])[0]}  # the variable that it is by, or a list",
        "factor: 1  # or -1, for a force",
    ]


def _symmetry(wishes: Wishes, located: Located) -> list[str]:
    first = (located.needed or ["x"])[0]
    return [
        *_sampled(wishes, located, "such as a force"),
        "outputs: F  # a name for what it returns",
        "# Keep those that hold. Each lists the variables and outputs that change along.",
        f"inversion: {FILL_IN}  # such as [{first}, F]",
        f"# rotation: [{first}, F]",
        f"# translation: [{first}]",
        f"# units: {{{first}: m, F: N}}",
    ]


def _ensemble(wishes: Wishes, located: Located) -> list[str]:
    roles = {"rng": "rng", "generator": "rng", "random_state": "rng", "seed": "seed"}
    args = [roles.get(name, name) for name in located.needed] if located.solver else ["rng"]
    pairs = ", ".join(f"{name}: {FILL_IN}" for name in args if name not in roles)
    return [
        _function("function", wishes, located, "which makes one random run"),
        f"args: [{', '.join(args)}]  # what it takes: rng, seed, or a parameter",
        f"parameters: {{{pairs}}}  # such as {{k: 4, kT: 0.5}}",
        f"mean: {FILL_IN}  # of what it returns, such as 0",
        f"variance: {FILL_IN}  # such as kT/k",
    ]


def _refinement(wishes: Wishes, located: Located) -> list[str]:
    return [
        _function("function", wishes, located, "which takes n and returns its error"),
        "# Or a program that prints it:",
        "# build: make",
        "# command: ./solver {n}",
        "ns: [16, 32, 64, 128]",
        _order(wishes),
        "# quantity: drag  # if it gives a result, and no error; add exact, if that is known",
    ]


def _stencil(wishes: Wishes, located: Located) -> list[str]:
    return [
        _function("function", wishes, located, "of values on a line"),
        "# Or in place of function and args: offsets: [-1, 0, 1] and weights: [-1/2, 0, 1/2]",
        "args: [u, h]  # what it takes, in order: the values u, the spacing h, or the points x",
        f"derivative: {FILL_IN}  # 1 for the first, 2 for the second",
        _order(wishes),
    ]


def _quadrature(wishes: Wishes, located: Located) -> list[str]:
    return [
        _function("rule", wishes, located, "which returns the nodes and the weights"),
        "# Or in its place: nodes and weights; or integrator, which takes f, a and b",
        "domain: [-1, 1]  # or triangle, tetrahedron, or a range for each axis",
        f"degree: {FILL_IN}  # up to which polynomials are integrated exactly",
    ]


def _data(wishes: Wishes, located: Located) -> list[str]:
    return [
        "# build: make",
        "# command: ./solver deck.in  # which writes the file anew for each run",
        f"file: {FILL_IN}  # the table that your code writes",
        "finite: all",
        f"conserved: {FILL_IN}  # a column or a formula of columns, or a list of them",
        "# bounded: {density: {min: 0}}",
        "# monotone: {entropy: increasing}",
    ]


def _simulation(wishes: Wishes, located: Located) -> list[str]:
    if wishes.command is not None:
        from .simulation import observed_entry

        return observed_entry(wishes)
    return [
        "# Or let init run your code, and write this entry: physverify init --command '...'",
        "# build: make",
        f"command: {FILL_IN}  # such as ./sim deck.in {{n}}; each run has a new, empty folder",
        "# deck: deck.in  # the files to copy there; @n@ in them is replaced",
        f"file: {FILL_IN}  # the files that hold its fields, such as out_*.vtk",
        "# columns: {x: radius}  # our name: the file's, where they differ",
        "ns: [16, 32, 64, 128]",
        _order(wishes),
        '# exact: {u: "sin(x - t)"}  # without it, the levels are compared with each other',
        '# equations: {u: "-diff(u, x)"}  # names a wrong term, from 20 to 40 snapshots',
        "# baseline: baselines/sim.npz  # holds the answer to what physverify bless stored",
        "# conserved: [rho]",
        "# bounded: {rho: {min: 0}}",
        '# same: {two ranks: {command: "mpirun -n 2 {here}/sim deck.in {n}"}}',
    ]


def _hypothesis(wishes: Wishes, located: Located) -> list[str]:
    return [
        f"card: {FILL_IN}  # the path of a hypothesis card, or an id from: physverify cards list"
    ]


def _rewrite(wishes: Wishes, located: Located) -> list[str]:
    return [
        "variables: {i: [0, 63], n: [1, 64]}  # whole numbers, with both ends",
        f"baseline: {FILL_IN}  # an expression such as (i - 1) % n, or file:function",
        f"candidate: {FILL_IN}  # its rewrite, such as (i + n - 1) % n",
        "# properties: [0 <= result < n]",
        "severity: high  # without this, a refutation leaves the gate open",
    ]


def _translation(wishes: Wishes, located: Located) -> list[str]:
    return [
        f"file: {FILL_IN}  # an Alive2 transformation, or an LLVM module with @src and @tgt",
        "severity: high  # without this, a refutation leaves the gate open",
    ]


# a choice of --kind -> the lines of its entry, after its kind and its name
STARTERS: dict[str, Callable[[Wishes, Located], list[str]]] = {
    "ode": _ode,
    "command": _command,
    "pde": _pde,
    "refinement": _refinement,
    "simulation": _simulation,
    "tableau": _tableau,
    "stencil": _stencil,
    "quadrature": _quadrature,
    "derivative": _derivative,
    "agree": _agree,
    "symmetry": _symmetry,
    "ensemble": _ensemble,
    "card": _card,
    "hypothesis": _hypothesis,
    "data": _data,
    "expression": _rewrite,
    "smt": _rewrite,
    "translation": _translation,
}
