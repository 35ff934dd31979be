"""The command, forked from an interpreter that has done its imports: they are most of a run.

Tests of start-up, signals and installation start the real program instead.
"""

import atexit
import json
import os
import signal
import subprocess
import sys
import tempfile
from functools import cache
from importlib import import_module

LOADED = (
    *(
        "yaml",
        "physverify.frontends.cli.run",
        "physverify.runner.runner",
        "physverify.runner.worker",
    ),
    *("physverify.runner.entries", "physverify.studies", "physverify.kinds.ode.check"),
    *(
        "physverify.kinds.ode.keys",
        "physverify.kinds.data.keys",
        "physverify.reports.json_report",
    ),
    *(
        "physverify.tools.review.against",
        "physverify.tools.review.culprit",
        "physverify.runner.cache",
    ),
    *(
        "physverify.kinds.ode.search",
        "physverify.kinds.cards.keys",
        "physverify.kinds.pde.keys",
    ),
)


@cache
def server():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    env = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    process = subprocess.Popen([sys.executable, "-P", __file__], env=env, **pipes)
    atexit.register(process.communicate)
    return process


def run(arguments, folder, env, typed):
    with tempfile.TemporaryDirectory() as scratch:
        files = [os.path.join(scratch, name) for name in ("in", "out", "err")]
        with open(files[0], "w", encoding="utf-8") as stream:
            stream.write(typed)
        print(json.dumps([arguments, str(folder), env, files]), file=server().stdin, flush=True)
        code, printed = int(server().stdout.readline()), []
        for file in files[1:]:
            with open(file, encoding="utf-8") as stream:
                printed.append(stream.read())
    return subprocess.CompletedProcess(arguments, code, *printed)


def serve():
    """Returns in each child, as the command would have started."""
    for module in LOADED:
        import_module(module)
    while line := sys.stdin.buffer.readline():
        arguments, folder, env, files = json.loads(line)
        if pid := os.fork():
            os.write(1, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
            continue
        for fd, file in enumerate(files):
            os.dup2(os.open(file, os.O_WRONLY | os.O_CREAT if fd else os.O_RDONLY), fd)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(env)
        sys.argv[1:] = arguments
        signal.alarm(300)
        return
    sys.exit()


if __name__ == "__main__":
    serve()
    import_module("physverify.__main__").main()
