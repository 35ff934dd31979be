"""Run a `simulation` entry: runs give snapshots, and each claim gives results."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from ...checks import FAIL, InputError, Result, Stopped
from ...core import job_options
from ...core.phrases import labelled, listed
from ...core.reasons import result_for
from ...core.report import NO_BASE, Report
from ...formulas.formula import CONSTANTS, names_in
from ...user_code.launches import PrivateRun
from ..baselines.key import wants_an_answer
from ..entry import Entry
from ..record import Run
from .claims.assertions import Asserted
from .claims.claim import SimulationClaim
from .claims.equations import Equations
from .claims.order import Order
from .claims.quantities import Quantities
from .claims.same import Same
from .claims.steady import Steady
from .language import ClaimLanguage, by_subject, names_of, reductions_in
from .output import RunOutput
from .runs import RunCase, run_all
from .setup import RunSetup
from .survey import survey

# the keys that ask for a claim -> the claim
CLAIMS: Mapping[tuple[str, ...], type[SimulationClaim]] = {
    ("order", "max_error", "exact"): Order,
    ("equations", "constraints", "residual"): Equations,
    ("conserved",): Asserted,
    ("steady",): Steady,
    ("bounded",): Asserted,
    ("monotone",): Asserted,
    ("equals",): Asserted,
    ("quantities",): Quantities,
    ("same",): Same,
}
# a field of `Layout` -> what a result says that holds only with it
_OTHER_READINGS = {
    "is_reversed": "It holds on another reading of the grid's ends, which domain or periodic fix.",
    "is_averaged": "It holds with the cells' exact volumes, and not with those at their centres.",
    "is_transposed": "The file does not say which index is x, and it holds if the first one is.",
}
_MOST_NOTES = 3


def prepare(entry: Entry) -> Run:
    setup, language = RunSetup(entry), ClaimLanguage(entry)
    claims, keys = [], [key for some in CLAIMS for key in some]
    for some, claim in CLAIMS.items():
        if key := next((key for key in some if key in entry.fields), None):
            if entry.fields[key] in ({}, []):
                raise entry.error("it is empty, and so claims nothing", key)
            claims.append(claim(key, language))
    if not (
        claims or "baseline" in entry.fields or (wants_an_answer(entry) and "ns" in entry.fields)
    ):
        remedy = (
            f"add one of {listed([*keys, 'baseline'], 20)}; or give ns, and run --against a base"
        )
        raise entry.error(f"nothing is claimed; {remedy}")
    wanted = _wanted(claims, setup, language)
    claims = [] if job_options.is_for_answers else claims

    def run() -> Report:
        levels = [RunCase(setup, level) for level in setup.levels[: job_options.most_levels]]
        variants = [RunCase(each, setup.levels[0]) for claim in claims for each in claim.variants]
        runs = run_all(levels, variants)
        with entry.blaming():
            outputs = _with_fixed_ends(
                [_read(case, runs[case], language, wanted) for case in levels]
            )
            for output in outputs:
                survey(output, (each for claim in claims for each in claim.needs(output)))
            others = {
                str(case.setup.variant): _read_variant(case, runs[case], language, wanted)
                for case in variants
            }
            results = [each for claim in claims for each in _judged(claim, outputs, others)]
            if wants_an_answer(entry):
                results += _of_the_answer(entry, outputs, others, results)
        results = results or [result_for(NO_BASE, "nothing is claimed, and the base has no answer")]
        notes = dict.fromkeys(f"Note: {n}" for each in outputs[-1].snapshots for n in each.notes)
        if any(outputs[-1].cropped.values()):
            notes["Points outside the domain were left out."] = None
        if "t_end" in entry.fields and not outputs[-1].is_timed:
            notes["The output has no times, so nothing shows that it reached t_end."] = None
        if len(results) == 1:  # it gets only the entry's name
            part = f"{results[0].family} {results[0].label}".strip()
            results[0].message = labelled(part, results[0].message)
        results[0].message = "\n".join([results[0].message, *list(notes)[:_MOST_NOTES]])
        return Report(results)

    return run


def _of_the_answer(
    entry: Entry,
    levels: Sequence[RunOutput],
    variants: Mapping[str, RunOutput | Result],
    results: Sequence[Result],
) -> Iterator[Result]:
    from ..baselines.claim import baseline_results
    from .answers import answer_of

    agreeing = [each.label for each in results if each.family == "same" and each.status != FAIL]
    outputs = (variants[name] for name in agreeing if "map" not in entry.fields["same"][name])
    answer = answer_of(levels, [each for each in outputs if isinstance(each, RunOutput)])
    return baseline_results(entry, answer)


def _judged(
    claim: SimulationClaim, levels: Sequence[RunOutput], variants: Mapping[str, RunOutput | Result]
) -> list[Result]:
    """Judge a claim. What a file leaves open about its points never counts against the code."""
    results = list(claim.results(levels, variants))
    for change, words in _OTHER_READINGS.items():
        if all(each.ok for each in results) or not _may_differ(change, claim, levels[-1]):
            continue

        def reread(output: RunOutput, change: str = change) -> RunOutput:
            return output.with_layout(output.layout._replace(**{change: True}))  # type: ignore[arg-type]

        again = list(map(reread, levels))
        for output in again:
            survey(output, claim.needs(output))
        others = {
            k: each if isinstance(each, Result) else reread(each) for k, each in variants.items()
        }
        results = claim.better(results, list(claim.results(again, others)), words)
    return results


def _may_differ(change: str, claim: SimulationClaim, output: RunOutput) -> bool:
    if change == "is_transposed":
        return any(points.is_guessed for points, _ in output.meshes)
    if change == "is_averaged" and not output.keys.keys() & {"weights", "geometry"}:
        return False
    calls = (node.text for each in claim.needs(output) for node in reductions_in(each.root))
    # Other weights change a sum by O(h), which could hide a wrong limit or bring it within a bound.
    is_exact = claim.key in ("conserved", "monotone", "equals")
    return is_exact and not {"integral", "variation"}.isdisjoint(calls)


def _wanted(
    claims: Sequence[SimulationClaim], setup: RunSetup, language: ClaimLanguage
) -> set[str]:
    """List the fields that are in use, by which a reader chooses among tables and shapes."""
    fields = setup.fields
    names = {*by_subject(fields.get("fields", ())), *names_in(str(fields.get("weights", "")))}
    names.update(name for claim in claims for name in claim.names())
    defined = language.defined
    names = {
        each for name in names for each in (names_of(defined[name]) if name in defined else [name])
    }
    return names - {*fields.get("parameters", ()), *fields.get("domain", ()), *CONSTANTS, *"xyzt"}


def _read(
    case: RunCase, run: PrivateRun | Result, language: ClaimLanguage, wanted: Collection[str]
) -> RunOutput:
    if isinstance(run, Result):
        raise Stopped(run)
    try:
        return RunOutput(case, run, language, wanted)
    except InputError as problem:
        if problem.location and problem.location.file == case.setup.entry.document.file:
            raise
        raise case.setup.error("\n".join([str(problem), *run.kept()]), "file") from None


def _read_variant(
    case: RunCase, run: PrivateRun | Result, language: ClaimLanguage, wanted: Collection[str]
) -> RunOutput | Result:
    try:
        return _read(case, run, language, wanted)
    except Stopped as stopped:
        return stopped.result


def _with_fixed_ends(outputs: list[RunOutput]) -> list[RunOutput]:
    """Tell nodes from centres by two levels: nodes on the boundary stay where they are."""
    if len(outputs) < 2 or outputs[0].is_history:
        return outputs
    one, other = (each.last.field(each.names[0]).mesh for each in outputs[:2])
    fixed = {}
    for name in one.axes.keys() & other.axes.keys():
        ours, theirs = one.line(name), other.line(name)
        if ours.size != theirs.size:
            moved = abs(ours[[0, -1]] - theirs[[0, -1]]).max()
            fixed[name] = bool(moved < abs(theirs[1] - theirs[0]) / 100)
    return [each.with_layout(each.layout._replace(fixed_ends=fixed)) for each in outputs]
