"""typing_client.py EDITS: edit the nodes of the working folder in turn, and time `agentme server`'s diagnostics.

Each edit gives a node a first statement that reads a key which no state has, or changes that key. They come in bursts
in one node, as in typing. Only a burst's first edit is timed, since that one finds nothing warm.
"""

import json
import random
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median, quantiles

import psutil

from agentme_tools.source.project import Project
from agentme_tools.workflow.recovery.project import recover

BURST = 20
SECONDS_PER_KEY = 0.05

bodies = (node.behaviour for workflow in recover(Project(Path())).workflows for node in workflow.nodes)
functions = list(dict.fromkeys(body.definition.place for body in bodies if body.followed and body.name != "<lambda>"))
server = subprocess.Popen(
    [sys.executable, "-m", "agentme_tools", "server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
)


def send(method, params, **more):
    message = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(message), message))
    server.stdin.flush()


def receive():
    headers = b"".join(iter(server.stdout.readline, b"\r\n"))
    return json.loads(server.stdout.read(int(re.search(rb"Length: (\d+)", headers)[1])))


def edit(function, version):
    header = re.compile(r"\(\s*(?:self\s*,\s*)?(\w+).*?:\n+([ \t]+)", re.DOTALL).match(function.file.text, function.end)
    text = f'{function.file.text[: header.end()]}{header[1]}["typed{version}"]\n{function.file.text[header.start(2) :]}'
    document = {"uri": function.path.as_uri(), "version": version}
    send("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})


def diagnostics(path, version):
    while True:
        params = receive().get("params", {})
        if (params.get("uri"), params.get("version")) == (path.as_uri(), version):
            return params["diagnostics"]


def settle(path):
    """Wait until the whole project is checked and the server is idle, as in a pause between two bursts."""
    where = {"textDocument": {"uri": path.as_uri()}, "position": {"line": 0, "character": 0}}
    for _ in range(2):
        send("textDocument/hover", where, id=2)
        while receive().get("id") != 2:
            pass
        time.sleep(0.01)


send("initialize", {"capabilities": {}, "rootUri": Path.cwd().as_uri()}, id=1)
receive()
for file in dict.fromkeys(function.file for function in functions):
    document = {"uri": file.path.as_uri(), "languageId": "python", "version": 0, "text": file.text}
    send("textDocument/didOpen", {"textDocument": document})
    diagnostics(file.path, 0)

chance, seconds, marked, megabytes = random.Random(0), [], 0, {}
for first in range(1, int(sys.argv[1]) + 1, BURST):
    function, last = chance.choice(functions), first + BURST - 1
    started = time.perf_counter()
    edit(function, first)
    found = diagnostics(function.path, first)
    seconds.append(time.perf_counter() - started)
    marked += any(f"typed{first}" in diagnostic["message"] for diagnostic in found)
    for version in range(first + 1, last + 1):
        edit(function, version)
        time.sleep(SECONDS_PER_KEY)
    diagnostics(function.path, last)
    settle(function.path)
    megabytes[last] = psutil.Process(server.pid).memory_info().rss / 1e6
server.stdin.close()
server.wait()
slow = quantiles(seconds, n=10)[-1]
print(json.dumps({"median": median(seconds), "slow": slow, "marked": marked / len(seconds), "MB": megabytes}))
