"""Workflows built by hand, and Mermaid's own parser as an oracle."""

import json
import subprocess
from pathlib import Path
from types import SimpleNamespace

from agentme_tools.files.text import Place, SourceFile
from agentme_tools.workflow.diagrams.mermaid_reader import read_flowcharts
from agentme_tools.workflow.model.guards import ALWAYS
from agentme_tools.workflow.model.workflow import END, START, Edge, Mention, Node, Workflow
from tests.support.npm import npm_folder

PLACE = Place(SourceFile(Path("graph.py"), "x"), 0, 1)

PARSE = """
import { parseHTML } from "linkedom";
import { readFileSync } from "node:fs";
const { window } = parseHTML("<html><body></body></html>");
globalThis.window = window;
globalThis.document = window.document;
const { default: mermaid } = await import("mermaid");
const results = [];
for (const text of JSON.parse(readFileSync(0, "utf8"))) {
  try {
    await mermaid.parse(text);
    const { db } = await mermaid.mermaidAPI.getDiagramFromText(text);
    const edges = db.getEdges().filter((edge) => edge.stroke !== "invisible");
    results.push({ nodes: [...db.getVertices().keys()], edges: edges.map((edge) => [edge.start, edge.end]) });
  } catch (error) {
    results.push({ error: String(error.message) });
  }
}
console.log(JSON.stringify(results));
"""


def workflow_of(*edges, name="review_workflow"):
    """Each edge is `(source, target)`, or `(source, target, label)` for a conditional one."""
    workflow = Workflow(PLACE)
    workflow.name = name
    for source, target, *label in edges:
        kind = "conditional" if label else "static"
        workflow.edges.append(Edge(source, target, kind, label[0] if label else None, PLACE, ALWAYS))
    for node in dict.fromkeys(end for edge in edges for end in edge[:2] if end not in (START, END)):
        workflow.nodes.append(Node(Mention(node, PLACE), PLACE, ALWAYS, SimpleNamespace(definition=None), {}))
    return workflow


def readme_of(diagram):
    return SourceFile(Path("README.md"), f"```mermaid\n{diagram}\n```\n")


def chart_of(diagram):
    (chart,) = read_flowcharts(readme_of(diagram))
    return chart


def parsed_by_mermaid(diagrams):
    folder = npm_folder("mermaid@11.12.0", "linkedom@0.18.12")
    command = ["node", "--input-type=module", "--eval", PARSE]
    done = subprocess.run(command, cwd=folder, input=json.dumps(diagrams), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout)
