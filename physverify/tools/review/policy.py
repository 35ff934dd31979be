"""The gate's policy comes from the base too, so that a change cannot loosen its own gate."""

import glob
import os
from collections.abc import Iterator

from ...checks import SEVERITIES, Result
from ...core.locations import Location
from ...core.phrases import listed
from ...runner.settings import Settings, read_configuration
from . import findings


def stricter(old: Settings, new: Settings) -> Settings:
    """Return the new settings, with the base's policy wherever that asks for more."""
    dropped = _test_results(old) - _test_results(new)
    return new._replace(
        fail_on=min(old.fail_on, new.fail_on, key=SEVERITIES.index),
        strict=old.strict or new.strict,
        only_new=old.only_new and new.only_new,
        functional=(*new.functional, *sorted(filter(glob.glob, dropped))),
    )


def loosened(old: Settings, new: Settings, project: str) -> Iterator[Result]:
    """Compare what two configurations ask of the gate, with no flag applied."""
    if SEVERITIES.index(new.fail_on) > SEVERITIES.index(old.fail_on):
        words = f"was {old.fail_on.lower()}, and is now {new.fail_on.lower()}"
        yield finding("fail-on", words, project)
    if old.strict and not new.strict:
        yield finding("strict", "was on, and is now off", project)
    if new.only_new and not old.only_new:
        yield finding("only-new", "was off, and is now on", project)
    before, after = _test_results(old), _test_results(new)
    if len(after) < len(before):
        yield finding("functional", f"no longer has {listed(sorted(before - after))}", project)


def _test_results(settings: Settings) -> set[str]:
    return set(map(os.path.normpath, settings.functional))


def finding(key: str, words: str, project: str) -> Result:
    file = os.path.join(project, "pyproject.toml")
    document = read_configuration(file) if os.path.isfile(file) else None
    place = Location(file)
    if document is not None:
        spelt = (name for name in document.data if name.lower().replace("_", "-") == key)
        place = document.locate(tuple(spelt)) or place
    return findings.weakened(key, f"{key} {words}", place, "policy-weakened")
