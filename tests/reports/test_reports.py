import json
import math
import random
import re
from urllib.parse import unquote

import pytest
from helpers.projects import shared
from lxml import etree, html
from markdown_it import MarkdownIt

from physverify import Report, Result, check_order
from physverify.core.locations import Location
from physverify.reports import github, json_report, junit, markdown, terminal

NASTY = [
    "</pre></details><script>alert(1)</script>",
    "a | b \\| `c` *d* _e_ [f](http://g) ![h](i) &amp; www.example.com",
    "\n::error file=x::injected\n##[error]injected",
    "\n\n# heading\n```\n",
    "]]> \x00 \x1b[31m \ud800 \uffff \u202e \r 100%0A",
]


def result(status="FAIL", words="wrong", number=0):
    names = {"family": "mms", "label": words, "spec": "verify_it.py", "reason": "why"}
    id, location = f"sub/verify_it.py::mms::{number}{words}", Location("verify_it.py", 7)
    return Result(status, f"{words}\n{words}", id=id, location=location, output=words, **names)


def nasty_reports():
    rng = random.Random(5)
    mixed = ["".join(rng.choices("".join(NASTY), k=40)) for _ in range(100)]
    for words in NASTY + mixed:
        yield Report(
            [result(status, words, n) for n, status in enumerate(("FAIL", "PASS", "SKIP"))]
        )


def as_page(report):
    return html.fromstring(MarkdownIt("commonmark").enable("table").render(markdown.render(report)))


def commands(log):
    """The workflow commands that a runner would obey."""
    found, stopped = [], None
    for line in map(str.strip, re.split("[\r\n]", log)):
        if stopped:
            stopped = None if line == f"::{stopped}::" else stopped
        elif line.startswith("::stop-commands::"):
            stopped = line.split("::")[2]
        elif line.startswith("::") or "##[" in line:
            found.append(line)
    assert stopped is None
    return found


def test_the_whole_message_of_a_failure():
    failure = check_order(
        [0.8, 0.4, 0.2, 0.1, 0.05], [math.inf, 8.86e-2, 2.48e-2, 1.5e-2, 1.48e-2], 2
    )
    failure.id, failure.spec = "verify_it.py::mms::oscillator", "verify_it.py"
    failure.family, failure.label = "mms", "oscillator"
    failure.location = Location("verify_it.py", 14)
    assert terminal.render(Report([failure])) == (
        """\
FAIL [mms] oscillator: error does not decrease: it stays near 1.5e-02  [error-plateau]
  verify_it.py:14

            h      error   order    at order 2
          0.8        inf           set aside: blew up
          0.4   8.86e-02
          0.2   2.48e-02    1.84       2.2e-02
          0.1   1.50e-02    0.73       5.5e-03
         0.05   1.48e-02    0.02       1.4e-03

  Needed: order 1.7 or better.
  No cause is confirmed. This is above the floor of 1e-12, so smaller steps
  will not help: the solver converges, but to a different answer. The usual
  suspects are a coefficient, a sign or a boundary value that differs from the
  spec. If the solver iterates only to a tolerance, tighten it, or pass it as
  floor.
  Rerun: physverify run verify_it.py -k mms::oscillator

1 failed, 0 passed. Severity HIGH: the gate is closed.
"""
    )


def test_json_on_standard_output(project):
    study = "check_order([4, 2, 1, 0.5], [float('nan'), 0.1 / 3, 0.1 / 12, 0.1 / 48], 2)"
    project.spec(f"print('noise') or {study}", "Result(FAIL, 'no')", "requires('absent')")
    run = project.run("--json", "-", json_report=False, GITHUB_ACTIONS="true")
    report = json.loads(run.out, parse_constant=pytest.fail)
    assert (report["schema_version"], report["source"], report["score"]) == (1, "verify_it.py", 0)
    by_status = {"PASS": 1, "FAIL": 1, "SKIP": 1}
    assert report["summary"] == {
        "total": 3,
        "ok": 1,
        "not_ok": 1,
        "skipped": 1,
        "by_status": by_status,
    }
    expected = {
        "id": "verify_it.py::limit::c0",
        "verdict": "pass",
        "severity": "NONE",
        "reason": "order-confirmed",
        "cached": False,
        "diagnosis": [],
        "expected_order": 2,
        "observed_order": pytest.approx(2),
        "h": [4, 2, 1, 0.5],
        "error": [None, 0.1 / 3, 0.1 / 12, 0.1 / 48],
    }
    assert {key: report["checks"][0][key] for key in expected} == expected
    assert "the gate is closed" in run.err


def test_text_stays_text_in_every_format():
    tags = {
        "div",
        "h2",
        "p",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "details",
        "summary",
        "pre",
        "strong",
        "ul",
        "li",
    }
    for report in nasty_reports():
        page = as_page(report)
        assert {element.tag for element in page.iter()} <= tags
        assert [len(row) for row in page.iter("tr")] == [4] * 5
        cases = etree.fromstring(junit.render(report).encode()).findall(".//testcase")
        assert [case[0].tag for case in cases] == ["failure", "system-out", "skipped"]
        assert len(json.loads(json_report.render(report).encode())["checks"]) == 3
        assert not any(commands(form.render(report)) for form in (json_report, junit, markdown))
        shown = terminal.render(report)
        assert shown.replace("\n", "").isprintable()
        assert len(commands(github.shielded(shown) + github.annotations(report))) == 2


@pytest.mark.parametrize("words", NASTY[:2])
def test_markdown_shows_a_label_as_written(words):
    assert as_page(Report([result(words=words)])).xpath("//td")[1].text == f"{words} (mms)"


def test_markdown_leads_with_severity_then_failures_and_keeps_to_its_limit():
    passes = [result("PASS", "é" * 500, n) for n in range(3000)]
    failures = [result("FAIL", "<é>" * 5000, n) for n in range(3000)]
    document = markdown.render(Report(passes + failures))
    assert len(document.encode()) <= markdown.MAX_BYTES
    assert document.index("severity HIGH") < document.index("| FAIL")
    assert "more are left out" in document


def test_markdown_appends(project):
    project.spec("Result(PASS)")
    project.write("summary.md", "earlier step")
    project.run("--markdown", "summary.md")
    assert project.read("summary.md").startswith("earlier step\n## physverify: severity NONE")


def test_junit_fails_exactly_the_cases_that_close_the_gate():
    results = [result(status, "", n) for n, status in enumerate(("FAIL", "ERROR", "INCONCLUSIVE"))]
    for fail_on, last in [("MEDIUM", "skipped"), ("LOW", "failure")]:
        root = etree.fromstring(
            junit.render(Report(results, fail_on=fail_on, folder="sub")).encode()
        )
        cases = root.findall(".//testcase")
        assert [case[0].tag for case in cases] == ["failure", "error", last]
        assert (cases[0].get("file"), cases[0].get("line")) == ("sub/verify_it.py", "7")


def test_strict_junit_validates_against_the_jenkins_schema(project):
    schema = etree.XMLSchema(etree.parse(shared("reference/schemas/junit-10.xsd")))
    project.spec("Result(PASS)", "Result(FAIL)", "1 / 0", "requires('absent')")
    project.run("--junit", "out.xml", "--junit-strict")
    schema.assertValid(etree.parse(project.folder / "out.xml"))
    for report in (Report([]), *nasty_reports()):
        schema.assertValid(etree.fromstring(junit.render(report, strict=True).encode()))


def test_annotations_name_the_line_from_the_repository_s_root(project):
    project.git("init")
    check = "Check('a', 'x: 1, y', lambda: print('\\n::error::injected') or Result(FAIL, '5%\\nb'))"
    project.spec(check, name="sub/verify_it.py")
    (found,) = commands(project.run(cwd="sub", GITHUB_ACTIONS="true").out)
    line = project.line_of("sub/verify_it.py", "Check(")
    start, message = found[2:].split("::", 1)
    assert start == f"error file=sub/verify_it.py,line={line},title=FAIL [a] x%3A 1%2C y"
    assert unquote(message).startswith("5%\nb")
    assert not re.search("^::", project.run(cwd="sub").out, re.MULTILINE)


def test_annotations_keep_to_github_s_limits():
    lines = github.annotations(Report([result("FAIL", "x" * 9999, n) for n in range(30)])).split(
        "\n"
    )
    assert len(lines[:-1]) == 10 and max(map(len, lines)) < 4096
    assert "21 more" in lines[9]


@pytest.mark.parametrize("path", ["absent/out.xml", ".", "/dev/full"])
def test_an_unwritable_report_is_exit_2(project, path):
    project.spec("Result(PASS)")
    run = project.run("--junit", path)
    assert run.code == 2 and f"cannot write {path}" in run.out
    assert run.report["passed"] is False


def test_a_report_never_replaces_a_source_file(project):
    before = project.spec("Result(PASS)").read_text()
    assert project.run("--json", "verify_it.py", json_report=False).code == 2
    assert project.read("verify_it.py") == before
    project.write("own.xml", "<testsuite/>")
    assert project.run("--functional", "own.xml", "--junit", "./own.xml").code == 2
    assert project.read("own.xml") == "<testsuite/>"


def test_a_terminal_that_cannot_show_a_label(project):
    project.spec("Check('a', 'Schrödinger ψ', lambda: Result(PASS))")
    run = project.run(PYTHONIOENCODING="ascii")
    assert run.code == 0 and "Schr\\xf6dinger" in run.out
