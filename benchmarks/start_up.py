"""Time the MCP server's first answer against `python -c "import click"`, in alternating runs.

    ours/bin/python benchmarks/start_up.py

Run it with the interpreter of an environment that has physverify installed, not editable.
"""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

RUNS = 41
META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}
FIRST_REQUESTS = {
    "initialize": {"protocolVersion": "2025-11-25"},
    "server/discover": {"_meta": META},
    "tools/list": {"_meta": META},
}


def importing_click() -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import click"], check=True)
    return time.perf_counter() - began


def answering(method: str) -> float:
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": FIRST_REQUESTS[method]}
    command = [Path(sys.executable).with_name("physverify"), "mcp"]
    began = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(json.dumps(request).encode() + b"\n")
        server.stdin.flush()
        if "result" not in json.loads(server.stdout.readline()):
            raise SystemExit(f"{method} was refused")
        return time.perf_counter() - began


def main() -> None:
    for method in FIRST_REQUESTS:
        ratios = [answering(method) / importing_click() for _ in range(RUNS)]
        low, median, high = statistics.quantiles(ratios, n=4)
        print(f"{method:16} ratio {median:.2f} (quartiles {low:.2f} to {high:.2f})")


if __name__ == "__main__":
    main()
