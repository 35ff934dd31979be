"""Which project an edit belongs to, and whether it could change that project's physics."""

import os
import re
from collections.abc import Iterator
from itertools import islice, takewhile
from pathlib import Path

from ...runner.discovery import is_discovered
from ...runner.settings import is_too_wide, read_configuration
from .events import Event

# Everything else counts, as no list could hold every language's sources and every input format.
_PROSE = re.compile(
    r".*\.(md|mdx|markdown|rst|adoc|org|tex|bib|cff|html?|css|svg|png|jpe?g|gif|pdf)"
    r"|(readme|licen[cs]e|copying|notice|authors|change(s|log)|codeowners|notes?|todo)(\.txt)?"
    r"|\.(git\w+|editorconfig|mailmap|dockerignore)",
    re.IGNORECASE,
)
_TOOLS_FOLDERS = {".claude", ".git", ".github", ".idea", ".vscode"}


def is_prose(file: str) -> bool:
    return bool(_PROSE.fullmatch(os.path.basename(file)))


def candidates(event: Event) -> Iterator[Path]:
    """Yield the folders that could be the event's project, the nearest first."""
    places = [Path(event.cwd)]
    if event.file:  # a link may lead out of its project, or into one
        places = [Path(spelt(event.file)).parent for spelt in (os.path.abspath, os.path.realpath)]
    launch = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or event.cwd)
    for place in dict.fromkeys(places):
        folders = [each for each in (place, *place.parents) if each.is_dir()]
        for folder in list(_marked(folders)) or _guessed(folders, [Path(launch), Path(event.cwd)]):
            if not event.file or _TOOLS_FOLDERS.isdisjoint(place.relative_to(folder).parts):
                yield folder


def _marked(folders: list[Path]) -> Iterator[Path]:
    """Yield configured folders and repository roots. A part may be checked by its parent."""
    for folder in folders:
        configuration, git = folder / "pyproject.toml", folder / ".git"
        is_configured = configuration.is_file() and read_configuration(str(configuration))
        if is_configured or (git.exists() and not is_too_wide(str(folder))):
            yield folder
            if git.exists() and not _is_submodule(git):
                return


def _is_submodule(git: Path) -> bool:
    return git.is_file() and Path(os.fsdecode(git.read_bytes())).parent.name != "worktrees"


def _guessed(folders: list[Path], working: list[Path]) -> list[Path]:
    own = list(takewhile(lambda folder: not is_too_wide(str(folder)), folders))
    packages = [folder for folder in own if (folder / "pyproject.toml").is_file()]
    beside_specs = (x for x in own if any(is_discovered(str(file)) for file in x.glob("verify_*")))
    likely = [*(folder for folder in working if folder in own), *islice(beside_specs, 1)]
    return packages[:1] or list(dict.fromkeys(likely)) or own[:1]
