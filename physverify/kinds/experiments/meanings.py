"""What each key of `expression`, `smt` and `translation` means."""

_CLAIMS = {
    "variables": (
        "For each, `[min, max]` or `{min, max}` of whole numbers, both included; `{values: "
        "[...]}`; `bool`; or `int`. A bound may be left out, or be text such as `2**31 - 1`"
    ),
    "baseline candidate": (
        "An expression, or `file:function`. Given both, they must have the same outcome at every "
        "point"
    ),
    "language": (
        "`python`, `javascript` or `typescript`; by default that of a side's file, or Python"
    ),
    "assumptions": (
        "Conditions, such as `i < n`. Points where one is false, or divides by zero, do not count"
    ),
    "properties": (
        "Conditions that must be true, as a list or by name. They may use `baseline`, `candidate` "
        "and `result`, which is the candidate or the only side"
    ),
    "relations": (
        "By name, a `transform` of some variables that must leave the result as it is; or with "
        "`expect`, a condition on `result` and `transformed`. The new values may leave the domain"
    ),
    "regression_test": (
        "A `.py` or `.ts` file to write the counterexamples to. One that exists is left alone"
    ),
}
EXPRESSION = {
    **_CLAIMS,
    "points": "The largest domain to exhaust: 2e9 by default, and at most 1e11",
    "mutate": (
        "`true`, or a number in place of 50. Once all is verified, so many operators are changed "
        "in turn. A low score means a narrow domain or weak properties"
    ),
    "simplify": "`true` suggests smaller expressions",
}
SMT = {
    **_CLAIMS,
    "command": (
        "The solver, which gets the query on standard input and in `{file}`: by default `z3 -in "
        "-smt2`. `cvc5 --lang=smt2` works too"
    ),
}
TRANSLATION = {
    "file transformation": (
        "An Alive2 transformation, or an LLVM module with `@src` and `@tgt`: in a file, or written"
        " out"
    ),
    "command": (
        "The validator: by default `alive`, or `alive-tv` for a module. The file is its last word,"
        " or stands for `{file}`"
    ),
}
