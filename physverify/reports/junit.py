"""JUnit XML: a suite for each spec. A case fails exactly when it closes the gate."""

from functools import partial
from typing import Any
from xml.etree import ElementTree

from junit_xml import TestCase, TestSuite, to_xml_report_string

from ..checks import ERROR, Result
from ..core.report import Report
from . import text
from .causes import folded_into

_RUN = "physverify"  # the suite for what belongs to no spec


def render(report: Report, *, strict: bool = False) -> str:
    """Write JUnit XML. `strict` leaves out what Jenkins' schema forbids: `file` and `line`."""
    suites: dict[str, list[Any]] = {}
    folded = folded_into(report)
    for result in report.results:
        spec, _, name = result.id.partition("::")
        suite = text.one_line(spec) if result.spec else _RUN
        name = text.clean(name).replace("\n", "\\n")
        case = _case(report, result, (suite, name), strict, folded.get(id(result)))
        suites.setdefault(suite, []).append(case)
    for number, blocker in enumerate(text.other_blockers(report), start=1):
        case = TestCase(f"gate {number}", classname=_RUN)
        case.add_failure_info(blocker, blocker, "gate")
        suites.setdefault(_RUN, []).append(case)

    written = [TestSuite(name, cases) for name, cases in suites.items()]
    root = ElementTree.fromstring(to_xml_report_string(written, False, encoding="utf-8"))
    for element in root.iter():
        element.attrib.pop("disabled", None)  # junit-xml's own addition, in no schema
        if "time" in element.attrib:
            element.set("time", f"{float(element.attrib['time']):.3f}")
    ElementTree.indent(root)
    document = text.without_commands(ElementTree.tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{document}\n'


def _case(
    report: Report, result: Result, names: tuple[str, str], strict: bool, like: Result | None
) -> Any:
    """`like` is the failure that tells of this one's cause."""
    case = TestCase(names[1], classname=names[0], elapsed_sec=result.seconds)
    # Never empty: junit-xml writes a failure with no words as a pass.
    message = f"{result.status}: {text.headline(result)}"
    body = [message]
    if result.location is not None:
        file, line = text.in_repository(report, result.location)
        body.append(text.places(result, partial(text.in_repository, report)))
        if not strict:
            case.file, case.line = text.one_line(file), line
    words = "\n".join(body + ([f"See {text.title(like)}."] if like else text.details(result)))
    if report.blocks(result):
        add = case.add_error_info if result.status == ERROR else case.add_failure_info
        add(message, words, text.one_line(result.reason))
    elif result.ok:
        case.stdout = text.clean(result.message)
    else:
        case.add_skipped_info(message, words)
    return case
