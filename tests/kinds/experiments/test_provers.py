"""`kind: smt` with real solvers, and `kind: translation` on recorded runs of Alive2."""

import json
import math
import random
import shutil
import socket
import subprocess
import sys

import pytest
from expression_corpus import STATUSES
from helpers.expressions import GRAMMARS, SMALL
from helpers.projects import shared
from helpers.random_expressions import changed, expression

from physverify import run_smt_checks, run_translation_checks
from physverify.core import clock
from physverify.kinds.experiments import domains, search, tools
from physverify.kinds.experiments.evaluation import Proposition
from physverify.kinds.experiments.smtlib import Model
from physverify.kinds.experiments.terms import Abstain

try:
    tools.isolated([])
except Abstain:
    pytestmark = pytest.mark.skip(reason="needs a network namespace")

SOLVERS = {"z3": "z3 -in -smt2", "cvc5": "cvc5 --lang=smt2"}
INTEGERS = {"a": "int", "b": "int"}


@pytest.fixture(params=SOLVERS)
def solver(request):
    try:
        tools.program(request.param, "", "")
    except Abstain:
        pytest.skip(f"needs {request.param}; .ci/run installs it")
    return SOLVERS[request.param]


def proof(baseline, candidate, variables=INTEGERS, **keys):
    return run_smt_checks(
        variables=variables, baseline=baseline, candidate=candidate, **keys
    ).results[0]


def script(tmp_path, text):
    (tmp_path / "tool").write_text(f"#!/bin/sh\n{text}\n")
    (tmp_path / "tool").chmod(0o755)
    return str(tmp_path / "tool")


@pytest.mark.parametrize("language", GRAMMARS)
def test_solvers_agree_with_exhaustion(solver, language):
    """All in one process, as starting it costs more than a query."""
    rng, parse, domain = random.Random(5), GRAMMARS[language].parse, domains.read(SMALL, language)
    scripts, expected = [], []
    for _ in range(1000):
        text = expression(rng, language, rng.choice([2, 2, 3]))
        claim = Proposition(language, parse(text), parse(changed(rng, text)))
        model = Model(claim, domain)
        lines = model.script([model.assumed, model.broken]).splitlines()
        scripts.append("\n".join(["(push 1)", *lines[2:], "(pop 1)"]))
        expected.append("unsat" if search.search(claim, domain, 1000, math.inf).is_proof else "sat")
    name, *flags = solver.split()
    flags += ["-t:300"] if name == "z3" else ["--incremental", "--tlimit-per=300"]
    given = "\n".join(["(set-logic ALL)", *scripts])
    printed = subprocess.check_output([tools.program(name, "", ""), *flags], input=given, text=True)
    decided = [pair for pair in zip(printed.split(), expected, strict=True) if pair[0] != "unknown"]
    assert all(theirs == ours for theirs, ours in decided)
    assert len(decided) > 950 and 200 < expected.count("sat") < 800


@pytest.mark.parametrize(
    ("language", "baseline", "candidate", "status"),
    [
        ("python", "(a - 1) % 8", "(a + 7) % 8", "PASS"),
        ("python", "(a + 3) // 4", "-(-a // 4)", "PASS"),
        ("python", "(a + 3) // 4", "a // 4 + 1", "FAIL"),
        ("python", "0 * (a // b)", "0", "FAIL"),
        ("python", "b != 0 and a // b > 0", "a // b > 0 and b != 0", "FAIL"),
        ("python", "a * a == 2**64", "False", "INCONCLUSIVE"),
        ("python", "a / 2", "(a - a % 2) / 2", "INCONCLUSIVE"),
        ("javascript", "a % 4", "(a % 4 + 4) % 4", "FAIL"),
        ("javascript", "a % 4 === 0", "-a % 4 === 0", "PASS"),
    ],
)
def test_claims_about_all_whole_numbers(solver, language, baseline, candidate, status):
    assert proof(baseline, candidate, language=language, command=solver).status == status


def test_rounding_past_the_safe_integers_is_never_verified():
    keys = {"language": "javascript"}
    assert proof("a + 2 - 2", "a", **keys).status in ("FAIL", "INCONCLUSIVE")
    assert proof("a + 2 - 2", "a", {"a": [0, "2**53 - 3"]}, **keys).status == "PASS"


def test_a_refutation_is_replayed_and_assumptions_must_be_possible():
    result = proof("div % 5", "div", {"div": "int"}, assumptions="div > -2")
    assert result.evidence["counterexample"] in ({"div": -1}, {"div": 5})
    assert "the solver said: sat" in result.message
    assert proof("a", "a + 1", assumptions=["5 <= a", "a <= 1"]).reason == "empty-domain"


@pytest.mark.parametrize(
    "answer",
    [
        "echo unknown",
        "echo timeout",
        "echo unsat",
        "echo sat",
        "echo 'sat ((v0 1) (v1 1))'",
        "grep -q xor && echo '(error \"line 3\")' && echo unsat || echo sat",
        "grep -q 'assert (or (xor' && echo unsat && exit 1; echo sat",
        "kill -ABRT $$",
        "true",
    ],
)
def test_no_other_answer_verifies_or_refutes(tmp_path, answer):
    assert proof("a", "a + 0", command=[script(tmp_path, answer)]).status == "INCONCLUSIVE"


def test_a_slow_or_missing_solver_or_no_isolation_abstains(tmp_path, monkeypatch):
    assert proof("a", "a", command="no-such-solver").reason == "no-tool"
    with monkeypatch.context() as patch:
        patch.setattr(clock, "left", lambda: 0.2)
        assert proof("a", "a", command=[script(tmp_path, "exec sleep 9")]).reason == "out-of-time"
    monkeypatch.setenv("PATH", str(tmp_path))
    result = proof("a", "a", command=[script(tmp_path, f"echo > {tmp_path}/ran")])
    assert (result.reason, (tmp_path / "ran").exists()) == ("no-isolation", False)
    assert "unshare" in result.advice


def test_the_solver_gets_its_exact_words_and_cannot_reach_a_server_on_loopback(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"""if True:
            import socket, sys
            reached = socket.socket().connect_ex({server.getsockname()}) == 0
            open({str(tmp_path / "log")!r}, "w").write(str([reached, *sys.argv[1:]]))
        """
        command = [sys.executable, "-c", code, "a b", "$x"]
        subprocess.run(command, check=True)
        assert (tmp_path / "log").read_text() == "[True, 'a b', '$x']"
        proof("a", "a", command=command)
        assert (tmp_path / "log").read_text() == "[False, 'a b', '$x']"


def replay(tmp_path, out, err="", code=0):
    (tmp_path / "out").write_bytes(out.encode())
    (tmp_path / "err").write_bytes(err.encode())
    end = f"kill {code} $$" if code < 0 else f"exit {code}"
    return script(
        tmp_path, f'echo "$@" > {tmp_path}/argv; cat {tmp_path}/out; cat {tmp_path}/err >&2; {end}'
    )


def test_the_recorded_runs_of_alive(tmp_path, monkeypatch):
    monkeypatch.chdir(shared("conformance/alive2"))
    recorded = json.loads(shared("conformance/alive2/cases.json").read_text())
    for case in recorded["cases"] if isinstance(recorded, dict) else recorded:
        tool = replay(tmp_path, case["stdout"], case["stderr"], case["exit_code"])
        command = [tool, *case["argv"][1:-1]]
        (result,) = run_translation_checks(file=case["input"], command=command).results
        assert result.status == STATUSES[case["expect"]], case["name"]
        if case["expect"] != "abstain":
            assert (tmp_path / "argv").read_text().split() == case["argv"][1:]
            assert "memory and undefined behaviour" in result.message


MODULE = "define i8 @src(i8 %a) {\n ret i8 %a\n}\ndefine i8 @tgt(i8 %a) {\n ret i8 %a\n}"
RULE, CORRECT, WRONG = (
    "-" * 40,
    "Transformation seems to be correct!",
    "Transformation doesn't verify!",
)


@pytest.mark.parametrize(
    ("text", "lines", "status"),
    [
        (MODULE, [RULE, CORRECT], "PASS"),
        (MODULE, [RULE, WRONG, "ERROR: Value mismatch"], "FAIL"),
        (MODULE, [RULE, WRONG, "ERROR: program doesn't type check!"], "INCONCLUSIVE"),
        (MODULE, [RULE, "ERROR: Timeout", "  0 incorrect transformations"], "INCONCLUSIVE"),
        (MODULE, [RULE, "WARNING: Source function is always UB.", CORRECT], "INCONCLUSIVE"),
        (MODULE.replace("tgt", "other"), [RULE, CORRECT], "INCONCLUSIVE"),
        ("%r = 1\n=>\n%r = 1\n\n%r = 1\n=>\n%r = 2\n", [RULE, CORRECT], "INCONCLUSIVE"),
    ],
)
def test_the_messages_of_alive_tv(tmp_path, text, lines, status):
    command = [replay(tmp_path, "\n".join(lines))]
    assert run_translation_checks(transformation=text, command=command).results[0].status == status


SUM = """
define i8 @NAME(i8 %n) {
entry:
  br label %head
head:  ; preds = %entry, %body
  %i = phi i8 [0, %entry], [%next, %body]
  %s = phi i8 [0, %entry], [%t, %body]
  %go = icmp ult i8 %i, %n
  br i1 %go, label %body, label %exit
body:
  %t = add i8 %s, %i
  %next = add i8 %i, 1
  br label %head
exit:
  ret i8 %s
}
"""
SOURCE, TARGET = SUM.replace("NAME", "src"), SUM.replace("NAME", "tgt")
STRAIGHT = MODULE[MODULE.rindex("define") :]
# The later block leads to the earlier one, which makes no loop.
BRANCHES = """
define i8 @src(i8 %a) {
  %c = icmp eq i8 %a, 0
  br i1 %c, label %join, label %"the rest"
join:
  ret i8 %a
"the rest":
  br label %join
}
"""


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (SOURCE + TARGET.replace("%t = add", "%t = sub"), "INCONCLUSIVE"),
        (SOURCE + STRAIGHT, "INCONCLUSIVE"),
        (BRANCHES + TARGET, "INCONCLUSIVE"),
        (SOURCE.replace("head", "2").replace("2:", "; <label>:2:") + STRAIGHT, "INCONCLUSIVE"),
        (
            "br label %l\nl:\nbr i1 %c, label %l, label %e\ne:\nret i8 0\n=>\nret i8 0",
            "INCONCLUSIVE",
        ),
        (BRANCHES + BRANCHES.replace("src", "tgt"), "PASS"),
        (MODULE + SUM.replace("NAME", "unrelated"), "PASS"),
    ],
)
def test_a_loop_is_never_proved(tmp_path, text, status):
    command = [replay(tmp_path, f"{RULE}\n{CORRECT}")]
    (result,) = run_translation_checks(transformation=text, command=command).results
    assert (result.status, "loop" in result.message) == (status, status != "PASS")


def test_a_counterexample_in_a_loop_still_refutes(tmp_path):
    command = [replay(tmp_path, f"{RULE}\n{WRONG}\nERROR: Value mismatch")]
    text = SOURCE + TARGET.replace("ret i8 %s", "ret i8 1")
    assert run_translation_checks(transformation=text, command=command).results[0].status == "FAIL"


@pytest.mark.skipif(bool(shutil.which("alive-tv")), reason="it is installed")
def test_a_missing_validator_abstains():
    assert run_translation_checks(transformation=MODULE).results[0].reason == "no-tool"
