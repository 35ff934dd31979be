"""What the keys that several kinds share mean, for editors and for the manual.

One row may explain several keys, whose names are then parted by spaces.
"""

EVERY_ENTRY = {
    "kind": "What sort of check this is",
    "name": "The label of its result, or the start of each label if it gives several",
    "severity": (
        "That of a FAIL: `low`, `medium` or `high`. It is `high`, but `low` for an experiment"
    ),
    "timeout": "Seconds for the whole entry, in place of `--timeout`",
    "build": "A command that makes what is checked. It may also stand at the top of the spec",
    "build-timeout": "Seconds for that build",
    "inputs": (
        "Globs or folders of all that its programs read, which lets the cache reuse the result"
    ),
    "matrix": "Names with lists of values. The entry runs once for each combination",
}
CALL = {
    "options": "Keywords that the function gets as they are, such as `{method: Radau}`",
}
TABLE = {
    "table": (
        "Which table, if the output has several: a number from 1, `last`, or `all` to join them"
    ),
    "columns": (
        "Your name for each of the output's, which may be given by its number: `{p: press, t: 1}`"
    ),
}
STUDY = {
    "floor": (
        "The share of the solution under which errors are round-off. Raise it to an iteration's "
        "tolerance"
    ),
    "dtype": "`float32`, for single precision that the results do not show",
}
SOLVER = {
    "solver": "The function to test, as `module:function`",
    "command": "Or a program, with the names of `args` in braces: `./sim {n} {t_end}`",
    "file": "Where the program's output is, if it is not what it prints",
    **TABLE,
    **CALL,
    "parameters": "Numbers, vectors, or formulas of other parameters",
    "definitions": "Names for formulas of the unknowns, such as `r: sqrt(x^2 + y^2)`",
    "units": (
        "The unit of each name, so that terms of different dimensions are refused. `t` is in "
        "seconds and others are pure numbers, unless listed. Nothing is converted"
    ),
    **STUDY,
}
