"""Comments that keep a finding: `physverify: ignore[rule]` and `physverify: ignore-file`."""

import re
from collections import defaultdict

from ...inputs.source_code import SourceFile
from .findings import Finding

_IGNORE = re.compile(r"physverify:\s*ignore(-file)?\s*(?:\[([^\]]*)\])?", re.IGNORECASE)
_EVERY_RULE, _EVERY_LINE = "*", 0


def not_ignored(findings: list[Finding], source: SourceFile) -> list[Finding]:
    rules = _rules_by_line(source) if findings else {}

    def is_ignored(finding: Finding) -> bool:
        lines = (finding.line, *finding.lines, _EVERY_LINE)
        return any(rules.get(line, set()) & {finding.rule, _EVERY_RULE} for line in lines)

    return [finding for finding in findings if not is_ignored(finding)]


def _rules_by_line(source: SourceFile) -> dict[int, set[str]]:
    rules = defaultdict[int, set[str]](set)
    for line, comment in enumerate(source.comments, 1):
        for match in _IGNORE.finditer(comment):
            named = [_EVERY_RULE] if match[2] is None else re.split(r"[\s,]+", match[2].lower())
            rules[_EVERY_LINE if match[1] else line].update(named)
            if not source.code[line - 1].strip():
                rules[line + 1].update(named)
    return rules
