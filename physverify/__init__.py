"""Make the physical correctness of a simulation gate a merge.

The names below load on first use, so that importing the package does not import numpy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .cards.agreement import run_agreement_checks as run_agreement_checks
    from .cards.card import Card as Card
    from .cards.card import parse_card as parse_card
    from .cards.convergence import run_convergence_check as run_convergence_check
    from .cards.envelopes import run_usce_checks as run_usce_checks
    from .cards.formulas import run_formula_checks as run_formula_checks
    from .cards.hypothesis import run_hypothesis_checks as run_hypothesis_checks
    from .cards.library import UnknownCardError as UnknownCardError
    from .cards.library import find_card as find_card
    from .cards.library import load_cards as load_cards
    from .cards.series import run_series_checks as run_series_checks
    from .checks import Check as Check
    from .checks import InputError as InputError
    from .checks import OrderResult as OrderResult
    from .checks import Result as Result
    from .checks import SkipCheck as SkipCheck
    from .checks import requires as requires
    from .kinds.agree import run_agree_checks as run_agree_checks
    from .kinds.data import run_data_checks as run_data_checks
    from .kinds.derivative import run_derivative_checks as run_derivative_checks
    from .kinds.ensemble import run_ensemble_checks as run_ensemble_checks
    from .kinds.expression import run_expression_checks as run_expression_checks
    from .kinds.ode import run_ode_checks as run_ode_checks
    from .kinds.pde import run_pde_checks as run_pde_checks
    from .kinds.quadrature import run_quadrature_checks as run_quadrature_checks
    from .kinds.refinement import run_refinement_checks as run_refinement_checks
    from .kinds.smt import run_smt_checks as run_smt_checks
    from .kinds.stencil import run_stencil_checks as run_stencil_checks
    from .kinds.symmetry import run_symmetry_checks as run_symmetry_checks
    from .kinds.tableau import run_tableau_checks as run_tableau_checks
    from .kinds.translation import run_translation_checks as run_translation_checks
    from .mms import ManufacturedODE as ManufacturedODE
    from .mms import mms_order_study as mms_order_study
    from .mms import zero_source as zero_source
    from .order import check_exact as check_exact
    from .order import check_order as check_order
    from .order import fit_order as fit_order
    from .order import pairwise_orders as pairwise_orders
    from .report import Report as Report
    from .studies import invariant_study as invariant_study
    from .studies import ode_checks as ode_checks
    from .studies import patch_study as patch_study
    from .studies import reference_study as reference_study
    from .tables import read_table as read_table

__version__ = "1.0.0"

# module -> its public names
_EXPORTS = {
    "checks": ("Check", "InputError", "OrderResult", "Result", "SkipCheck", "requires"),
    "report": ("Report",),
    "order": ("check_exact", "check_order", "fit_order", "pairwise_orders"),
    "mms": ("ManufacturedODE", "mms_order_study", "zero_source"),
    "studies": ("invariant_study", "ode_checks", "patch_study", "reference_study"),
    "cards.card": ("Card", "parse_card"),
    "cards.library": ("UnknownCardError", "find_card", "load_cards"),
    "cards.envelopes": ("run_usce_checks",),
    "cards.agreement": ("run_agreement_checks",),
    "cards.series": ("run_series_checks",),
    "cards.convergence": ("run_convergence_check",),
    "cards.hypothesis": ("run_hypothesis_checks",),
    "cards.formulas": ("run_formula_checks",),
    "kinds.data": ("run_data_checks",),
    "kinds.ode": ("run_ode_checks",),
    "kinds.pde": ("run_pde_checks",),
    "kinds.refinement": ("run_refinement_checks",),
    "kinds.agree": ("run_agree_checks",),
    "kinds.derivative": ("run_derivative_checks",),
    "kinds.ensemble": ("run_ensemble_checks",),
    "kinds.quadrature": ("run_quadrature_checks",),
    "kinds.stencil": ("run_stencil_checks",),
    "kinds.symmetry": ("run_symmetry_checks",),
    "kinds.tableau": ("run_tableau_checks",),
    "kinds.expression": ("run_expression_checks",),
    "kinds.smt": ("run_smt_checks",),
    "kinds.translation": ("run_translation_checks",),
    "tables": ("read_table",),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name in (*_EXPORTS, "butcher", "identities", "stencils"):
        return import_module(f".{name}", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
