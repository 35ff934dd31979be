"""Make the physical correctness of a simulation gate a merge.

The names below load on first use, so that importing the package does not import numpy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .checks import Check as Check
    from .checks import InputError as InputError
    from .checks import OrderResult as OrderResult
    from .checks import Result as Result
    from .checks import SkipCheck as SkipCheck
    from .checks import requires as requires
    from .core.report import Report as Report
    from .inputs.tables import read_table as read_table
    from .kinds.cards.agreement import run_agreement_checks as run_agreement_checks
    from .kinds.cards.card import Card as Card
    from .kinds.cards.card import parse_card as parse_card
    from .kinds.cards.convergence import run_convergence_check as run_convergence_check
    from .kinds.cards.envelopes import run_usce_checks as run_usce_checks
    from .kinds.cards.formulas import run_formula_checks as run_formula_checks
    from .kinds.cards.hypothesis import run_hypothesis_checks as run_hypothesis_checks
    from .kinds.cards.library import UnknownCardError as UnknownCardError
    from .kinds.cards.library import find_card as find_card
    from .kinds.cards.library import load_cards as load_cards
    from .kinds.cards.series import run_series_checks as run_series_checks
    from .kinds.coefficients.kind_quadrature import run_quadrature_checks as run_quadrature_checks
    from .kinds.coefficients.kind_stencil import run_stencil_checks as run_stencil_checks
    from .kinds.coefficients.kind_tableau import run_tableau_checks as run_tableau_checks
    from .kinds.data.kind_data import run_data_checks as run_data_checks
    from .kinds.experiments.kind_expression import run_expression_checks as run_expression_checks
    from .kinds.experiments.kind_smt import run_smt_checks as run_smt_checks
    from .kinds.experiments.kind_translation import run_translation_checks as run_translation_checks
    from .kinds.functions.kind_agree import run_agree_checks as run_agree_checks
    from .kinds.functions.kind_derivative import run_derivative_checks as run_derivative_checks
    from .kinds.functions.kind_ensemble import run_ensemble_checks as run_ensemble_checks
    from .kinds.functions.kind_symmetry import run_symmetry_checks as run_symmetry_checks
    from .kinds.ode.kind_ode import run_ode_checks as run_ode_checks
    from .kinds.pde.kind_pde import run_pde_checks as run_pde_checks
    from .kinds.refinement.kind_refinement import run_refinement_checks as run_refinement_checks
    from .mms import ManufacturedODE as ManufacturedODE
    from .mms import mms_order_study as mms_order_study
    from .mms import zero_source as zero_source
    from .order import check_exact as check_exact
    from .order import check_order as check_order
    from .order import fit_order as fit_order
    from .order import pairwise_orders as pairwise_orders
    from .studies import invariant_study as invariant_study
    from .studies import ode_checks as ode_checks
    from .studies import patch_study as patch_study
    from .studies import reference_study as reference_study

__version__ = "1.0.0"

# module -> its public names
_EXPORTS = {
    "checks": ("Check", "InputError", "OrderResult", "Result", "SkipCheck", "requires"),
    "core.report": ("Report",),
    "order": ("check_exact", "check_order", "fit_order", "pairwise_orders"),
    "mms": ("ManufacturedODE", "mms_order_study", "zero_source"),
    "studies": ("invariant_study", "ode_checks", "patch_study", "reference_study"),
    "kinds.cards.card": ("Card", "parse_card"),
    "kinds.cards.library": ("UnknownCardError", "find_card", "load_cards"),
    "kinds.cards.envelopes": ("run_usce_checks",),
    "kinds.cards.agreement": ("run_agreement_checks",),
    "kinds.cards.series": ("run_series_checks",),
    "kinds.cards.convergence": ("run_convergence_check",),
    "kinds.cards.hypothesis": ("run_hypothesis_checks",),
    "kinds.cards.formulas": ("run_formula_checks",),
    "kinds.data.kind_data": ("run_data_checks",),
    "kinds.ode.kind_ode": ("run_ode_checks",),
    "kinds.pde.kind_pde": ("run_pde_checks",),
    "kinds.refinement.kind_refinement": ("run_refinement_checks",),
    "kinds.functions.kind_agree": ("run_agree_checks",),
    "kinds.functions.kind_derivative": ("run_derivative_checks",),
    "kinds.functions.kind_ensemble": ("run_ensemble_checks",),
    "kinds.coefficients.kind_quadrature": ("run_quadrature_checks",),
    "kinds.coefficients.kind_stencil": ("run_stencil_checks",),
    "kinds.functions.kind_symmetry": ("run_symmetry_checks",),
    "kinds.coefficients.kind_tableau": ("run_tableau_checks",),
    "kinds.experiments.kind_expression": ("run_expression_checks",),
    "kinds.experiments.kind_smt": ("run_smt_checks",),
    "kinds.experiments.kind_translation": ("run_translation_checks",),
    "inputs.tables": ("read_table",),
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
