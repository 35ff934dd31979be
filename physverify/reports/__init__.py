"""Report formats. Each is a module with a pure function from a `Report` to text."""

from importlib import import_module
from typing import NamedTuple

from ..core.report import Report


class FileFormat(NamedTuple):
    module: str  # imported only when the format is asked for
    help: str
    sign: bytes  # a pattern that is found near the start of every such report
    appends: bool = False


# flag -> format
FILE_FORMATS = {
    "json": FileFormat("json_report", "Write the JSON report", rb'"physverify":\s*"\d'),
    "markdown": FileFormat(
        "markdown", "Append a Markdown summary", rb"(?m)^## physverify", appends=True
    ),
    "junit": FileFormat("junit", "Write JUnit XML", rb"\A\W*(\?xml[^>]*>\s*<)?testsuites?\b"),
    "html": FileFormat(
        "html_report", "Write a self-contained page with plots", rb"<title>physverify: "
    ),
    "sarif": FileFormat("sarif", "Write SARIF, for code scanning", rb'"\$schema":\s*"[^"]*sarif'),
}


def render(name: str, report: Report, **options: bool) -> str:
    text: str = import_module(f".{FILE_FORMATS[name].module}", __name__).render(report, **options)
    return text
