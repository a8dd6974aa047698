"""The linter's rows: one small file, connected applications, the corpus, the editor, and ten times the size."""

import json
import shlex
import shutil
import sys
import uuid
from collections.abc import Callable
from functools import cache, cached_property, partial
from pathlib import Path

from tests.benchmarks.measuring import PROGRAMS, Job, require
from tests.benchmarks.rows import LimitRow, Row
from tests.benchmarks.workspace import OUR_PROGRAMS, Workspace

_FORGOTTEN_NODE = "send_receipt_step"
_EDITED_FILE = "tradingagents/graph/setup.py"
_APPLICATIONS = {
    "cuga": "cuga/backend/cuga_graph/entry_graph.py",
    "ursa-ai": "ursa/agents/planning_agent.py",
    "chemgraph": "chemgraph/graphs/single_agent.py",
    "aiagents4pharma": "aiagents4pharma/talk2biomodels/agents/t2b_agent.py",
}
"""The corpus's four largest packages, each with a file that builds one of its graphs."""
_EDITS = 1000


def workflow_source(nodes: int) -> str:
    """A chain with a router at every tenth node. No edge leads to the last node: that is the bug to find."""
    names = [*(f"add_item{number}_step" for number in range(nodes - 1)), _FORGOTTEN_NODE]
    parts = ["from typing import TypedDict\n\nfrom langgraph.graph import END, START, StateGraph"]
    parts.append("class order_workflow_state(TypedDict):\n    total: int")
    wiring = ["order_workflow = StateGraph(order_workflow_state)"]
    for name in names:
        parts.append(f'def {name}(state: order_workflow_state) -> dict:\n    return {{"total": state["total"] + 1}}')
        wiring.append(f'order_workflow.add_node("{name}", {name})')
    wiring.append(f'order_workflow.add_edge(START, "{names[0]}")')
    for number, name in enumerate(names):
        following = f'"{names[number + 1]}"' if number < nodes - 2 else "END"
        if number % 10 == 1:
            choice = f'return {following} if state["total"] < 100 else END'
            parts.append(f"def route_{number}(state: order_workflow_state) -> str:\n    {choice}")
            wiring.append(f'order_workflow.add_conditional_edges("{name}", route_{number}, [{following}, END])')
        else:
            wiring.append(f'order_workflow.add_edge("{name}", {following})')
    return "\n\n\n".join([*parts, "\n".join([*wiring, "graph = order_workflow.compile()\n"])])


def parallel_source(nodes: int) -> str:
    """Five branches that fork at the start and never meet. Two of their nodes write one key in the same step."""
    parts = ["from typing import TypedDict\n\nfrom langgraph.graph import START, StateGraph"]
    parts.append("class order_workflow_state(TypedDict):\n" + "\n".join(f"    part{n}: int" for n in range(nodes)))
    wiring = ["order_workflow = StateGraph(order_workflow_state)"]
    for number in range(nodes):
        name, key = f"add_item{number}_step", min(number, nodes - 2)
        parts.append(f'def {name}(state: order_workflow_state) -> dict:\n    return {{"part{key}": 1}}')
        before = f'"add_item{number - 5}_step"' if number >= 5 else "START"
        wiring.append(f'order_workflow.add_node("{name}", {name}).add_edge({before}, "{name}")')
    return "\n\n\n".join([*parts, "\n".join([*wiring, "graph = order_workflow.compile()\n"])])


class LintRows:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._corpus_findings: list[dict] | None = None

    def small_file(self) -> list[Row]:
        folder, peers = self._workflow(5), self._workspace.peers
        cold = _lint("agentme, small file", folder, _finds_the_bug, "graph.py", "--no-cache", runs=11)
        cached = _lint("agentme, small file, cached", folder, _finds_the_bug, "graph.py", runs=11)
        cohzen = Job("cohzen, small file", [peers / "cz", "scan", "graph.py", "--json"], folder, _names_the_node, 11)
        importing = [peers / "langgraph-lint", "graph:graph", "--min-severity", "low", "--exit-zero"]
        references = [
            Job("langgraph-lint, small file", importing, folder, _names_the_node, 5),
            Job("`import libcst` alone", [sys.executable, "-c", "import libcst"], folder, lambda _: None, 11),
        ]
        for job in (cold, cached, cohzen, *references):
            job.warm_up = True
        return [
            Row("Lint one small file, no cache", cold, cohzen, 1.0, references=references),
            Row("The same, cached", cached, cohzen, 0.35),
        ]

    def applications(self) -> list[Row]:
        folders = [self._application(name) for name in _APPLICATIONS]
        outputs: list[str] = []

        def finds_the_same(output: str) -> None:
            require(output.count('"findings"') == len(folders), "an application has no report")
            outputs.append(output)
            require(output == outputs[0], "the findings differ from those of the first run")

        def in_each(name: str, command: str, check: Callable[[str], None]) -> Job:
            script = f'for folder; do (cd "$folder"; {command}); [ $? -le 1 ] || exit 2; done'
            return Job(name, ["/bin/sh", "-c", script, "sh", *folders], folders[0], check, 3)

        lint = shlex.join([str(OUR_PROGRAMS / "agentme"), "lint", "--format", "json"])
        cold = in_each("agentme, four applications", f"{lint} --no-cache", finds_the_same)
        cached = in_each("agentme, four applications, cached", lint, finds_the_same)
        edited = [folder / path for folder, path in zip(folders, _APPLICATIONS.values(), strict=True)]
        cached.prepare, cached.warm_up = partial(_edit, edited), True
        scan = shlex.join([str(self._workspace.peers / "cz"), "scan", ".", "--json"])
        cohzen = in_each("cohzen, four applications", scan, lambda output: require('"graphs"' in output, "no graphs"))
        return [
            Row("Lint four connected applications, no cache", cold, cohzen, 0.6),
            Row("The same, cached, a graph's file edited in each", cached, cohzen, 0.2),
        ]

    def editor(self) -> list[Row | LimitRow]:
        folder, growth = self._application("ursa-ai"), {}

        def median_seconds(output: str) -> float:
            measured = json.loads(output)
            require(measured["marked"] >= 0.5, f"only {measured['marked']:.0%} of the edits got their diagnostic")
            growth["%"] = round(100 * measured["MB"]["1000"] / measured["MB"]["100"])
            return measured["median"]

        first = _lint("agentme, ursa-ai", folder, _findings_exist, "--no-cache", runs=3)
        command = [sys.executable, PROGRAMS / "typing_client.py", str(_EDITS)]
        typing = Job("agentme server, one edit", command, folder, median_seconds, 1)
        return [
            Row("From an edit in a node to its diagnostics, against a first lint", typing, first, 0.05),
            LimitRow("The server's memory after 1,000 edits, against 100", typing, growth, 120),
        ]

    def corpus(self) -> list[Row]:
        folder = self._one_corpus.folder
        edit = partial(_edit, [next(folder.glob(f"*/*/{_EDITED_FILE}"))])
        cached = _lint("agentme, 414k lines, cached", folder, self._finds_the_same, runs=3)
        cached.prepare, cached.warm_up = edit, True
        cohzen = Job(
            "cohzen, 414k lines", [self._workspace.peers / "cz", "scan", ".", "--json"], folder, _has_graphs, 3
        )
        return [
            Row("Lint 414k lines, no cache", self._one_corpus, cohzen, 0.5, megabytes=500),
            Row("The same, cached, one file edited", cached, cohzen, 0.1),
        ]

    def fixes(self) -> list[Row]:
        def check(output: str) -> None:
            require(output.count("\n+++ b/") >= 50, "the patch changes fewer than 50 files")

        command = [OUR_PROGRAMS / "agentme", "lint", "--fix", "--unsafe-fixes", "--diff", "--no-cache"]
        fixing = Job("agentme, 414k lines, all fixes", command, self._one_corpus.folder, check, 1, (1,))
        return [Row("Preview every fix in 414k lines, against a lint", fixing, self._one_corpus, 5, scaling=True)]

    def ten_corpora(self) -> list[Row]:
        def check(output: str) -> None:
            found, once = len(_findings(output)), len(self._corpus_findings or ())
            # Not exactly: the copies share their module names, which makes a few imports ambiguous.
            require(9.5 * once <= found <= 10.5 * once, f"{found} findings in ten copies, and {once} in one")

        small = self._one_corpus
        large = _lint("agentme, 4.1M lines", self._copies(10), check, "--no-cache", runs=1)
        return [Row("Lint 4.1M lines against 414k", large, small, 10, scaling=True)]

    def large_graph(self) -> list[Row]:
        large, small = (
            _lint(f"agentme, {nodes:,} nodes", self._workflow(nodes), _finds_the_bug, "--no-cache", runs=3)
            for nodes in (2000, 200)
        )
        return [Row("Lint 2,000 nodes against 200", large, small, 10, scaling=True)]

    def parallel_graph(self) -> list[Row]:
        def finds_the_clash(output: str) -> None:
            errors = [finding["rule"] for finding in _findings(output) if finding["severity"] == "error"]
            require(errors == ["parallel-write"], f"wrong findings: {errors[:3]}")

        jobs = []
        for nodes in (500, 50):
            (folder := self._workspace.project(f"parallel-{nodes}")).joinpath("graph.py").write_text(
                parallel_source(nodes)
            )
            jobs.append(_lint(f"agentme, {nodes} parallel nodes", folder, finds_the_clash, "--no-cache", runs=3))
        return [Row("Lint 500 nodes in parallel branches against 50", *jobs, 12, scaling=True)]

    @cache  # noqa: B019 - there is one `LintRows`
    def _application(self, name: str) -> Path:
        package = next(package for package in self._workspace.corpus if package.name.startswith(f"{name}-"))
        return shutil.copytree(package, self._workspace.project(name), dirs_exist_ok=True)

    @cached_property
    def _one_corpus(self) -> Job:
        return _lint("agentme, 414k lines", self._copies(1), self._finds_the_same, "--no-cache", runs=3)

    def _finds_the_same(self, output: str) -> None:
        findings = _findings(output)
        require(len(findings) >= 100, f"only {len(findings)} findings in the corpus")
        self._corpus_findings = self._corpus_findings or findings
        require(findings == self._corpus_findings, "the findings differ from those of the first run")

    def _copies(self, count: int) -> Path:
        folder = self._workspace.project(f"corpus-{count}")
        for copy in range(count):
            for package in self._workspace.corpus:
                shutil.copytree(package, folder / f"copy-{copy}" / package.name)
        return folder

    def _workflow(self, nodes: int) -> Path:
        folder = self._workspace.project(f"nodes-{nodes}")
        (folder / "graph.py").write_text(workflow_source(nodes))
        return folder


def _lint(name: str, folder: Path, check: Callable[[str], None], *arguments: str, runs: int) -> Job:
    return Job(name, [OUR_PROGRAMS / "agentme", "lint", "--format", "json", *arguments], folder, check, runs, (1,))


def _edit(paths: list[Path]) -> None:
    for path in paths:
        path.write_bytes(path.read_bytes() + f'\nEDIT = "{uuid.uuid4()}"\n'.encode())


def _findings_exist(output: str) -> None:
    require(_findings(output), "no findings")


def _findings(output: str) -> list[dict]:
    return json.loads(output)["findings"]


def _finds_the_bug(output: str) -> None:
    errors = [finding for finding in _findings(output) if finding["severity"] == "error"]
    require([error["rule"] for error in errors] == ["unreachable-node"], f"wrong findings: {errors[:3]}")
    _names_the_node(errors[0]["message"])


def _names_the_node(output: str) -> None:
    require(_FORGOTTEN_NODE in output, f"the output doesn't name {_FORGOTTEN_NODE}")


def _has_graphs(output: str) -> None:
    require(len(json.loads(output)["graphs"]) >= 10, "it found hardly a graph in the corpus")
