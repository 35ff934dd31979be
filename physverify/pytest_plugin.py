"""Collect specs as pytest tests. Every pytest run loads this, and the rest only for a spec."""

from __future__ import annotations

import fnmatch
import re
import shutil
import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from .frontends.pytest import RESULT, SHARED_FOLDER, TESTED

if TYPE_CHECKING:
    from .frontends.pytest.items import Specs


_TABLE = re.compile(rb"tool\W{1,5}physverify", re.IGNORECASE)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "physverify: a check from a physverify spec")
    config.pluginmanager.register(_Plugin(config), "physverify-session")


def _is_configured(start: Path) -> bool:
    files = (folder / "pyproject.toml" for folder in (start, *start.parents))
    try:
        return any(file.is_file() and _TABLE.search(file.read_bytes()) for file in files)
    except OSError:
        return False


class _Plugin:
    """It has no lazy properties, as pytest 7 reads every attribute of a plugin."""

    def __init__(self, config: pytest.Config) -> None:
        self.config, self.is_configured = config, _is_configured(config.invocation_params.dir)
        self.tested: list[object] = []
        self.notes: list[str] = []
        self.loaded: Specs | None = None
        self.shared_folder = ""

    def specs(self) -> Specs:
        from .frontends.pytest.items import Specs

        self.loaded = self.loaded or Specs(self.config, self.notes)
        return self.loaded

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, Any, None]:
        outcome = yield
        if file_path.name == "pyproject.toml" and _is_configured(file_path.parent):
            self.is_configured = True  # by an inner project, which may hold checks or name specs
        if not (file_path.name.startswith("verify_") or self.is_configured):
            return
        if outcome.excinfo is None and (spec := self.specs().collector(file_path, parent)):
            # pytest imports any file that it is given by name, and a spec belongs in a worker.
            patterns = self.config.getini("python_files")
            has_tests = any(fnmatch.fnmatch(file_path.name, pattern) for pattern in patterns)
            outcome.force_result([spec, *(outcome.get_result() if has_tests else ())])

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None, Any, None]:
        if self.is_configured:
            items += self.specs().passed_over(session)
        yield

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        if not self.shared_folder:
            self.shared_folder = tempfile.mkdtemp(prefix="physverify-")
            self.config.add_cleanup(lambda: shutil.rmtree(self.shared_folder, ignore_errors=True))
        node.workerinput[SHARED_FOLDER] = self.shared_folder

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for name, value in report.user_properties if report.when == "call" else ():
            if name == TESTED:
                self.tested.append(value)
            elif name == RESULT and not (report.failed or str(value).startswith(("PASS", "EXACT"))):
                self.notes.append(f"{report.location[0]}: {value}")

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.tested and not any(self.tested) and session.exitstatus == pytest.ExitCode.OK:
            self.notes.append("Nothing was tested: every check was skipped or inconclusive.")
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.notes:
            terminalreporter.section("physverify: not passed", yellow=True)
            for note in self.notes:
                terminalreporter.line(note)
