"""Decide on every file first, so that a refusal leaves all of them as they were."""

import json
import os
import shutil
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from ...checks import InputError
from ...core.drafts import draft_of
from ...inputs import documents
from ...runner.settings import repository_root
from . import integrations
from .recipes import imported_libraries, recipe
from .specs import schema_line, starter
from .wishes import Wishes

SCHEMA = "physverify.schema.json"
_NAME_THE_ACTION = (
    "Replace OWNER and COMMIT there with the account that hosts physverify, and a commit."
)


class FileChange(NamedTuple):
    path: str
    text: str
    verb: str  # Wrote, Replaced, Added to or Kept
    note: str = ""


def changes(wishes: Wishes | None, extras: Collection[str], force: bool) -> Iterator[FileChange]:
    root, origin = repository_root(), integrations.origin()

    def at_root(name: str) -> str:
        return os.path.relpath(os.path.join(root, name))

    if wishes:
        if os.path.lexists(wishes.spec) and not force:
            raise InputError(f"{wishes.spec} exists; name another file, or give --force")
        schema = SCHEMA if "schema" in extras or os.path.isfile(SCHEMA) else None
        wishes = wishes._replace(schema=schema)
        *models, spec = (
            _recipe(wishes, wishes.library, force) if wishes.library else [_starter(wishes)]
        )
        yield from models
        if not os.path.basename(wishes.spec).startswith("verify_"):
            warning = "Only files named verify_* are found without being named."
            spec = spec._replace(note=f"{spec.note} {wishes.spec}\n{warning}")
        yield spec._replace(note=spec.note + _offer(wishes))
    if "schema" in extras:
        from ...runner.entries import json_schema

        yield _whole(SCHEMA, json.dumps(json_schema(), indent=1) + "\n", force)
    if "workflow" in extras:
        text = integrations.workflow(origin, os.path.relpath(os.curdir, root).replace(os.sep, "/"))
        change = _whole(at_root(integrations.WORKFLOW), text, force)
        if integrations.UNKNOWN_ACTION in text:
            change = change._replace(note=_NAME_THE_ACTION)
        yield change
    if "pre_commit" in extras:
        change = _merged(
            at_root(integrations.PRE_COMMIT),
            lambda text, file: integrations.with_pre_commit_hooks(text, file, origin),
        )
        yield change._replace(note="Switch it on with: pre-commit install")
    if "assistant" in extras:
        change = _merged(at_root(integrations.ASSISTANT), integrations.with_assistant_hooks)
        yield change._replace(
            note="The assistant will run every spec, which is code, after each edit."
        )


def _starter(wishes: Wishes) -> FileChange:
    text, note = starter(wishes), "Next: physverify run"
    if wishes.command:
        note = "Confirm its claims, which were only observed, and add yours. Then: physverify run"
    if ": FILL_IN" in text or '"FILL_IN' in text:
        note = "Replace each FILL_IN there, then: physverify run"
    return _whole(wishes.spec, text, True)._replace(note=note)


def _recipe(wishes: Wishes, library: str, force: bool) -> list[FileChange]:
    """Copy a library's model, and its spec. The model goes where the spec will look for it."""
    if not wishes.spec.endswith((".yaml", ".yml")):
        raise InputError(f"a recipe is YAML; name it verify_NAME.yaml, and not {wishes.spec}")
    spec, model = recipe(library)
    beside = os.path.join(os.path.dirname(wishes.spec), model.name)
    note = (
        f"It tests the model in {model.name}, and none of your code yet.\n"
        "Call your model there, and write its equations in the spec. Then: physverify run"
    )
    text = schema_line(wishes) + spec.read_text("utf-8")
    return [
        _whole(beside, model.read_text("utf-8"), force),
        _whole(wishes.spec, text, True)._replace(note=note),
    ]


def _offer(wishes: Wishes) -> str:
    """Name the recipes that could serve in place of a solver's starter."""
    if wishes.library or wishes.kind not in (None, "ode", "pde"):
        return ""
    return "".join(
        f"\nThis project imports {library}. For a tested recipe, delete {wishes.spec} and run: "
        f"physverify init --library {library}"
        for library in imported_libraries(os.curdir)
    )


def _whole(path: str, text: str, force: bool) -> FileChange:
    if not os.path.lexists(path):
        return FileChange(path, text, "Wrote")
    if not force and documents.read_text(path) != text:
        raise InputError(f"{path} exists, and differs; give --force to replace it")
    return FileChange(path, text, "Replaced" if force else "Kept")


def _merged(path: str, merge: Callable[[str, str], str]) -> FileChange:
    if not os.path.lexists(path):
        return FileChange(path, merge("", path), "Wrote")
    before = documents.read_text(path)
    after = merge(before, path)
    return FileChange(path, after, "Kept" if after == before else "Added to")


def write(change: FileChange) -> None:
    if change.verb == "Kept":
        return
    path = os.path.realpath(change.path)
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with draft_of(path) as draft:
            with open(draft, "xb") as stream:
                stream.write(change.text.encode(errors="backslashreplace"))
            if os.path.exists(path):
                shutil.copymode(path, draft)
    except OSError as problem:
        raise InputError(f"cannot write {change.path}: {problem.strerror}") from None
