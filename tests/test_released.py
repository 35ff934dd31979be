"""What a release offered, and what users stored with it, still works.

The files in `released/` were written by releases. Add to them, but never change what is there.
"""

import inspect
import json
import shutil
from importlib import import_module

import click
import pytest
import yaml
from helpers.projects import ROOT

from physverify.core.reasons import STATUS_OF
from physverify.frontends.cli import main
from physverify.frontends.mcp.tools import TOOLS
from physverify.runner.entries import json_schema
from physverify.runner.settings import Settings

RELEASED = ROOT / "tests/released"
SURFACE = json.loads((RELEASED / "surface.json").read_text("utf-8"))
LANGUAGES = ("c", "fortran", "python", "julia")


def named(name):
    module, _, attribute = name.partition(":")
    return getattr(import_module(module), attribute)


def arguments_of(function):
    """Each argument's name, kind and default."""
    parameters = inspect.signature(function).parameters.values()
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in parameters
    ]


def flags_of(command, name="physverify"):
    found = {name: [word for each in command.params for word in each.opts + each.secondary_opts]}
    context = click.Context(command)
    for inner in command.list_commands(context) if isinstance(command, click.Group) else ():
        found |= flags_of(command.get_command(context, inner), f"{name} {inner}")
    return found


def keys_of_kinds():
    cases = json_schema()["properties"]["checks"]["items"]["allOf"]
    return {case["if"]["properties"]["kind"]["const"]: case["then"] for case in cases}


@pytest.mark.parametrize("name", SURFACE["callables"])
def test_a_released_function_takes_its_arguments(name):
    released, now = SURFACE["callables"][name], arguments_of(named(name))
    positional = [each for each in released if each[1] == "POSITIONAL_OR_KEYWORD"]
    assert now[: len(positional)] == positional
    assert [each for each in released if each not in now] == []
    added = [each for each in now if each not in released]
    assert [each for each in added if each[2] is None and not each[1].startswith("VAR")] == []


def test_released_classes_and_constants_are_there():
    assert {name: named(name) for name in SURFACE["constants"]} == SURFACE["constants"]
    for name, attributes in SURFACE["attributes"].items():
        assert set(attributes) <= set(dir(named(name))), name
    for name, base in SURFACE["exceptions"].items():
        assert base in [each.__name__ for each in named(name).__mro__]


def test_released_commands_flags_and_settings_are_there():
    now = flags_of(main)
    for command, flags in SURFACE["flags"].items():
        assert set(flags) <= set(now[command]), command
    assert set(SURFACE["settings"]) <= set(Settings._fields)


@pytest.mark.parametrize("kind", SURFACE["kinds"])
def test_a_released_kind_takes_its_keys(kind):
    released, now = SURFACE["kinds"][kind], keys_of_kinds()[kind]
    assert set(released["keys"]) <= set(now["properties"])
    assert set(now["required"]) <= set(released["required"])


def test_released_reasons_keep_their_status():
    assert SURFACE["reasons"].items() <= {**STATUS_OF, "reported-by-spec": "any"}.items()


def test_the_action_and_the_hooks_keep_their_inputs_and_ids():
    action = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))
    defaults = {name: each.get("default") for name, each in action["inputs"].items()}
    assert SURFACE["action inputs"].items() <= defaults.items()
    assert set(SURFACE["action outputs"]) <= set(action["outputs"])
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text("utf-8"))
    assert set(SURFACE["hooks"]) <= {hook["id"] for hook in hooks}


@pytest.mark.parametrize("name", SURFACE["tools"])
def test_a_released_mcp_tool_takes_its_arguments(name):
    released, now = SURFACE["tools"][name], TOOLS[name]
    assert set(released["arguments"]) <= set(now.arguments["properties"])
    assert set(now.required) <= set(released["required"])
    assert set(released["fields"]) <= set(now.output["properties"])


def test_a_stored_project_gives_every_field_of_its_stored_report(project):
    shutil.copytree(RELEASED / "project", project.folder, dirs_exist_ok=True)
    stored, run = json.loads((RELEASED / "report.json").read_text("utf-8")), project.run()
    assert stored.keys() <= run.report.keys()
    assert stored["summary"] == run.report["summary"]
    for before, now in zip(stored["checks"], run.checks, strict=True):
        assert before.keys() <= now.keys()
        assert before["evidence"].keys() <= now["evidence"].keys(), now["id"]
        for key in ("id", "status", "reason", "tested", "severity", "location"):
            assert before[key] == now[key]
        assert [cause.keys() for cause in before["diagnosis"]] == [
            cause.keys() for cause in now["diagnosis"]
        ]


def test_a_stored_report_opens_whole(project):
    stored = json.loads((RELEASED / "report.json").read_text("utf-8"))
    merged = project.physverify(["merge"], RELEASED / "report.json")
    assert merged.code == 1
    for before, now in zip(stored["checks"], merged.checks, strict=True):
        assert before.items() <= now.items()


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_printed_source_never_changes(project, language):
    """Users have pasted it into their programs."""
    spec = RELEASED / "sources.yaml"
    printed = [
        project.physverify(["source"], spec, "-l", language, "-k", entry["name"], json_report=False)
        for entry in yaml.safe_load(spec.read_text("utf-8"))["checks"]
    ]
    stored = (RELEASED / f"source.{language}.txt").read_text("utf-8")
    assert "".join(run.out for run in printed) == stored


def test_stored_baselines_open_and_still_tell_a_change(project):
    shutil.copytree(RELEASED / "baselines", project.folder, dirs_exist_ok=True)

    def answers():
        return [check["reason"] for check in project.run().checks]

    assert answers() == ["unchanged", "unchanged"]
    project.edit("heat.py", "=0.1)", "=0.101)", "[0.1 *", "[0.101 *")
    assert answers() == ["limit-changed", "answer-changed"]
