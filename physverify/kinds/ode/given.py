"""A Python spec's `integrate(source, y0, t_end, n_steps)` as the subject of a study."""

import contextlib
import math
from collections.abc import Callable
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from ...checks import InputError, OrderResult
from ...convergence import policy, states
from ...convergence.measurements import Claim
from ...convergence.states import Integrate, Source
from ...convergence.study import Study
from ...convergence.wording import result_of
from ...numerics.arrays import Array, as_numbers, checked_number
from ...numerics.callbacks import Callback, solver_result
from ...numerics.precision import Precision
from .cases import Case, Rates
from .spans import Attempt, Subject
from .stepped import Setup, Stepped

_REMEMBERED_NUMBERS = 100_000


class GivenSolver(Subject):
    """The keywords are those of `check_order`. With no `order`, no error is allowed."""

    least_transient = policy.TELLING  # in a smaller one, an iteration may accept its first guess

    def __init__(
        self,
        integrate: Integrate,
        start: Case,
        ns: Any,
        order: float | None,
        *,
        floor: float = policy.PYTHON_STUDY.floor,
        scale: Any = None,
        dtype: Any = None,
        **claimed: Any,
    ) -> None:
        super().__init__()
        self.start, self.counts = start, step_counts(ns)
        self.integrate = for_any_arrays(integrate, start.y0)
        self.whole_trajectory, preset = False, policy.PYTHON_STUDY
        self.claim = Claim(preset) if order is None else Claim.of_order(preset, order, **claimed)
        precision = Precision(checked_number("floor", floor), is_stated=floor != preset.floor)
        self.setup = Setup(
            lambda runs: self.counts,
            lambda component: states.component_name(component, start.y0.shape),
            lambda size: precision,
            scale,
            dtype,
        )

    def rates_of(self, case: Case) -> Rates | None:
        """Find the rates, unless the user manufactured the solution: that has no transient."""
        return None if case.is_manufactured else case.rates()

    def attempt(self, case: Case | None, fails_early: Callable[[], bool] | None = None) -> Attempt:
        assert case is not None
        claim, setup = self.claim, self.setup
        if case.span != self.start.span:
            claim = claim._replace(atol=None)  # which is for the error at t_end
            if fails_early is None:  # the user chose no tolerance for so short a run
                precision = setup.precision(case.size)._replace(doubtful=policy.INEXACT_REFERENCE)
                setup = setup._replace(precision=lambda size: precision)
        runs = Stepped(case, self.integrate, setup, self.rates_of(case), self.whole_trajectory)
        runs.fails_early = fails_early
        return Attempt(runs.study(claim), runs)

    def takes_span(self) -> bool:
        return self._heeds_t_end

    @cached_property
    def _heeds_t_end(self) -> bool:
        """An adapter around a fixed problem may ignore t_end, or refuse any other."""
        case = self.start

        def final(span: float, steps: int) -> Any:
            with contextlib.suppress(Exception), np.errstate(all="ignore"):
                state = self.integrate(case.source, states.handed_over(case.y0), span, steps)
                return np.array(state) if np.isfinite(state).all() else None
            return None

        for steps in self.counts:
            if (whole := final(case.span, steps)) is not None:
                if (shorter := final(case.span / 7, steps)) is None:
                    return False
                # A solver that always returns the same is at fault, whatever it does with t_end.
                is_fixed = np.array_equal(whole, shorter)
                return not is_fixed or np.array_equal(whole, final(case.span, steps + 1))
        return True

    def result(self, study: Study, runs: Any) -> OrderResult:
        """Word a study, after a search for the cause if it failed. A pass imports no search."""
        if study.needs_a_cause and isinstance(runs, Stepped) and runs.case.rhs:
            from ...convergence.diagnosis.causes import explained
            from .method_search import search_given

            (study,) = explained([study], lambda: search_given(study, runs))
        return result_of(study)


def for_any_arrays(integrate: Integrate, state: Array) -> Integrate:
    """Give the solver each source in a form that also takes the arrays of JAX and PyTorch."""
    kind = ("given", state.shape, state.dtype)

    def given(source: Source, y0: Any, span: float, steps: Any) -> Any:
        def blank(t: Any) -> Any:
            return source(t) if np.ndim(t) else np.zeros_like(state)

        callback = Callback(source, blank, [abs(span)], kind)
        return solver_result(lambda: integrate(callback.handed_over(), copy(y0), span, steps))

    return given


def remembered(forcing: Callable[[float], Array], size: int) -> Callable[[float], Array]:
    """Keep a source's values for one study, whose levels and stages share many of their times."""
    known: dict[float, Array] = {}
    room = _REMEMBERED_NUMBERS // (size + 30)  # an array costs as much as 30 numbers

    def source(t: float) -> Array:
        if type(t) is not float:
            return forcing(t)
        if (value := known.get(t)) is None:
            value = forcing(t)
            if len(known) < room:
                known[t] = value
        return copy(value)  # the solver may change it

    return source


def step_counts(ns: Any) -> list[int]:
    try:
        counts = list(ns)
        whole = bool(counts) and all(count == int(count) and count > 0 for count in counts)
    except (TypeError, ValueError, OverflowError):
        whole = False
    if not whole:
        raise InputError(
            f"ns must list whole numbers of steps, such as (20, 40, 80), not {ns!r:.80}"
        )
    return sorted({int(count) for count in counts})


def duration(t_end: Any) -> float:
    value = as_numbers(t_end)
    if value is None or value.ndim or value.imag or not 0 < abs(value) < math.inf:
        raise InputError(f"t_end must be a finite number other than zero, not {t_end!r:.80}")
    return float(value.real)
