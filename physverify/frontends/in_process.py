"""The project's policy, for the card checkers that run in the caller's own process."""

from collections.abc import Callable, Mapping
from typing import Any

from ..core.job_options import project_folders
from ..core.report import Report
from ..runner import settings
from ..runner.paths import with_short_paths


def load_settings(options: Mapping[str, Any]) -> settings.Settings:
    """Load the project's settings, and let this process find the project's cards."""

    loaded = settings.load({key: options.get(key) for key in ("cards", "fail_on")})
    project_folders[:] = loaded.cards
    return loaded


def under_policy(options: Mapping[str, Any], check: Callable[[], Report]) -> Report:
    """Run a checker in this process, and gate its report as `run` would."""

    loaded = load_settings(options)
    report = check()
    report.fail_on = loaded.fail_on
    return with_short_paths(report)
