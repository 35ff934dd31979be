"""Time a command for a benchmark."""

import os
import subprocess
import time

TRIES = 3


def measured(command, folder):
    """The least seconds of some tries, and the most memory of any one process, in bytes."""
    spans = []
    for _ in range(TRIES):
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        spans.append(time.perf_counter() - began)
        assert status == 0, command
    return min(spans), 1024 * usage.ru_maxrss
