"""Make the workflow, and merge our hooks into pre-commit's and the assistant's settings."""

import contextlib
import json
import os
import re
from typing import Any, NamedTuple

from ...inputs import documents
from ...inputs.source_code import LANGUAGES

WORKFLOW = ".github/workflows/physverify.yml"
PRE_COMMIT = ".pre-commit-config.yaml"
ASSISTANT = ".claude/settings.json"
UNKNOWN_ACTION = "OWNER/physverify@COMMIT"

SOURCES = rf"(?i)\.({'|'.join(suffix[1:] for suffix in LANGUAGES)})$"
_HOOK = {"type": "command", "command": "physverify hook"}
_EVENTS = {"PostToolUse": {"matcher": "Edit|Write|MultiEdit|NotebookEdit"}, "Stop": {}}
_LOCAL_HOOKS = {
    "physverify": ["entry: physverify run --cached", "pass_filenames: false", "always_run: true"],
    "physverify-scan": ["entry: physverify scan", "require_serial: true", f"files: {SOURCES}"],
}
_REVIEWING = "# args: [--against, HEAD]  # to name a fault's line, and refuse a weakened check"


class Origin(NamedTuple):
    url: str
    commit: str


def origin() -> Origin | None:
    """Find the git repository that pip installed us from, as our name on PyPI is another's."""
    from importlib.metadata import PackageNotFoundError, distribution

    with contextlib.suppress(PackageNotFoundError, KeyError):
        record = json.loads(distribution("physverify").read_text("direct_url.json") or "{}")
        if record["url"].startswith(("https:", "ssh:")):
            url = re.sub(r"^https://[^/]*@", "https://", record["url"])  # without a token
            return Origin(url, record["vcs_info"]["commit_id"])
    return None


def workflow(source: Origin | None, folder: str) -> str:
    """Return the workflow for the project in `folder`, a path from the repository's root."""
    hosted = source and re.search(r"[/@]github\.com/([\w.-]+/[\w.-]+?)(\.git)?/?$", source.url)
    action = f"{hosted[1]}@{source.commit}" if hosted and source else UNKNOWN_ACTION
    given = {"working-directory": folder if folder != "." else "", "install": _requirements()}
    inputs = "".join(f"          {key}: {json.dumps(x)}\n" for key, x in given.items() if x)
    inputs = ("        with:\n" if inputs else "        # with:\n") + inputs
    if not given["install"]:
        inputs += "        #   install: . scipy  # what the solver needs, beyond numpy\n"
    return f"""name: physverify
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]  # for allow-weakening
  merge_group:
permissions:
  contents: read
jobs:
  physics:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2  # with the base
          persist-credentials: false
      # - run: sudo apt-get update && sudo apt-get install -y libopenmpi-dev  # what a build needs
      - uses: {action}
{inputs}"""


def _requirements() -> str:
    """Give pip's arguments for what the current folder's project says that it needs."""
    if os.path.isfile("requirements.txt"):
        return "-r requirements.txt"
    if not os.path.isfile(file := "pyproject.toml"):
        return ""
    project = documents.from_toml(documents.read_text(file), file).get("project")
    return "." if isinstance(project, dict) and project.get("dependencies") else ""


def with_pre_commit_hooks(text: str, file: str, source: Origin | None) -> str:
    """Add our hooks to a configuration. Lines are only added, so its comments and layout stay."""
    document = documents.from_yaml(text, file)
    before = {} if document.data is None else document.data
    repos = (before.get("repos") or []) if isinstance(before, dict) else None
    if not isinstance(repos, list):
        raise document.error("it must be a mapping, with a list under repos", ("repos",))
    ids = {
        str(hook.get("id")) for repo in _mappings(repos) for hook in _mappings(repo.get("hooks"))
    }
    missing = [name for name in _LOCAL_HOOKS if not {name, f"{name}-system"} & ids]
    if not missing:
        return text
    entry = (
        [f"- repo: {json.dumps(source.url)}", f"  rev: {json.dumps(source.commit)}"]
        if source
        else ["- repo: local"]
    )
    entry.append("  hooks:")
    for name in missing:
        keys = [] if source else [f"name: {name}", "language: system", *_LOCAL_HOOKS[name]]
        keys += [_REVIEWING] if name == "physverify" else []
        entry += [f"    - id: {name}", *(f"      {key}" for key in keys)]

    newline = "\r\n" if "\r\n" in text else "\n"
    lines = re.split(r"\r?\n", text.rstrip("\r\n")) if text.strip() else []
    if "repos" not in before:
        lines.append("repos:")
    start = document.line_of(("repos",)) if "repos" in before else len(lines)
    lines[start - 1] = re.sub(r":\s*\[\s*\]", ":", lines[start - 1])
    end = next(
        (i for i in range(start, len(lines)) if re.match(r"[^\s#-]|---", lines[i])), len(lines)
    )
    while end > start and re.match(r"#|\s*$", lines[end - 1]):  # these introduce what follows
        end -= 1
    indent = next(
        (match[1] for line in lines[start:end] if (match := re.match(r"( *)-", line))), "  "
    )
    merged = newline.join([*lines[:end], *(indent + line for line in entry), *lines[end:], ""])

    wanted = {**before, "repos": [*repos, *documents.from_yaml("\n".join(entry), file).data]}
    with contextlib.suppress(ValueError):
        if documents.from_yaml(merged, file).data == wanted:
            return merged
    message = "repos is not a plain block list, so add this to it yourself:\n" + "\n".join(entry)
    raise document.error(message, ("repos",))


def with_assistant_hooks(text: str, file: str) -> str:
    document = documents.from_json(text if text.strip() else "{}", file)
    settings = document.data
    hooks = settings.setdefault("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(
        isinstance(hooks.get(each, []), list) for each in _EVENTS
    ):
        raise document.error(
            "it must be an object, with a list for each event under hooks", ("hooks",)
        )
    missing = [event for event in _EVENTS if not _calls_us(hooks.get(event))]
    for event in missing:
        hooks.setdefault(event, []).append({**_EVENTS[event], "hooks": [_HOOK]})
    indent = re.search(r"(?m)^[ \t]+", text)
    merged = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return merged.replace("\n", "\r\n" if "\r\n" in text else "\n") if missing else text


def _calls_us(groups: Any) -> bool:
    commands = (
        hook.get("command") for group in _mappings(groups) for hook in _mappings(group.get("hooks"))
    )
    return any(re.search(r"physverify\S*\s+hook\b", str(command)) for command in commands)


def _mappings(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
