"""What each key of `card` and `hypothesis` means."""

CARD = {
    "card": "The card's id, its path, or the card itself",
    "output": "Single values by key, which must lie in the card's envelopes",
    "series": "Columns by name, which must meet its series conditions",
    "refinement": (
        "Pairs of `h` and `error`, or a table with `error` and either `h` or `n`, which must show "
        "its order"
    ),
    "scale floor": (
        "With `refinement`: the size of the solution, and the share of it that is round-off"
    ),
    "methods": (
        "An `output` for each method, or one table with their names in its first column. They must"
        " agree"
    ),
    "function": "A `module:function` that must match the card's formula",
    "args ranges rtol": (
        "With `function`: the symbols in its order; ranges in place of the card's; the tolerance"
    ),
    "require_checks": (
        "`true` makes an ERROR of any input that ends with no evidence. `false` leaves it a "
        "warning even if the values share no key or column with the card"
    ),
}
HYPOTHESIS = {
    "card": "The card's id, its path, or the card itself",
    "corpus": "Cards or folders to use in place of the project's and the bundled ones",
    "symbolic": "`false` leaves out the proofs",
}
