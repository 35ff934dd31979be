"""What each key of `refinement` means."""

from ..meanings import CALL, STUDY, TABLE

REFINEMENT = {
    "command": "A program, with `{n}` or `{h}` in it",
    "file": (
        "Where its output is, if it is not what it prints. Alone, as in `out/{n}.csv`, it reads "
        "runs that are already there"
    ),
    "function": "Or `module:function`, which takes the level and returns a number or a mapping",
    "args": "Passes the level by keyword, as in `{cells: n}`",
    **CALL,
    "ns hs": "The levels: counts, or step sizes, in any ratios",
    "h": (
        "The step, if it is not 1/n: an output, or a formula such as `n^(-1/3)`. `{h}` is that "
        "formula if it uses only `n`, and otherwise 1/n"
    ),
    "order": "The claim: a number, or `spectral`",
    "error": (
        "The output or formula that is the error; of several rows, the largest. By default an "
        "output called `error`, or the only one"
    ),
    "quantity": "Or an output or formula that converges; of several rows, the last",
    "exact": "The quantity's exact value",
    "standard_error": "The noise of a random result: an output, a formula or a number",
    "baseline": "A file, written by `physverify bless`, that holds the quantity to what it was",
    "row": "The row to read: `first`, `last` or a number from 1",
    **TABLE,
    "scale": "The size of the solution whose `error` is given. A quantity is its own scale",
    **STUDY,
}
