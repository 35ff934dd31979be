"""`kind: translation`: an LLVM transformation, as Alive2's `alive` or `alive-tv` judges it."""

import os
import re
import shlex
import tempfile
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from ...checks import BadField, InputError, Result
from ...core import clock
from ...core.phrases import counted
from ...core.reasons import result_for
from ...inputs import documents
from ...user_code.programs import words_of
from . import tools
from .terms import Abstain

_INSTALL = "Build Alive2 from its source, and put it on PATH or name it under command."
_FILE = "{file}"
_CORRECT = re.compile(r"Transformation seems to be correct!( \(syntactically equal\))?")
_RULE = "-" * 40
# The errors that come with a counterexample. Any other, such as a time-out, refutes nothing.
_REFUTING = (
    "ERROR: Value mismatch",
    "ERROR: Target is more poisonous than source",
    "ERROR: Source is more defined than target",
    "ERROR: Target's return value is more undefined",
    "ERROR: Mismatch in memory",
    "ERROR: Source and target don't have the same return domain",
)
_MODEL = "this inherits the validator's model of memory and undefined behaviour"
_SHOWN_LINES = 12
_BLOCK = r'"[^"]*"|[-\w.$]+'
_LABELS = re.compile(rf"\blabel\s+%({_BLOCK})|(?<![-\w.$])({_BLOCK}):")  # a branch's, or a block's


def check(fields: Mapping[str, Any], folders: Mapping[str, str]) -> list[Result]:
    folder = folders["candidate"]
    if ("file" in fields) == ("transformation" in fields):
        raise InputError("give either file or transformation")
    if "file" in fields and not os.path.isfile(os.path.join(folder, fields["file"])):
        raise BadField("there is no such file; a path is from the spec's folder", "file")
    text = fields.get("transformation") or documents.read_text(os.path.join(folder, fields["file"]))
    code = re.sub(r"(?m);.*|^\s*Name:.*", "", text)
    is_module, count = _counted(code)
    words = words_of(fields.get("command", "alive-tv" if is_module else "alive"), None)
    with tempfile.TemporaryDirectory(prefix="physverify-") as scratch:
        file = fields.get("file") or os.path.join(scratch, "given.ll" if is_module else "given.opt")
        if "file" not in fields:  # a pipe would be read as an empty file
            with open(file, "w", encoding="utf-8", errors="replace") as stream:
                stream.write(text)
        given = words if any(_FILE in word for word in words) else [*words, _FILE]
        given = [word.replace(_FILE, "./" * file.startswith("-") + file) for word in given]
        command = tools.isolated([tools.program(given[0], folders["tool"], _INSTALL), *given[1:]])
        done = tools.call(command, folder, 0.8 * clock.left())
    result = _judged(done, count, is_module)
    # What follows a `define` or an arrow is one function, or one side of a transformation.
    for body in re.split(r"(?m)^\s*define\b|=>", code) if result.ok else ():
        if not is_module or re.match(r"[^@]*@(src|tgt)", body):
            _require_no_loop(body)
    result.evidence = {"command": shlex.join(words), "validator_output": done.printed[-8000:]}
    return [result]


def _counted(code: str) -> tuple[bool, int]:
    """Whether it is an LLVM module, and how many transformations it holds."""
    if re.search(r"(?m)^\s*Pre:", code):
        advice = "State it with assume(...) in the source."
        raise Abstain("the validator reads a `Pre:` line, and then ignores it", advice)
    defined = set(re.findall(r"(?m)^\s*define\b[^@]*@([\w.$]+)\(", code))
    pairs = [name for name in defined if name.startswith("src") and f"tgt{name[3:]}" in defined]
    if not (count := len(pairs) if defined else code.count("=>")):
        # With no pair, alive-tv would compare a function with LLVM's own optimisation of it.
        raise Abstain("it holds no transformation: neither `=>`, nor functions @src and @tgt")
    return bool(defined), count


def _require_no_loop(body: str) -> None:
    """Abstain if the blocks form a cycle, as the validator passes all beyond a few turns of it."""
    labels = [(target.strip('"'), own.strip('"')) for target, own in _LABELS.findall(body)]
    targets = {target for target, _ in labels if target}
    if unnamed := targets - {own for _, own in labels}:
        message = f"no block is labelled {min(unnamed)}, so a loop cannot be ruled out"
        raise Abstain(message, "Write the label of every block that a branch leads to.")
    block, flow = "", TopologicalSorter[str]()
    for target, own in labels:
        if target:
            flow.add(target, block)
        elif own in targets:
            block = own
    try:
        flow.prepare()
    except CycleError as cycle:
        message = f"the validator follows the loop through %{cycle.args[1][0]} only to a bound"
        raise Abstain(message, "State the loop's body as a transformation of its own.") from None


def _judged(done: tools.Finished, count: int, is_module: bool) -> Result:
    """The exit code is 0 for nearly anything, and names are echoed: only whole lines count."""
    out, err = ([line.rstrip("\r") for line in text.split("\n")] for text in (done.out, done.err))
    complaints = out + err if is_module else err
    start = next((k for k, line in enumerate(complaints) if line.startswith(_REFUTING)), None)
    is_declared = not is_module or "Transformation doesn't verify!" in out
    if start is not None and is_declared and done.code in (0, int(is_module)):
        first, *rest = filter(None, complaints[start:])
        message = f"the validator has a counterexample: {first.removeprefix('ERROR: ')}; {_MODEL}"
        return result_for("refuted", "\n".join([message, *rest[:_SHOWN_LINES]]))
    trouble = [line for line in complaints if line.startswith(("ERROR:", "WARNING:"))]
    trouble += [
        line for line in out if re.match(r"\s+[1-9]\d* (incorrect|failed|Alive2 err)", line)
    ]
    trouble += [line for line in err if line.strip()]
    correct = sum(_CORRECT.fullmatch(line) is not None for line in out)
    if done.code == 0 and not trouble and correct == out.count(_RULE) == count:
        message = f"the validator proved {counted(count, 'transformation')}; {_MODEL}"
        return result_for("verified", message)
    if done.code is None or "ERROR: Timeout" in trouble:
        advice = "Raise timeout and the validator's -smt-to, or use narrower types."
        raise Abstain("the validator ran out of time", advice, "out-of-time")
    said = f"said `{trouble[0][:200]}`" if trouble else f"confirmed {correct} of {count}"
    message = f"the validator {said}" + f", and exited with code {done.code}" * bool(done.code)
    raise Abstain(message, reason="prover-unknown")
