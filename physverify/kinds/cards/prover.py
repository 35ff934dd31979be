"""Run proofs in a process of their own, which can be stopped when one takes too long."""

import json
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from typing import Any

from ...core import clock
from ...core.interpreters import OURS, command_for

_START_SECONDS = 60.0  # for importing sympy, which no proof is charged for
_SPARE_SECONDS = 1.0  # of the running check's time, kept for reporting


def prove_all(claims: Sequence[dict[str, Any]], time_limit: float) -> list[tuple[str, str]]:
    """Try to prove each claim, and give a reason and a message for it."""
    outcomes: list[tuple[str, str]] = []
    while len(outcomes) < len(claims):
        outcomes += _until_one_is_stuck(claims[len(outcomes) :], time_limit)
    return outcomes


def _until_one_is_stuck(
    claims: Sequence[dict[str, Any]], time_limit: float
) -> Iterator[tuple[str, str]]:
    def allowed(seconds: float) -> float:
        left = clock.deadline(seconds + _SPARE_SECONDS) - time.monotonic() - _SPARE_SECONDS
        return max(0.0, min(seconds, left))

    lines: queue.Queue[bytes] = queue.Queue()
    # sympy's choices follow the order of sets, so only a fixed hash seed makes it repeatable.
    with subprocess.Popen(
        command_for(None, __name__, [time_limit]),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "PYTHONHASHSEED": "0"},
    ) as process:

        def converse() -> None:
            assert process.stdin is not None and process.stdout is not None
            try:
                with process.stdin:
                    process.stdin.write(json.dumps(claims, default=dict).encode())
                for line in process.stdout:
                    lines.put(line)
            except OSError:
                pass
            lines.put(b"")

        (thread := threading.Thread(target=converse, daemon=True)).start()
        try:
            started = lines.get(timeout=allowed(_START_SECONDS))
            for _ in claims:
                if not (line := started and lines.get(timeout=allowed(time_limit))):
                    yield "unproved", f"sympy did not start, or stopped, under {OURS['python']}"
                    return
                reason, message = json.loads(line)
                yield reason, message
        except queue.Empty:
            yield "unproved", f"ran out of time ({time_limit:g} s a proof); simplify the claim"
        finally:
            process.kill()
            thread.join()


def start(time_limit: float) -> None:
    """Prove the claims that come on standard input. This runs in the prover's own process."""
    import faulthandler

    claims = json.load(sys.stdin.buffer)
    from ...formulas.symbolic import prove

    print("ready", flush=True)
    for claim in claims:
        faulthandler.dump_traceback_later(time_limit + 5, exit=True)  # should our caller be killed
        print(json.dumps(prove(claim)), flush=True)
