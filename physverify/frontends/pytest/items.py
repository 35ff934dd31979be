"""A spec as a pytest file, and each of its checks as a test."""

from __future__ import annotations

import contextlib
import json
import os
from collections import defaultdict
from collections.abc import Generator, Iterator
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from ...checks import InputError
from ...core.locks import turn_at
from ...runner import settings
from ...runner.delegate import Delegate, Ended
from ...runner.discovery import find_specs, is_discovered
from . import RESULT, SHARED_FOLDER, TESTED
from .outcomes import ItemOutcome, Test, broken


class Configured(NamedTuple):
    project: str
    named: dict[str, None]  # in order: the specs, and the patterns that match none
    replaces_discovery: bool


class Specs:
    """The specs of one session. Each runs once, whole and in order, as under `physverify run`."""

    def __init__(self, config: pytest.Config, notes: list[str]) -> None:
        self.notes = notes  # for the end of the session
        self.config, self.folder = config, str(config.invocation_params.dir)
        self.delegate: Delegate | None = None
        self.met: set[str] = set()
        self.outcomes: dict[Path, dict[str, ItemOutcome]] = {}
        self.selected: dict[Path, list[str]] = defaultdict(list)
        config.add_cleanup(lambda: self.delegate.close() if self.delegate else None)
        config.pluginmanager.register(self, "physverify-specs")

    @cached_property
    def configured(self) -> Configured:
        with contextlib.chdir(self.folder):
            try:
                loaded = settings.load({})
            except InputError as problem:  # it becomes a test that fails
                file = os.path.realpath(problem.location.file if problem.location else "")
                return Configured(os.path.dirname(file), {file: None}, False)
            found, unmatched = find_specs(loaded.specs, loaded.project)
            if not loaded.specs:  # pytest discovers for itself, but not what inner projects name
                found = [path for path in found if not is_discovered(path)]
            named = dict.fromkeys(map(os.path.realpath, [*found, *unmatched, *loaded.tables]))
            return Configured(os.path.realpath(loaded.project), named, bool(loaded.specs))

    def collector(self, path: Path, parent: pytest.Collector) -> SpecFile | None:
        _, named, replaces_discovery = self.configured
        real = os.path.realpath(path)
        may_discover = not replaces_discovery or parent.session.isinitpath(path)
        if real not in named and not (may_discover and is_discovered(str(path))):
            return None
        self.met.add(real)
        return SpecFile.from_parent(parent, path=path, specs=self)

    def passed_over(self, session: pytest.Session) -> Iterator[pytest.Item]:
        """If a whole project is tested, collect the specs that it names and pytest missed."""
        config, (project, named, _) = self.config, self.configured
        if config.getoption("file_or_dir") or project != os.path.realpath(self.folder):
            return
        ignored = [Path(self.folder, path).resolve() for path in config.getoption("ignore") or ()]
        for path in map(Path, named):
            if str(path) not in self.met and not any(map(path.is_relative_to, ignored)):
                yield from session.genitems(SpecFile.from_parent(session, path=path, specs=self))

    def ask(self, path: Path, selected: list[str] | None) -> Any:
        if self.delegate is None or not self.delegate.is_alive:
            self.delegate = Delegate(f"{__package__}.outcomes")
        return self.delegate.ask([self.folder, str(path), selected])

    def outcome(self, item: CheckItem) -> ItemOutcome:
        if item.path not in self.outcomes:
            if not self.selected:
                for each in item.session.items:
                    if isinstance(each, CheckItem):
                        self.selected[each.path].append(each.test.id)
            # As by pytest-timeout. The spec's other tests would only start it over.
            self.outcomes[item.path] = {"": broken(f"the spec was interrupted in {item.name}")}
            try:
                found = self._run_once(item.path)
                self.outcomes[item.path] = {key: ItemOutcome(*row) for key, row in found.items()}
            except Ended as problem:
                self.outcomes[item.path] = {"": broken(str(problem))}
        outcomes = self.outcomes[item.path]
        changed = "the spec gave other checks than when it was collected"
        return outcomes.get(item.test.id) or outcomes.get("") or broken(changed)

    def _run_once(self, path: Path) -> Any:
        """Run a spec. Under xdist, the first worker that needs it runs it for all."""
        shared = getattr(self.config, "workerinput", {}).get(SHARED_FOLDER, "")
        if not os.path.isdir(shared):
            return self.ask(path, self.selected[path])
        file = Path(shared, sha256(os.fsencode(path)).hexdigest())
        file.touch()
        with turn_at(str(file)):
            with contextlib.suppress(ValueError):  # it is empty, unless another has finished
                return json.loads(file.read_bytes())
            found = self.ask(path, self.selected[path])
            file.write_text(json.dumps(found), "ascii")
            return found

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        """Note each deselected spec that did not load, and so had no names to select by."""
        unloaded = (each for each in items if isinstance(each, CheckItem) and not each.test.id)
        self.notes += [f"{each.location[0]} did not load, and is deselected" for each in unloaded]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        """Place a skip at the spec's line, and not at ours."""
        report = (yield).get_result()
        if isinstance(item, CheckItem) and isinstance(report.longrepr, tuple):
            report.longrepr = (item.test.file, item.test.line, report.longrepr[2])


class SpecFile(pytest.File):
    def __init__(self, *, specs: Specs, **keywords: Any) -> None:
        super().__init__(**keywords)
        self.specs = specs

    def collect(self) -> Iterator[CheckItem]:
        try:
            tests = [Test(*row) for row in self.specs.ask(self.path, None)]
        except Ended:
            tests = [Test.for_whole(str(self.path))]
        for test in tests:
            yield CheckItem.from_parent(self, name=test.name, test=test, specs=self.specs)


class CheckItem(pytest.Item):
    def __init__(self, *, test: Test, specs: Specs, **keywords: Any) -> None:
        super().__init__(**keywords)
        self.test, self.specs = test, specs
        self.add_marker("physverify")

    def runtest(self) -> None:
        outcome = self.specs.outcome(self)
        self.user_properties += [(RESULT, line) for line in outcome.lines]
        self.user_properties.append((TESTED, outcome.tested))
        if outcome.name == "failed":
            pytest.fail(outcome.words, pytrace=False)
        if outcome.name == "xfailed":
            pytest.xfail(outcome.words)
        if outcome.name == "skipped":
            pytest.skip(outcome.words)

    def reportinfo(self) -> tuple[Path, int, str]:
        is_own = os.path.realpath(self.path) == self.test.file
        return self.path, self.test.line - 1 if is_own else 0, self.name
