"""The real Claude Code, with the manual's settings. docs/assistants.md says how to opt in."""

import json
import os
import sys
from pathlib import Path

import pytest
from helpers.projects import ROOT, block

CLAUDE = os.environ.get("PHYSVERIFY_TEST_CLAUDE")
CAUSE = "`-c*v` in the equation for `v` were 1.10 times too large"


@pytest.mark.skipif(not CLAUDE, reason="set PHYSVERIFY_TEST_CLAUDE to the claude program")
@pytest.mark.parametrize("era", [[], ["MCP_PROTOCOL_NEGOTIATION=legacy"]])
def test_the_model_hears_of_its_faulty_edit_and_can_run_the_checks(project, tmp_path, era):
    project.add_equations()
    project.write(".claude/settings.json", block("json", "docs/assistants.md"))
    project.write(".mcp.json", block("json", "docs/assistants.md", 1))
    solver = {"file_path": str(project.folder / "damped_oscillator.py")}
    script = [
        ("Read", solver),
        ("Edit", {**solver, "old_string": "STIFFNESS = 4.0", "new_string": "STIFFNESS = 4.00"}),
        ("Edit", {**solver, "old_string": "DAMPING = 0.4", "new_string": "DAMPING = 0.44"}),
        ("mcp__physverify__run_checks", {}),
    ]
    (home := tmp_path / "home").mkdir()
    path = f"PATH={Path(sys.executable).parent}:/usr/sbin:/usr/bin:/bin"
    done = project.call(
        *("unshare", "-n", "env", "-i", path, f"HOME={home}", *era),
        *(sys.executable, ROOT / "tests/helpers/scripted_model.py", CLAUDE, json.dumps(script)),
    )
    assert done.returncode == 0, done.stderr
    seen = [json.dumps(request["messages"]) for request in json.loads(done.stdout)]
    # At the start; after each step; and after Stop has sent it back, once.
    assert [words.count("2 of 3 checks did not pass") for words in seen] == [0, 0, 0, 1, 2, 3]
    assert CAUSE in seen[3]
    assert "overview" in seen[4] and "overview" not in seen[3]
