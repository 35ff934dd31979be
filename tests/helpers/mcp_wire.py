"""Talk to the MCP server, one JSON message a line."""

import contextlib
import json
import subprocess
import sys

import jsonschema

from helpers.projects import (
    PHYSVERIFY,
    environment,
)
from physverify.frontends.mcp.tools import TOOLS

NEWEST = "2026-07-28"

VERSION, CAPABILITIES = (
    f"io.modelcontextprotocol/{key}" for key in ("protocolVersion", "clientCapabilities")
)

META = {VERSION: NEWEST, CAPABILITIES: {}}


def refuse(word):
    raise AssertionError(f"{word} is not JSON")


class Wire:
    """The server, by raw lines."""

    def __init__(self, project, *python_flags, **env):
        self.process = subprocess.Popen(
            [sys.executable, *python_flags, *PHYSVERIFY[1:], "mcp"],
            cwd=project.folder,
            env=environment(**env),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if python_flags else None,
        )
        self.meta, self.count, self.heard = META, 0, []

    def write(self, message):
        line = message if isinstance(message, bytes) else json.dumps(message).encode()
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def read(self):
        """The next reply. Notifications go to `heard`."""
        while "method" in (
            got := json.loads(self.process.stdout.readline(), parse_constant=refuse)
        ):
            self.heard.append(got)
        return got

    def request(self, method, meta=None, **params):
        self.count += 1
        params["_meta"] = {**self.meta, **(meta or {})}
        return {"jsonrpc": "2.0", "id": self.count, "method": method, "params": params}

    def ask(self, method, **params):
        self.write(self.request(method, **params))
        reply = self.read()
        assert reply["id"] == self.count
        return reply

    def start(self, tool, meta=None, **arguments):
        self.write(self.request("tools/call", meta, name=tool, arguments=arguments))
        return self.count

    def call(self, tool, **arguments):
        """The answer, or the words of an error."""
        result = self.ask("tools/call", name=tool, arguments=arguments)["result"]
        words = result["content"][0]["text"]
        if result["isError"]:
            assert "physverify itself failed" not in words
            return words
        assert json.loads(words) == result["structuredContent"]
        jsonschema.Draft202012Validator(TOOLS[tool].output).validate(result["structuredContent"])
        return result["structuredContent"]

    def shake_hands(self, version):
        self.meta, about = {}, {"name": "test", "version": "1"}
        reply = self.ask("initialize", protocolVersion=version, capabilities={}, clientInfo=about)
        self.write({"jsonrpc": "2.0", "method": "notifications/initialized"})
        return reply

    def cancel(self, request_id):
        params = {"requestId": request_id}
        self.write({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params})


@contextlib.contextmanager
def serving(project, *python_flags, **env):
    wire = Wire(project, *python_flags, **env)
    with wire.process:
        try:
            yield wire
        finally:
            wire.process.terminate()
