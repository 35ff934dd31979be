"""Which project an edit belongs to, and whether it could change that project's physics."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import chain, islice, takewhile
from pathlib import Path

from ..running.discovery import is_discovered
from ..running.settings import is_too_wide, read_configuration
from .events import Event

# Everything else counts, as no list could hold every language's sources and every input format.
_PROSE = re.compile(
    r"(?!CMakeLists\.txt$)(.*\.(md|mdx|markdown|rst|txt|adoc|org|tex|bib|cff|log|html?|css|svg|png"
    r"|jpe?g|gif|pdf)|readme|licen[cs]e|copying|notice|authors|changelog|codeowners"
    r"|\.(git\w+|editorconfig|mailmap|dockerignore))",
    re.IGNORECASE,
)
_TOOLS_FOLDERS = {".claude", ".git", ".github", ".idea", ".vscode"}


def is_prose(file: str) -> bool:
    return bool(_PROSE.fullmatch(os.path.basename(file)))


def candidates(event: Event) -> Iterator[Path]:
    """The folders that could be the project, the nearest first."""
    places = [Path(event.cwd)]
    if event.file:  # a link may lead out of its project, or into one
        file = Path(event.file)
        places = [Path(os.path.realpath(file.parent)), Path(os.path.realpath(file)).parent]
    launch = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or event.cwd)
    for place in dict.fromkeys(places):
        folders = [each for each in (place, *place.parents) if each.is_dir()]
        for folder in list(_marked(folders)) or _guessed(folders, [Path(launch), Path(event.cwd)]):
            if not event.file or _TOOLS_FOLDERS.isdisjoint(place.relative_to(folder).parts):
                yield folder


def _marked(folders: list[Path]) -> Iterator[Path]:
    """By our configuration, or as a repository's root. A submodule's specs may be its parent's."""
    for folder in folders:
        configuration, git = folder / "pyproject.toml", folder / ".git"
        is_configured = configuration.is_file() and read_configuration(str(configuration))
        if is_configured or (git.exists() and not is_too_wide(str(folder))):
            yield folder
            if is_configured or not _is_submodule(git):
                return


def _is_submodule(git: Path) -> bool:
    return git.is_file() and Path(os.fsdecode(git.read_bytes())).parent.name != "worktrees"


def _guessed(folders: list[Path], working: list[Path]) -> list[Path]:
    """The likeliest, if there is any."""
    own = list(takewhile(lambda folder: not is_too_wide(str(folder)), folders))
    guesses = chain(
        (folder for folder in own if (folder / "pyproject.toml").is_file()),
        (folder for folder in working if folder in own),
        (folder for folder in own if any(map(is_discovered, map(str, folder.glob("verify_*"))))),
        own,
    )
    return list(islice(guesses, 1))
