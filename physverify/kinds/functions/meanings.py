"""What each key of `derivative`, `agree`, `symmetry` and `ensemble` means."""

from ..meanings import CALL

_SAMPLING = {
    "function": (
        "`module:function`. It gets the variables by name if it has all those names, or else in "
        "their order"
    ),
    "command": "Or a program that reads lines of inputs, and prints lines of outputs",
    "variables": (
        "For each, `[min, max]`; a fixed number; `{min, max}` with `shape` or `integer: true`; a "
        "fixed array as `{value: [...]}`; or choices as `{values: [...]}`"
    ),
    "args": "The variables in another order, or by the function's keywords",
    **CALL,
    "outputs": (
        "One name for all that it returns, which is `result` by default; or names for its items or"
        " keys"
    ),
    "bounded": (
        "Claims `[min, max]` or `{min, max}` of an output, or of a formula. The bounds may be "
        "formulas"
    ),
    "where": "A condition that inputs must meet, such as `r > R and x != 0`",
    "samples seed": "How many inputs are drawn, and from which seed",
    "rtol atol": "The relative and the absolute tolerance. Round-off is allowed beyond them",
}
DERIVATIVE = {
    "derivative": (
        "The function to test, or `{command: ...}`. Leave it out if `function` returns the value "
        "and the derivative as a pair. Here `function` may also be a formula"
    ),
    "wrt": "The variables that it is by; by default all that have a range of real numbers",
    "factor": "The multiple of the true derivative that it should be: `-1` for a force",
    "order": "1, or 2 for a Hessian",
    **_SAMPLING,
}
AGREE = {
    "reference": (
        "Another function, or `{command: ...}`, that must give the same. It gets those `options` "
        "that it has keywords for"
    ),
    "formula": "Or a formula, or a list of them",
    "inverse": (
        "Or a function that must undo it. Returned items fill its first parameters, and it gets "
        "any variables that it names"
    ),
    **_SAMPLING,
}
SYMMETRY = {
    "rotation": (
        "The variables and outputs that turn, as vectors of 2 or 3 components. In a mapping, each "
        "is a `vector` or a `tensor`"
    ),
    "translation": (
        "Those that move by one vector. A number or a flat list moves by one amount, unless it is "
        "marked `vector`"
    ),
    "permutation shift": (
        "Those that are reordered, or shifted cyclically, along their first axis; a `tensor` along"
        " two"
    ),
    "inversion": "Those that change sign. Leave out pseudovectors",
    "time_reversal": (
        "Those that change sign. If every output has a variable's name, the function is a step, "
        "and must retrace itself"
    ),
    "units": (
        "A unit for every output, and for each variable that has one. They are rescaled as each "
        "base unit changes"
    ),
    "transforms": "Your own, by name: `{boost: {v: v + 3}, scaling: {r: 2*r, F: F/4}}`",
    **_SAMPLING,
}
ENSEMBLE = {
    "function": "`module:function`, which makes one run",
    "args": (
        "What it takes; by default `[rng]`, a NumPy generator. Also `seed`, a parameter's name, "
        "and `n`, which asks for that many independent runs in rows"
    ),
    **CALL,
    "parameters": "Numbers, or formulas of earlier ones",
    "outputs": (
        "One name for all that it returns, which is `x` by default; or names for its items or keys"
    ),
    "mean variance": (
        "The expected value; or a mapping from formulas of the outputs, as in `{v^2: kT/m, x*v: 0}`"
    ),
    "samples seed": "How many runs are made, from 30 on, and from which seed",
    "rtol atol": "A bias to allow, such as the time step's",
    "false_alarm": "The share of seeds on which correct code fails this entry, from 1e-12 to 0.2",
}
