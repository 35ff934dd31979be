"""Every reason that a result of ours can have, with its status. The manual's table is this one."""

from typing import Any

from ..checks import ERROR, EXACT, FAIL, INCONCLUSIVE, PASS, SKIP, Result

# status -> reasons that belong together, parted by spaces -> what they mean
MEANINGS = {
    PASS: {
        "order-confirmed": "The finest orders meet the claim",
        "order-above-claim": "They are over 1 above it",
        "order-fitted": "The orders scatter, or end in round-off, and the fitted slope meets the "
        "claim",
        "follows-tolerance": "An adaptive solver's error follows its tolerance",
        "balance-holds time-grid-holds size-sweep-holds residual-holds": "That check holds in "
        "every case",
        "within-bounds methods-agree matches-formula": "Values lie within their bounds, within a "
        "tolerance of each other, or on a formula",
        "finite monotone conserved normalised": "That assertion holds of the table, or of a "
        "PDE's total",
        "equation-holds": "What the output leaves of an equation tends to zero",
        "unchanged same-limit": "The runs give what the baseline or the base did, but for "
        "round-off; or the difference vanishes with h",
        "stored": "`bless` wrote a baseline",
        "dimensions-agree cards-exist proved": "A hypothesis has the right dimensions; the cards "
        "that it names exist; sympy proved its claim",
        "card-valid": "A card is well formed, and its examples come out as they say",
        "conditions-hold": "A table, stencil or rule meets the conditions of its claims",
        "values-agree derivative-holds symmetry-holds moment-holds": "That check holds on every "
        "input, or within the ensemble's error",
        "scanned": "What `scan` read",
        "mutation-score": "`mutate` measured a score, at or above `--min-score`",
        "verified": "An experiment holds on its whole domain; the lab found that a patch holds",
        "command-passes surface-kept": "In the lab: a command exits with 0; no export is gone or "
        "changed",
    },
    EXACT: {
        "round-off": "Every error is round-off; the order went unmeasured",
        "exact": "A solution that should be reproduced exactly is; or a quantity drifts by under "
        "1e-8",
    },
    FAIL: {
        "error-plateau": "The solver converges to another answer",
        "wrong-limit": "So do its results extrapolated to h = 0, though the errors still fall",
        "equation-violated": "What the output leaves of an equation does not tend to zero",
        "limit-changed accuracy-lost answer-changed": "The difference from the baseline or the "
        "base stays as h shrinks; it vanishes, but the code is less accurate; it cannot be told",
        "not-stored": "`bless` refused an entry",
        "error-grows": "The error grows as h shrinks",
        "order-too-low": "The order is steadily, or increasingly, too low",
        "order-too-high": "It is steadily above `tol` or `tol_high`",
        "over-atol": "The finest error is over `atol`",
        "not-exact": "An error that should be round-off is not",
        "blown-up": "Even the finest error is over 1,000 times the solution",
        "non-finite": "NaN or infinity, other than at leading coarse levels",
        "wrong-shape not-numbers": "The result cannot be compared with the solution",
        "imaginary-part negative-error": "A real result, or an error, is not what it should be",
        "time-not-on-grid": "A run has no sample at the time to compare, or its times are not "
        "those asked for",
        "wrong-steps": "The solver takes one step too many or too few",
        "transposed": "A field's indices are not in the order of the axes",
        "tolerance-not-followed gave-up": "An adaptive solver's error falls too slowly; it "
        "reports that it failed",
        "balance-fails time-grid-fails size-sweep-fails residual-fails": "That check fails in the"
        " cases named",
        "out-of-bounds methods-differ differs-from-formula": "Values break a bound, a tolerance "
        "between methods, or a formula",
        "not-monotone not-conserved not-normalised": "That assertion fails in the rows named, "
        "or for a PDE's total",
        "wrong-dimension": "A value's unit, or a term of a formula, has the wrong dimension",
        "unknown-card refuted": "A hypothesis names a card that does not exist; its claim is "
        "false, or an experiment's or a patch's is",
        "example-fails": "A card's example does not come out as it says",
        "conditions-broken property-differs not-stable": "Coefficients miss a condition; a claim "
        "such as A-stability is false; a multistep method is not zero-stable",
        "table-varies": "A stepper's coefficients change with `t` or `h`",
        "values-differ derivative-differs symmetry-broken moment-differs": "That check fails at "
        "the input shown, or in two batches of runs",
        "tableau-row-sum tableau-order stencil-inconsistent stencil-scale "
        "constant-digit constant-exponent linspace-spacing": "The rules of `scan`",
        "check-removed check-weakened policy-weakened": "The ratchet: a check is gone, claims "
        "less or no longer passes; the configuration asks for less",
        "command-fails surface-changed": "In the lab: a command exits with another code; an "
        "export is gone or changed",
        "score-too-low": "The mutation score is under `--min-score`",
    },
    INCONCLUSIVE: {
        "cut-short": "The claim holds so far, but time ran out for finer levels or more inputs. "
        "It counts as tested",
        "changed-together base-untrusted": "A solver and its equations both changed; the base may"
        " have run new code. Neither closes the gate",
        "no-base": "The base gave no answer to compare an entry's runs with",
        "unsupported not-finite empty-domain": "An experiment is outside its grammar; meets a "
        "value that is not finite; has no point to try",
        "not-exhausted out-of-time prover-unknown": "Its domain was only sampled; its time ran "
        "out; the prover gave no clear answer",
        "no-tool no-isolation": "The prover or the compiler is missing; the network cannot be "
        "shut off",
        "not-verified": "The lab could neither verify nor refute a patch",
        "mutant-survived": "The gate stayed open on a slip",
        "order-climbing": "The order is low, but may be on its way to the claim",
        "order-unsteady": "The finest orders disagree",
        "order-scattered": "The fitted slope is too uncertain",
        "unresolved": "The errors are near the size of the solution",
        "small-plateau": "A floor that a reference, a tolerance or round-off could cause",
        "too-few-levels": "Too few levels are left to judge",
        "too-few-snapshots jump-in-product frozen-region": "An equation's residual may come from "
        "the times between snapshots; a term that has no meaning at a shock; or a solid",
        "unusable-steps no-cases": "The step sizes or cases are missing, repeated or not positive",
        "no-reference reference-inexact": "We could not solve the equations, or not well enough",
        "too-sensitive": "The problem or an unstable step amplifies every small error beyond use",
        "tiny-component": "A component that the solver leaves at zero may be round-off in the spec",
        "levels-set-aside orders-spread": "For a card: some levels are round-off or blew up; "
        "their orders lie far apart",
        "order-unmeasured": "All of a card's levels are round-off; a result does not change with "
        "the level; or stiffness or a kink hides the order",
        "idle-term": "A term stayed at zero, or was too weak to show, and went untested",
        "stage-differs": "Another stage time would make the patch test exact, though the order "
        "holds",
        "unread-bound": "A value is beyond a number that the card's envelope has under another key",
        "no-match no-samples unusable-bound": "No key or column meets the card's; no sample is "
        "selected; the card's bound is not a number",
        "at-bound": "A value is outside its envelope by round-off",
        "not-gating": "Methods differ, by a tolerance that the card marks `gating: false`",
        "rounded-constants": "A function is off by no more than three-digit constants could cause",
        "too-few-digits coarse-grid no-scale": "The digits printed, or the grid's weights, could "
        "cause the miss or hide the order; the quantity may be noise about zero",
        "untestable unproved": "A claim is prose, or cannot be read; sympy could not settle it in"
        " time",
        "unreadable-method": "A stepper or a stencil function has no fixed coefficients",
        "all-zero round-off-rules singular-edge": "Every value is zero, or one end of a stencil "
        "is; round-off or the tolerance could hide a difference; both values are undefined at an "
        "edge of the inputs",
        "no-slope too-few-runs": "Differences cannot measure a derivative; an ensemble cannot "
        "measure a moment, or noise hides an order",
    },
    SKIP: {
        "skipped not-scanned never-reached": "`SkipCheck` was raised; `scan` could not read a "
        "file; no spec runs those lines",
        "not-mutated no-coverage": "`mutate` could not parse or build that code; it does not know "
        "whether the code runs",
    },
    ERROR: {
        "exception exited crash timeout": "The code raised, exited, died of a signal, or ran out "
        "of time",
        "no-output": "A command printed nothing, or did not write its file",
        "no-baseline": "A baseline is missing, damaged or outdated",
        "stale-program": "A program is older than its source, and no build has renewed it",
        "nothing-checked": "A card, data check or claim that had to test something did not",
        "invalid-check": "The spec gave us something unusable, or returned no `Result`",
        "deadline": "The hook's time for the whole run was over",
        "spec-not-loaded bad-input internal-error": "Exit 2: the trouble is in a spec's loading, "
        "in the settings or files, or in physverify",
    },
}
STATUS_OF = {
    reason: status for status, rows in MEANINGS.items() for row in rows for reason in row.split()
}
# With more time, or a quieter machine, a result with one of these might have come out otherwise.
HURRIED = ("cut-short", "out-of-time", "unproved")


def result_for(reason: str, message: str, advice: str = "", **fields: Any) -> Result:
    """Make a result whose status is that of its reason. `fields` are other keywords of `Result`."""
    return Result(STATUS_OF[reason], message, reason=reason, advice=advice, **fields)
