"""Run Claude Code against a model on loopback that follows a script, and print what it was sent.

unshare -n python scripted_model.py CLAUDE SCRIPT_AS_JSON
"""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def events(turn, step):
    """For a call of a tool, or else for the end of the turn."""
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"m{turn}", "type": "message", "role": "assistant", "model": "scripted"}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if step:
        block = {"type": "tool_use", "id": f"toolu_{turn}", "name": step[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    yield "message_start", {"message": {**message, "content": [], "usage": usage}}
    yield "content_block_start", {"index": 0, "content_block": block}
    yield "content_block_delta", {"index": 0, "delta": delta}
    yield "content_block_stop", {"index": 0}
    reason = "tool_use" if step else "end_turn"
    yield "message_delta", {"delta": {"stop_reason": reason}, "usage": usage}
    yield "message_stop", {}


def main(claude, script):
    requests = []

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            step = None
            if body.get("tools"):  # as against an errand, such as finding a title
                requests.append(body)
                step = script.pop(0) if script else None
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for name, data in events(len(requests), step):
                self.wfile.write(
                    f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n".encode()
                )

    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    subprocess.run(
        [
            *("env", f"ANTHROPIC_BASE_URL=http://127.0.0.1:{server.server_port}"),
            *("ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"),
            *(claude, "-p", "go", "--permission-mode", "acceptEdits", "--mcp-config", ".mcp.json"),
            *("--allowedTools", "mcp__physverify__run_checks"),
        ],
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
        timeout=120,
        check=True,
    )
    print(json.dumps(requests))


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
