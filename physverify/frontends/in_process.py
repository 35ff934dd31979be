"""The project's policy, for the card checkers that run in the caller's own process."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..core.report import Report
    from ..runner.settings import Settings


def load_settings(options: Mapping[str, Any]) -> Settings:
    """Load the project's settings, and let this process find the project's cards."""
    from ..core.job_options import project_folders
    from ..runner import settings

    loaded = settings.load({key: options.get(key) for key in ("cards", "fail_on")})
    project_folders[:] = loaded.cards
    return loaded


def under_policy(options: Mapping[str, Any], check: Callable[[], Report]) -> Report:
    """Run a checker in this process, and gate its report as `run` would."""
    from ..runner.paths import with_short_paths

    settings = load_settings(options)
    report = check()
    report.fail_on = settings.fail_on
    return with_short_paths(report)
