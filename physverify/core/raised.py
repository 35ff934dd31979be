"""The result of a check that raised."""

import os
import sys

from ..checks import InputError, Result, SkipCheck, Stopped
from .locations import is_users_file, raised_at
from .reasons import result_for

MAX_MESSAGE = 20_000  # characters
_SHOWN_FRAMES = 8


def from_exception(problem: BaseException) -> Result:
    location = raised_at(problem)
    if isinstance(problem, Stopped):
        return problem.result
    if isinstance(problem, SkipCheck):
        return result_for("skipped", str(problem), location=location)
    if isinstance(problem, InputError):
        return result_for("invalid-check", str(problem), location=problem.location or location)
    import traceback

    if isinstance(problem, SystemExit):
        reason, message = "exited", f"called sys.exit({problem.code!r}) before giving a result"
    else:
        lines = traceback.format_exception_only(problem)
        reason, message = "exception", "".join(line for line in lines if line[0] != " ").strip()
    message = message[:MAX_MESSAGE]
    if isinstance(problem, ImportError) and "relative import" in message:
        message += "\nA spec is no part of a package; import its neighbours by their plain names."
    elif isinstance(problem, ImportError):
        message += (
            f"\nThe interpreter was {sys.executable}. If a package is missing there, install it, "
            "or choose another with --python PATH (python under [tool.physverify])."
        )
    frames = [f for f in traceback.extract_tb(problem.__traceback__) if is_users_file(f.filename)]
    calls = [f"{os.path.basename(f.filename)}:{f.lineno} in {f.name}: {f.line}" for f in frames]
    evidence = {"calls": calls[-_SHOWN_FRAMES:]}
    return result_for(reason, message, location=location, evidence=evidence)
