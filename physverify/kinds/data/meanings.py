"""What each key of `data` means."""

from ..meanings import TABLE

DATA = {
    "file": "The table's file. With `command` or `call`, the run must write it anew",
    "command": "A program to run. Without `file`, what it prints is read",
    "call args": (
        "A `module:function` that gives the table, and its arguments as a list or a mapping"
    ),
    "values": "The table itself",
    **TABLE,
    "match": "A regular expression that picks a log's lines. Its named groups are the columns",
    "where": "A condition that selects the rows",
    "parameters": "Numbers by name, for the formulas",
    "finite": (
        "Claims that no value is NaN or infinite: `all`, a subject or a list. Every other claim "
        "checks this too"
    ),
    "bounded": "Claims bounds, which may be formulas: `{A: [0, 1], B: {min: 0}}`",
    "monotone": (
        "Claims that subjects are `increasing` or `decreasing`, perhaps `strictly`: `{t: strictly "
        "increasing}`, or with `{direction}`"
    ),
    "conserved": (
        "Claims that every row equals the first: a subject, a list, or `{E: {rtol: 1e-4}}`"
    ),
    "normalised normalized": (
        "Claims that the rows sum to 1. With `{f: {over: x, to: 2}}` they integrate to 2, by "
        "trapezoids or as a histogram's bins"
    ),
    "equals": (
        "Claims that two things are equal in every row: `{Y1 + Y2: 1}`, or `{A: {to: exp(-t), "
        "rtol: 1e-3}}`"
    ),
    "baseline fields": (
        "A file, written by `physverify bless`, that holds the table to what it was; and the "
        "columns that count"
    ),
    "rtol atol": (
        "Tolerances, as a share of the size and absolute, for `conserved`, `normalised`, `equals` "
        "and a baseline"
    ),
}
