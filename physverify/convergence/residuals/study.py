"""Judge every equation of a system on some levels' snapshots."""

from collections.abc import Mapping, Sequence

from ...checks import Result
from ...core.phrases import listed
from ...core.reasons import result_for
from ...formulas.terms import Suspect
from ...formulas.weak_form import WeakForms
from . import policy
from .balance import Equation
from .facts import Facts
from .fits import FactorSearch
from .measured import WeakIntegrals
from .rules import verdict
from .sampled import SampledLevel
from .wording import place_of, result_of

_MAY_BE_FAULTS = ("unsettled", "step-or-fault", "unseen-wave")


class ResidualStudy:
    def __init__(
        self, forms: WeakForms, levels: Sequence[SampledLevel], accepted: Mapping[str, float] = {}
    ) -> None:
        """`accepted` gives the residual that the user allows an equation, if any."""
        measured = WeakIntegrals(forms, levels)
        equations = {
            k: Equation(measured, k, accepted.get(k, 0.0)).well_sampled() for k in measured.plain
        }
        search = FactorSearch(measured, {k: each for k, each in equations.items() if each.size})
        self.facts = {name: Facts(equation, search) for name, equation in equations.items()}
        self.findings = {name: verdict(facts) for name, facts in self.facts.items()}

    def results(self) -> dict[str, Result]:
        """Word each finding. Beside a residual that seems to stall, a pass is no evidence."""
        in_doubt = any(
            finding in _MAY_BE_FAULTS and self.facts[name].equation.plain.misfit > policy.VANISHES
            for name, finding in self.findings.items()
        )
        fails = "violated" in self.findings.values()
        return {
            name: result_of(self.facts[name], finding)
            for name, finding in self.findings.items()
            if finding != "holds" or fails or not in_doubt
        }

    def idle_terms(self) -> Result | None:
        """Warn of the terms that no equation which holds could have missed, but for inner ones."""
        faults: dict[Suspect, list[float]] = {}
        for name, facts in self.facts.items():
            for term in facts.equation.columns:
                holds = self.findings[name] == "holds"
                faults.setdefault(term, []).append(facts.terms[term].least_fault if holds else 0.0)
        unseen = [term for term, each in faults.items() if min(each) > policy.UNSEEN]
        outer = [
            term
            for term in unseen
            if not any(x is not term and x.terms[0].holds(term.terms[0]) for x in unseen)
        ]
        if not outer:
            return None
        verb = "are" if outer[1:] else "is"
        return result_for(
            "idle-term",
            f"{listed(outer)} {verb} zero in these runs, or too weak to show, and went untested",
            "Choose a deck that puts every term to work, or finer levels.",
            family="coverage",
            evidence={"idle": list(map(place_of, outer))},
        )
