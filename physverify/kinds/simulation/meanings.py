"""What each key of `simulation` means."""

from ..meanings import CALL, TABLE

SIMULATION = {
    "command commands": (
        "One program, or several that run in order in one folder. The first word is found from the"
        " spec's folder, and then on PATH. Write any other path as `{here}/path`"
    ),
    "function": "Or `module:function`, which returns snapshots or writes `file`",
    "args": "The names that the function takes; by default `n`",
    **CALL,
    "deck": (
        "A file or folder to copy into the run's folder; a list of them; or a mapping from the "
        "name there to the source. `{.: case}` copies a folder's contents. `@n@` in a text file "
        "becomes the level"
    ),
    "env": "Variables to add to the environment",
    "stdin": "The deck that each command reads as its input",
    "ns": "The levels. Without it there is one run",
    "h": "The step, if it is not `1/n`: a formula such as `2^-n`",
    "parameters": (
        "Numbers, words, or formulas of `n` and of each other. A whole number is written without a"
        " point"
    ),
    "t_end": (
        "The time that the last snapshot must reach, as real codes exit with 0 after giving up"
    ),
    "file": (
        "The output: a path or a glob in the run's folder, or a list. By default, what the program"
        " prints"
    ),
    **TABLE,
    "match": "A regular expression that picks a log's lines. Its named groups are the columns",
    "definitions": (
        "Further fields, as formulas. Fields on other points are interpolated to the first one's, "
        "at second order"
    ),
    "fields": (
        "Those that `order`, `same` and a baseline compare. By default all, but for counters and "
        "timings such as `rank`, `step` and `cpu`"
    ),
    "domain": (
        "Each axis's ends: `{x: [0, 1]}`. Arrays with no coordinates get equal cells, by the names"
        " of their dimensions or else in this order. Points outside, such as ghost cells, are left"
        " out, and the others must reach the ends"
    ),
    "time": (
        "The time, where the files have none: a formula of `frame`, counted from 0, or of "
        "`file_number`, the last number in the file's name. It may also rescale `t`"
    ),
    "geometry": (
        "`cartesian`, which is the default, `cylindrical`, `axisymmetric` or `spherical`. It gives"
        " the operators and the weights"
    ),
    "weights": (
        "A formula of the coordinates that multiplies the cells' volumes, as `2*pi*x` does. Where "
        "the file has no cells, one with a field or `n` in it is the volume itself"
    ),
    "periodic": "The axes whose ends are joined, for `variation`",
    "sampling": "`points`, which is the default, or `averages` over cells",
    "equations": "Claims each field's time derivative, or a bundled set: `{euler: {gamma: 1.4}}`",
    "constraints": "Claims that formulas are zero: `[div(U)]`",
    "residual": (
        "A residual to accept, as a share of the largest term: one for all equations, or `{E: "
        "5e-3}`"
    ),
    "order": "Claims that the last snapshot converges at this order: a number, or `{u: 2, p: 1}`",
    "exact": (
        "What it converges to: formulas by field; a bundled solution; or a `module:function` of "
        "the coordinates, `t` and any parameters, which returns a mapping"
    ),
    "max_error": "Claims a bound on the finest error, or one for each field. One level will do",
    "norm": (
        "`l1`, which is the default, `l2` or `max`. Each is weighted, and is 1 for an error of 1 "
        "everywhere"
    ),
    "up_to_constant": "Fields whose mean error is left out, such as an incompressible pressure",
    "floor": "The share of a field's range under which errors are the solver's own tolerance",
    "conserved": "Claims that the integral of each of these stays as it was",
    "steady": "Claims that each stays as it was at every point",
    "bounded monotone equals": (
        "Claims as in `kind: data`, of fields or of reductions such as `maximum(u)`"
    ),
    "quantities": (
        "Claims that reductions converge: `{peak: maximum(T)}`, or with `{of, order, exact}`"
    ),
    "same": (
        "Variants by name, which must give the same fields. Each replaces keys of the run or the "
        "output, and may have a `map`"
    ),
    "baseline": "A file, written by `physverify bless`, that holds the fields to what they were",
    "rtol atol": (
        "Tolerances, as a share of the size and absolute, for `conserved`, `steady`, `equals`, "
        "`same` and a baseline"
    ),
}
