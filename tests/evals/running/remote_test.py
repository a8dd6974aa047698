"""A `RemoteGraph` as the target, against `langgraph dev` on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import psutil
import pytest
from langgraph.pregel.remote import RemoteGraph
from langgraph_sdk import get_sync_client

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.model.transcript import walk
from tests.support import shop_agents
from tests.support.eval_project import wait_until
from tests.support.shop_agents import APPROVE, REFUND_ROW, calling

# The server needs an older protobuf than MLflow gets, so it has an environment of its own, which uv caches.
SERVER = [
    "--compile-bytecode",
    "--from",
    "langgraph-cli[inmem]==0.4.40",
    "--with",
    f"langchain=={version('langchain')}",
]
OFFLINE = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "true", "LANGSMITH_TRACING": "false"}

ROWS = [
    {
        **REFUND_ROW,
        "given": {"context": {"user": "u1"}, "config": {"configurable": {"locale": "en"}}},
        "turns": [{"input": "Where is A-1?", "expected": "lost"}, *REFUND_ROW["turns"][1:]],
    },
    {
        "input": calling(("ask_clerk", {"question": "Where A-1"})),
        "expected": "lost",
        "expected_tools": ["ask_clerk", "find_order"],
    },
    {"input": "Refund A-1", "expected": "refunded", "expected_tools": []},
    {"turns": [{"input": "Hello"}, {"resume": APPROVE}]},
    {"input": "Crash", "expected": "never"},
    {"input": "Outage", "expected": "never"},
]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    shutil.copy(shop_agents.__file__, folder)
    graphs = {name: f"./shop_agents.py:{name}" for name in ("agent", "graph")}
    (folder / "langgraph.json").write_text(json.dumps({"dependencies": ["."], "graphs": graphs}))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = ["--no-browser", "--no-reload", "--host", "127.0.0.1", "--port", str(port), "--n-jobs-per-worker", "8"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("LANG")} | OFFLINE
    with (folder / "log").open("w") as log:
        command = [Path(sys.executable).with_name("uv"), "tool", "run", *SERVER, "langgraph", "dev", *flags]
        server = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=subprocess.STDOUT)

    def is_up():
        assert server.poll() is None, (folder / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_until(is_up, 600)
        yield f"http://127.0.0.1:{port}"
    finally:
        for process in (*server.children(recursive=True), server):
            process.kill()
        server.wait()


def remote(url, name="agent"):
    return RemoteGraph(name, sync_client=get_sync_client(url=url, api_key=None))


def what_was_seen(case):
    seen = case.observation
    steps = [
        (depth, step.turn, step.kind, step.name, step.arguments, step.content, step.status, step.input_tokens)
        for depth, step in walk(seen.transcript)
    ]
    return case.outcome, seen.output, seen.stop, seen.nodes, seen.tools, seen.tokens, seen.models, steps


@pytest.mark.parametrize("name", ["agent", "graph"])
def test_a_remote_graph_is_observed_as_the_same_graph_is_in_this_process(project, url, name):
    project.write_rows(ROWS)
    project.write_scorers("contains", "tool-calls", "completion")
    target = remote(url) if name == "agent" else RemoteGraph(name, url=url, api_key=None)
    here, there = (project.run(graph, retries=0).cases for graph in (getattr(shop_agents, name), target))
    assert [case.outcome for case in there] == ["passed", "passed", "failed", "failed", "failed", "inconclusive"]
    assert there[0].actual == "refunded A-1 to u1 (free, en)"
    assert "ValueError: the model crashed (on the server)" in there[4].reason
    for local, served in zip(here, there, strict=True):
        assert what_was_seen(served) == what_was_seen(local)


def test_what_cannot_work_is_refused_before_the_first_call(project, url):
    project.write_rows([REFUND_ROW])
    with pytest.raises(AgentmeError, match=r"rows.jsonl:1: `given.tools` can't be used .* its tools run on the server"):
        project.run(remote(url))
    with pytest.raises(AgentmeError, match="Did you mean `messages`"):
        project.run(remote(url), output_key="mesages[-1]")
    with pytest.raises(AgentmeError, match="has no graph `agnt`"):
        project.run(remote(url, "agnt"))
