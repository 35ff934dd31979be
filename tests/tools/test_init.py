"""`physverify init`, and the JSON Schema that it can write."""

import json
import re
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml
from click.testing import CliRunner
from helpers.pendulum import SOLVER
from helpers.projects import ROOT, hypothesis

from physverify.frontends.cli import main
from physverify.inputs import documents
from physverify.kinds import KINDS
from physverify.runner.entries import json_schema
from physverify.runner.loader import load
from physverify.tools.init import integrations

TOOLS = Path(sys.executable).parent
EXTRAS = ("--workflow", "--pre-commit", "--assistant", "--schema")
HOOKS = ".pre-commit-config.yaml"
SETTINGS = ".claude/settings.json"
FORCED = """
    import numpy as np
    def integrate(source, y, t_end, n):
        h = t_end / n
        def slope(t, y):
            return np.array([y[1], -4 * y[0]]) + source(t)
        for i in range(n):
            y = y + h * slope((i + 0.5) * h, y + h / 2 * slope(i * h, y))
        return y
"""


@pytest.fixture
def init(project, monkeypatch):
    (project.folder / ".git").mkdir()
    monkeypatch.chdir(project.folder)
    return lambda *arguments: CliRunner().invoke(main, ["init", *arguments], catch_exceptions=False)


def files(project):
    return {path: path.read_bytes() for path in project.folder.rglob("*") if path.is_file()}


def test_no_starter_is_green_until_it_is_filled_in(project, init):
    project.write("solver.py", FORCED)
    assert init().exit_code == 0
    for kind in (*KINDS, "command"):
        other = ["--solver", "other"] * (kind == "refinement")  # which needs only a function
        assert "FILL_IN" in init(f"verify_{kind}.yaml", "--kind", kind, *other).output
    run = project.run("--fail-on", "high")
    assert run.code == 2
    assert set(run.statuses) == {"ERROR"}
    assert all("FILL_IN" in check["message"] for check in run.checks)


LAWS = """
    import numpy as np
    def energy(x, k): return k * x * x / 2
    def slope(x, k): return k * x
    def thermal(rng, kT): return rng.normal() * kT**0.5
    def error(n): return n**-2
    def ddx(u, h): return (u[2:] - u[:-2]) / (2 * h)
    def gauss(): return np.polynomial.legendre.leggauss(2)
"""
RANGES = ["[-1, 1]", "[1, 2]"]
# kind -> the function, and what takes the place of each FILL_IN
FILLED = {
    "agree": ("slope", [*RANGES, "k*x"]),
    "derivative": ("energy", [*RANGES, "laws:slope"]),
    "symmetry": ("slope", [*RANGES, "[x, F]"]),
    "ensemble": ("thermal", ["2", "0", "kT"]),
    "refinement": ("", ["laws:error"]),
    "stencil": ("ddx", ["1"]),
    "quadrature": ("gauss", ["3"]),
    "data": ("", ["out.csv", "mass"]),
    "expression": ("", ["(i - 1) % n", "(i + n - 1) % n"]),
    "smt": ("", ["(i - 1) % n", "(i + n - 1) % n"]),
    "hypothesis": ("", ["idea.json"]),
    "translation": ("", ["out.csv"]),
}


def test_each_starter_loads_once_filled_in_and_passes_right_code(project, init):
    project.write("laws.py", LAWS)
    project.write("out.csv", "mass\n2\n2\n")
    project.write("idea.json", json.dumps(hypothesis()))
    for kind, (function, values) in FILLED.items():
        solver = ["--solver", f"laws:{function}"] if function else []
        init(spec := f"verify_{kind}.yaml", "--kind", kind, *solver)
        text = project.read(spec)
        for value in values:
            text = text.replace(": FILL_IN", f": {value}", 1)
        project.write(spec, text)
        assert len(load(spec, None)) == 1
    run = project.run(*(f"verify_{kind}.yaml" for kind in list(FILLED)[:-3]))
    assert set(run.statuses) == {"PASS"}, run.out


def test_a_python_starter_once_filled_in_tells_right_from_wrong(project, init):
    project.write("src/waves/model.py", FORCED)
    project.write("src/waves/__init__.py", "")
    init("checks/verify_it.py", "--solver", "src/waves/model.py", "--t-end", "2")
    text = project.read("checks/verify_it.py")
    filled = re.sub("raise NotImpl.*", "return np.array([y[1], -4 * y[0]])", text)
    project.write("checks/verify_it.py", filled)
    assert project.run().report["severity"] == "NONE"
    project.write("src/waves/model.py", FORCED.replace("i + 0.5", "i + 1"))
    assert project.run().code == 1


def test_a_yaml_starter_reads_the_solver_s_arguments(project, init):
    project.write("pendulum.py", SOLVER)
    init("verify_it.yaml", "--solver", "pendulum:simulate", "--order", "4")
    text = project.read("verify_it.yaml").replace("x: FILL_IN", "x: v")
    project.write("verify_it.yaml", text.replace("v: FILL_IN", "v: -9.81*sin(x) - 0.3*v"))
    assert project.run().statuses == ["PASS", "PASS"]
    project.write("pendulum.py", SOLVER.replace("- 0.3", "+ 0.3"))
    assert "-0.3*v" in project.run().checks[0]["diagnosis"][0]["term"]


def test_a_method_is_refused_at_once_and_a_static_one_is_not(project, init):
    methods = "    def run(self, n): ...\n    @staticmethod\n    def solve(n): ...\n"
    project.write("solver.py", f"class Model:\n{methods}")
    refused = init("verify_it.yaml", "--function", "Model.run")
    assert refused.exit_code == 2 and "makes a Model" in refused.output
    assert init("verify_it.yaml", "--function", "Model.solve").exit_code == 0


def test_a_pde_starter_tells_the_grid_from_the_time_step(project, init):
    body = "(u, dx, dt, steps, nx, ny):\n    return [u + dt / dx for _ in range(steps)]"
    project.write("solver.py", f"def integrate{body}")
    init("verify_it.yaml")
    (entry,) = yaml.safe_load(project.read("verify_it.yaml"))["checks"]
    assert (entry["kind"], list(entry["domain"])) == ("pde", ["x", "y"])
    assert [entry["args"][name] for name in ("dt", "steps", "ny")] == ["dt", "n_steps", "n"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["verify_old.py"], "--force"),
        (["--workflow", "--assistant"], "--force"),
        (["verify_it.py", "--kind", "pde"], "verify_NAME.yaml"),
        (["verify_it.txt"], "must end in"),
        (["--solver", "no/such.py"], "no file"),
        (["--solver", "a b"], "no name in Python"),
        (["--solver", "pendulum", "--function", "simulat"], "simulate"),
        (["--order", "nan"], "positive"),
        (["verify_new.py", "--pre-commit"], f"{HOOKS}:1"),
        (["verify_new.py", "--assistant"], f"{SETTINGS}:"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(project, init, arguments, words):
    project.write("pendulum.py", SOLVER)
    project.write("verify_old.py", "def checks(): ...")
    project.write(integrations.WORKFLOW, "name: mine")
    project.write(HOOKS, "repos: [{repo: local, hooks: [{id: mine}]}]")
    project.write(SETTINGS, '{"hooks": []}')
    before = files(project)
    done = init(*arguments)
    assert (done.exit_code, files(project)) == (2, before)
    assert words in done.output


def test_force_replaces_a_spec_and_still_only_adds_to_shared_files(project, init):
    project.write("verify_solver.py", "old")
    project.write(SETTINGS, '{"model": "mine"}')
    assert "Replaced" in init("verify_solver.py", "--force", "--assistant").output
    assert "def checks" in project.read("verify_solver.py")
    assert json.loads(project.read(SETTINGS))["model"] == "mine"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# nothing yet\n",
        "repos: []  # none\n",
        "fail_fast: true",
        "# top\nrepos:\n- repo: local  # mine\n  hooks:\n  - id: a\n\n# below\nfail_fast: true\n",
        "repos:\r\n    -   repo: local\r\n        hooks:\r\n        -   id: é\r\n",
        "---\nrepos:\n  - repo: local\n    hooks:\n      - id: physverify-system\n",
    ],
)
def test_pre_commit_s_file_only_gains_lines(project, init, text):
    path = project.folder / HOOKS
    path.write_bytes(text.encode())
    init("--pre-commit")
    merged = path.read_bytes().decode()
    rest = iter(merged.splitlines())
    assert all(line.replace(" []", "") in rest for line in text.splitlines())
    assert merged.count("\r\n") == merged.count("\n") * ("\r" in text)
    ids = [hook["id"] for repo in yaml.safe_load(merged)["repos"] for hook in repo["hooks"]]
    assert [name.removesuffix("-system") for name in ids[-2:]] == ["physverify", "physverify-scan"]
    assert init("--pre-commit").output.startswith("Kept")


def test_the_assistant_s_settings_keep_every_key(project, init):
    mine = {"matcher": "Bash", "hooks": [{"type": "command", "command": "écho"}]}
    project.write(SETTINGS, json.dumps({"env": {"A": "1"}, "hooks": {"PostToolUse": [mine]}}))
    init("--assistant")
    settings = json.loads(project.read(SETTINGS))
    assert (settings["env"], settings["hooks"]["PostToolUse"][0]) == ({"A": "1"}, mine)
    for groups in settings["hooks"].values():
        assert groups[-1]["hooks"][0]["command"] == "physverify hook"
    before = files(project)
    assert (init("--assistant").exit_code, files(project)) == (0, before)


def test_the_written_files_suit_the_tools_that_read_them(project, init, monkeypatch):
    project.write("model/README", "")
    monkeypatch.chdir("model")
    assert init(*EXTRAS).exit_code == 0
    step = yaml.safe_load(project.read(integrations.WORKFLOW))["jobs"]["physics"]["steps"][-1]
    assert step["with"] == {"working-directory": "model"}
    assert "$schema=physverify.schema.json" in project.read("model/verify_solver.yaml")
    assert json.loads(project.read("model/physverify.schema.json")) == json_schema()
    schema = ["--builtin-schema", "github-workflows", integrations.WORKFLOW]
    assert project.call(TOOLS / "check-jsonschema", *schema).returncode == 0
    assert project.call(TOOLS / "pre-commit", "validate-config", HOOKS).returncode == 0


@pytest.mark.parametrize(
    ("name", "text", "inputs"),
    [
        ("requirements.txt", "scipy", {"install": "-r requirements.txt"}),
        ("pyproject.toml", '[project]\ndependencies = ["scipy"]', {"install": "."}),
        ("pyproject.toml", "[tool.ruff]", None),
    ],
)
def test_the_workflow_installs_what_the_project_needs(project, init, name, text, inputs):
    project.write(name, text)
    assert init("--workflow").exit_code == 0
    step = yaml.safe_load(project.read(integrations.WORKFLOW))["jobs"]["physics"]["steps"][-1]
    assert step.get("with") == inputs


def test_an_installation_from_git_is_named_by_its_commit():
    origin = integrations.Origin("https://github.com/lab/physverify.git", "0123456")
    assert "uses: lab/physverify@0123456" in integrations.workflow(origin, ".")
    (repo,) = yaml.safe_load(integrations.with_pre_commit_hooks("", HOOKS, origin))["repos"]
    assert (repo["repo"], repo["rev"]) == origin


def test_the_schema_takes_every_spec_here_and_refuses_a_mistyped_key():
    jsonschema.Draft7Validator.check_schema(json_schema())
    validator = jsonschema.Draft7Validator(json_schema())
    texts = [path.read_text("utf-8") for path in ROOT.glob("[be]*/**/verify_*.yaml")]
    for page in (ROOT / "docs").rglob("*.md"):
        texts += re.findall(r"```yaml\n(checks:.*?)```", page.read_text("utf-8"), re.DOTALL)
    assert len(texts) > 10
    for text in texts:
        spec = documents.from_yaml(text, "spec").data
        validator.validate(spec)
        spec["checks"][0]["ordre"] = 2
        assert not validator.is_valid(spec)
