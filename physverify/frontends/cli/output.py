"""Show a report and write its files: what every command that gives a verdict shares."""

import contextlib
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NoReturn, TextIO, TypeVar

import click

from ...checks import InputError
from ...core.report import Report, could_not_check, our_fault
from ...reports import FILE_FORMATS, render, terminal, text

Command = TypeVar("Command", bound=Callable[..., Any])

_SOURCE_SUFFIXES = (".py", ".yaml", ".yml", ".toml")
_SEARCHED_BYTES = 2**16  # of a file that a report would replace
_INTERRUPTED = 130  # as a shell reports Ctrl-C
_NOT_A_REPORT = "that file exists, and is no such report; name another, or delete it"
_PROGRESS_AFTER = 1.0  # seconds; a quicker run shows none
_PROGRESS_IN_LOGS = 60.0  # seconds between lines


def report_options(command: Command) -> Command:
    options = [
        click.option(f"--{name}", metavar="FILE", help=f"{row.help} (- for standard output).")
        for name, row in FILE_FORMATS.items()
    ]
    options += [
        click.option("--junit-strict", is_flag=True, help="Keep --junit to the Jenkins schema."),
        click.option("--quiet", "-q", is_flag=True, help="Show only failures and the verdict."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


class Output:
    """The places that a report goes to, from the values of `report_options`."""

    def __init__(self, options: Mapping[str, Any], inputs: Iterable[str] = ()) -> None:
        self.files = {name: options[name] for name in FILE_FORMATS if options.get(name) is not None}
        self.quiet = bool(options.get("quiet"))
        self.format_options = {"junit": {"strict": bool(options.get("junit_strict"))}}
        if options.get("junit_strict") and "junit" not in self.files:
            raise click.UsageError("--junit-strict needs --junit FILE")
        if len({os.path.realpath(path) for path in self.files.values()}) < len(self.files):
            raise click.UsageError("two reports would go to the same place; give each its own")
        read = [os.path.realpath(path) for path in inputs if path != "-"]
        for name, path in self.files.items():
            if path.endswith(_SOURCE_SUFFIXES) or os.path.realpath(path) in read:
                raise click.UsageError(f"--{name} {path} would write over a source or an input")
            if _is_the_user_s(name, path):
                raise click.UsageError(f"--{name} {path}: {_NOT_A_REPORT}")
        self.log = sys.stderr if "-" in self.files.values() else sys.stdout
        if self.log is None:
            raise click.UsageError("standard output is closed; send it to the null device instead")

    def conclude(self, subject: str, check: Callable[[], Report]) -> NoReturn:
        """Deliver the report of `check`, or of why there is none, and exit with its code."""
        from ...runner.paths import with_short_paths

        try:
            report = check()
        except InputError as problem:
            result = could_not_check(subject, str(problem), problem.location)
            if hasattr(problem, "valid_ids"):
                result.evidence = {"valid_ids": problem.valid_ids}
            report = with_short_paths(Report([result]))
        except KeyboardInterrupt:
            click.echo("physverify: interrupted; no report was written.", err=True)
            sys.exit(_INTERRUPTED)
        except Exception as problem:
            report = Report([our_fault(problem)])
        try:
            self.deliver(report)
        except Exception as problem:
            report = Report([our_fault(problem)])
            self.deliver(report)
        sys.exit(report.exit_code)

    def deliver(self, report: Report) -> None:
        """Write every report. A file that cannot be written becomes a result of the run."""
        if "html" in self.files:
            report.origin = _origin()
        # What cannot be taken back goes last, so that it can tell of a failure before it.
        waiting = sorted(
            self.files, key=lambda name: (self.files[name] == "-", self._is_final(name))
        )
        rewritable: list[str] = []
        while waiting:
            name = waiting.pop(0)
            try:
                self._write_file(name, report)
                if not self._is_final(name):
                    rewritable.append(name)
            except OSError as problem:
                remedy = "give a file in a folder that exists and is writable"
                why = f"{problem.strerror}; {remedy}" if problem.strerror else problem
                message = f"cannot write {self.files[name]}: {why}"
                report.results.append(could_not_check(f"--{name}", message))
                waiting, rewritable = rewritable + waiting, []
        self.show_report(report)
        if _in_github_actions():
            from ...reports import github

            _write(self.log, github.annotations(report))

    def show_report(self, report: Report) -> None:
        self.show(terminal.render(report, colour=_wants_colour(self.log), quiet=self.quiet))

    def show(self, words: str) -> None:
        if _in_github_actions():
            from ...reports import github

            words = github.shielded(words)
        _write(self.log, words)

    def _is_final(self, name: str) -> bool:
        return FILE_FORMATS[name].appends or self.files[name] == "-"

    def _write_file(self, name: str, report: Report) -> None:
        document = render(name, report, **self.format_options.get(name, {})).encode()
        path = self.files[name]
        if _is_the_user_s(name, path):  # the run itself may have made it
            raise FileExistsError(_NOT_A_REPORT)
        target = os.dup(sys.stdout.fileno()) if path == "-" else path
        with open(target, "ab" if self._is_final(name) else "wb") as stream:
            stream.write(document)


def _origin() -> str:
    """Say when this is, and which commit the working tree starts from."""
    from ...runner.git import git

    date = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
    with contextlib.suppress(InputError):
        commit = git(".", "rev-parse", "--short=10", "HEAD").strip()
        is_edited = git(".", "status", "--porcelain", "--untracked-files=no")
        return f"{date} · commit {commit}{', with edits' if is_edited else ''}"
    return date


def _is_the_user_s(name: str, path: str) -> bool:
    """Say whether a report of that format would spoil a file that holds something else."""
    if path == "-" or not os.path.isfile(path):
        return False
    is_summary = re.search(r"(?i)\.(md|markdown)$|summary[^./]*$", os.path.realpath(path))
    if FILE_FORMATS[name].appends and (is_summary or path == os.getenv("GITHUB_STEP_SUMMARY")):
        return False
    try:
        with open(path, "rb") as stream:
            start = stream.read(_SEARCHED_BYTES)
    except OSError:
        return True
    return bool(start.strip()) and not re.search(FILE_FORMATS[name].sign, start)


@contextlib.contextmanager
def progress_line() -> Iterator[Callable[[object], None]]:
    """Give a callback that keeps one line of the terminal up to date, or adds one to a log."""
    is_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    began, shown, logged = time.monotonic(), "", 0

    def show(progress: object) -> None:
        nonlocal shown, logged
        seconds = time.monotonic() - began
        line = f"{seconds:.0f} s, {progress}"
        if is_terminal and seconds >= _PROGRESS_AFTER and line != shown:
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            _write(sys.stderr, f"\r{text.shorten(text.one_line(line), width - 1)}\x1b[K")
            shown = line
        elif not is_terminal and seconds // _PROGRESS_IN_LOGS > logged:
            _write(sys.stderr, f"physverify: {text.one_line(line)}\n")
            logged += 1

    try:
        yield show
    finally:
        _write(sys.stderr, "\r\x1b[K" if shown else "")


def _write(stream: TextIO, words: str) -> None:
    """Write to a stream. A reader that has gone, as `head` does, must not change the verdict."""
    encoding = stream.encoding or "utf-8"
    try:
        stream.write(words.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
    except OSError as problem:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not isinstance(problem, BrokenPipeError):
            print(f"physverify: cannot write the report: {problem.strerror}", file=sys.stderr)
            sys.exit(2)


def _wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _in_github_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"
