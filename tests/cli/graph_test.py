import json
import re
from pathlib import Path

import pytest

from tests.support.commands import HEADER, agentme, graph_with
from tests.support.files import write_tree

README = Path("README.md")
TWO = graph_with("load_step", "draft_llm")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)


def diagram_findings():
    report = json.loads(agentme("lint", "--select", "workflow-diagram", "--format", "json").stdout)
    return [(finding["severity"], finding["path"]) for finding in report["findings"]]


def write(files):
    """After `--write`, the check and the rule pass, and a second run changes nothing."""
    write_tree(Path(), files)
    result = agentme("graph", "--write")
    assert result.exit_code == 0, result.output
    assert agentme("graph", "--check").exit_code == 0
    assert diagram_findings() == []
    assert agentme("graph", "--write").stdout == "Every diagram is up to date.\n"


def test_json_has_nodes_edges_and_what_is_unresolved():
    code = f"""{HEADER}import os
review_workflow = StateGraph(MessagesState)
review_workflow.add_node("draft_llm", lambda state: {{}})
review_workflow.add_node(os.environ["NODE"], lambda state: {{}})
review_workflow.add_conditional_edges("draft_llm", lambda state: "done", {{"done": END}})
"""
    write_tree(Path(), {"graph.py": code})
    report = json.loads(agentme("graph", "--format", "json").stdout)
    (workflow,) = report["workflows"]
    assert report["version"] == 1
    assert [workflow[key] for key in ("name", "path", "line", "complete")] == ["review_workflow", "graph.py", 4, False]
    assert workflow["nodes"] == [{"name": "draft_llm", "role": "llm", "path": "graph.py", "line": 5, "column": 26}]
    assert workflow["edges"] == [{"source": "draft_llm", "target": "__end__", "kind": "conditional", "label": "done"}]
    assert [gap["line"] for gap in workflow["unresolved"]] == [6]
    drawn = agentme("graph")
    assert drawn.stdout.startswith("graph TD\n")
    assert drawn.stderr.startswith("graph.py:6: left out of `review_workflow`")


def test_json_lists_agents_and_the_summary_counts_them():
    code = """from deepagents import create_deep_agent
from langchain.agents import AgentState
from langchain.agents.middleware import before_model
from langchain.tools import tool
from langchain_mcp_adapters.tools import load_mcp_tools

class OrderState(AgentState):
    order: int

@before_model(state_schema=OrderState)
def audit(state, runtime): ...

@tool
def track(number: int):
    "Track an order."

helper = {"name": "helper", "description": "Helps.", "tools": load_mcp_tools()}
order_agent = create_deep_agent("openai:gpt-5", [track], middleware=[audit], subagents=[helper])
"""
    write_tree(Path(), {"agent.py": code})
    (agent,) = json.loads(agentme("graph", "--format", "json").stdout)["agents"]
    assert [agent[key] for key in ("name", "made_by", "line", "state")] == [
        "order_agent",
        "create_deep_agent",
        18,
        ["order"],
    ]
    assert agent["tools"] == [{"name": "track", "path": "agent.py", "line": 14, "column": 5}]
    assert [(part["name"], part["hooks"]) for part in agent["middleware"]] == [("audit", ["before_model"])]
    assert [(inner["name"], inner["complete"]) for inner in agent["subagents"]] == [("helper", False)]
    assert "(0 workflows, 2 agents, 1 tool, 1 file)" in agentme("lint", "--select", "bugs").output


def test_nothing_to_draw():
    assert json.loads(agentme("graph", "--format", "json").stdout) == {"version": 1, "workflows": [], "agents": []}
    assert "No workflow found" in agentme("graph").stderr
    assert agentme("graph", "missing").exit_code == 2


@pytest.mark.parametrize(
    "start",
    [b"# Title\n\nText", b"\xef\xbb\xbf# T\xc3\xa9\r\n\r\nText\r\n", b"# T\xe9\n", "# Té\r\n".encode("utf-16")],
    ids=["no last newline", "bom and crlf", "latin-1", "utf-16"],
)
def test_write_keeps_the_rest_of_the_readme(start):
    encoding = "utf-16-le" if start.startswith(b"\xff") else "ascii"
    write({"graph.py": TWO, "README.md": start})
    ending = "\nAfter.  \n".encode(encoding)
    README.write_bytes(README.read_bytes() + ending)
    write_tree(Path(), {"graph.py": graph_with("end", 'say "hi"')})
    before = README.read_bytes()
    assert agentme("graph", "--check").exit_code == 1
    assert diagram_findings() == [("error", "README.md")]
    assert README.read_bytes() == before
    write({})
    after = README.read_bytes()
    assert after.startswith(start) and after.endswith(ending)
    assert after.count("```mermaid".encode(encoding)) == 1 and "load_step".encode(encoding) not in after
    assert after.count(b"\r") == (after.count(b"\n") - 2 if b"\r" in start else 0)


def test_a_readme_with_cr_line_ends_is_read_and_keeps_them():
    write({"graph.py": TWO})
    README.write_bytes(README.read_bytes().replace(b"\n", b"\r"))
    assert agentme("graph", "--check").exit_code == 0
    write({"graph.py": graph_with("load_step", "send_tool"), "other.py": graph_with("count_step")})
    assert README.read_bytes().count(b"```mermaid\r") == 2 and b"\n" not in README.read_bytes()


def test_a_right_hand_drawn_diagram_is_left_alone_and_a_wrong_one_redrawn():
    block = ["```mermaid", "---", "title: Mine", "---", "flowchart LR", "A[Load] --> B[Draft]", "```"]
    drawn = "1. Flow\n\n" + "".join(f"   {line}\n" for line in block) + "End\n"
    write({"graph.py": TWO, "README.md": drawn})
    assert README.read_text() == drawn
    write_tree(Path(), {"graph.py": graph_with("load_step", "draft_llm", "send_tool")})
    assert (
        agentme("graph", "--check").stdout
        == "README.md:7: the diagram of `review_workflow` lacks the node `send_tool`\n"
    )
    write({})
    assert README.read_text().startswith(drawn.partition("flowchart")[0] + "graph LR\n       %% review_workflow")
    assert README.read_text().endswith("\n   ```\nEnd\n")


@pytest.mark.parametrize(
    ("body", "severity"),
    [("Browser --> API --> DB", "warning"), ("Browser --> API --> load_step --> DB", "error")],
)
def test_a_diagram_of_something_else_is_kept(body, severity):
    other = f"```mermaid\ngraph TD\n{body}\n```\n"
    write_tree(Path(), {"graph.py": TWO, "README.md": other})
    assert [each[0] for each in diagram_findings()] == [severity]
    write({})
    assert README.read_text().startswith(other)


def test_workflows_that_share_a_readme_and_node_names_keep_their_own_diagrams():
    write({"a.py": TWO, "b.py": graph_with("load_step", "send_tool"), "c.py": graph_with("load_step", variable="c")})
    before = README.read_text()
    assert before.count("```mermaid") == 3
    write_tree(Path(), {"a.py": graph_with("load_step", "review_llm")})
    assert agentme("graph", "b.py", "c.py", "--check").exit_code == 0
    write({})
    assert README.read_text() == before.replace("draft_llm", "review_llm")


def test_boxes_may_be_named_after_functions_and_optional_nodes_left_out():
    code = f"""{HEADER}import os
def fetch_rows(state): ...
def pick_next(state): return END if state["messages"] else "load_step"
builder = StateGraph(MessagesState)
builder.add_node("load_step", fetch_rows)
builder.add_edge(START, "load_step")
builder.add_conditional_edges("load_step", pick_next)
if os.environ.get("AUDIT"):
    builder.add_node("audit_step", print)
    builder.add_edge("load_step", "audit_step")
"""
    drawn = "```mermaid\ngraph TD\nSTART --> A[fetch_rows] --> B[pick_next] --> A & END\n```"
    write_tree(Path(), {"graph.py": code, "README.md": drawn})
    assert diagram_findings() == []


def test_fix_redraws_our_diagram_and_no_other():
    write({"a/graph.py": TWO})
    hand_drawn = "```mermaid\ngraph TD\nload_step --> gone_step\n```\n"
    write_tree(Path(), {"a/graph.py": graph_with("load_step"), "b/graph.py": TWO, "b/README.md": hand_drawn})
    agentme("lint", "--select", "workflow-diagram", "--fix")
    assert diagram_findings() == [("error", "b/README.md")]
    assert Path("b/README.md").read_text() == hand_drawn


def test_where_a_missing_diagram_goes():
    files = {"README.md": "# Root\n", "app/order_workflow/graph.py": TWO, "tools/flow.py": TWO, "tests/a_test.py": TWO}
    write_tree(Path(), files)
    assert diagram_findings() == [("warning", "app/order_workflow/graph.py"), ("warning", "tools/flow.py")]
    write({})
    counts = {str(path): path.read_text().count("```mermaid") for path in Path().rglob("README.md")}
    assert counts == {"README.md": 1, "app/order_workflow/README.md": 1}


def test_a_changed_label_makes_our_diagram_stale():
    route = 'review_workflow.add_conditional_edges("draft_llm", lambda state: state["x"], {{"{}": "load_step"}})\n'
    write({"graph.py": TWO + route.format("again")})
    write_tree(Path(), {"graph.py": TWO + route.format("retry")})
    assert (agentme("graph", "--check").exit_code, diagram_findings()) == (1, [])
    write({})
    assert '-.->|"retry"| load_step' in README.read_text()


@pytest.mark.parametrize(
    ("files", "status", "expected"),
    [
        ({"README.md": "```sh\nmake\n"}, 2, "ends inside a code block"),
        ({"README.md": "#\n", "other.py": TWO + "def ("}, 1, "other.py:9: this file can't be used"),
    ],
)
def test_write_refuses_rather_than_guess(files, status, expected):
    write_tree(Path(), {"graph.py": TWO, **files})
    result = agentme("graph", "--write")
    assert (result.exit_code, README.read_text()) == (status, files["README.md"])
    assert expected in result.stderr


ROUTED = f"""{HEADER}
def route(state):
    if state["check"].verdict == "ERROR":
        return "draft_llm"
    return "wait_step" if len(state["messages"]) > 3 else END

builder = StateGraph(MessagesState).add_node("draft_llm", lambda state: {{}}).add_node("wait_step", lambda state: {{}})
builder.add_edge(START, "draft_llm").add_conditional_edges("draft_llm", route)
"""


def test_conditional_edges_get_their_condition_or_the_router_s_answer():
    write({"graph.py": ROUTED})
    assert re.findall(r'-\.->\|"(.*)"', README.read_text()) == ["verdict is ERROR", "wait_step", "done"]


def test_a_drawing_without_conditions_is_current_until_the_project_names_its_standard():
    write({"graph.py": ROUTED})
    README.write_text(re.sub(r'\|".*"\|', "", README.read_text()))
    assert agentme("graph", "--check").exit_code == 0
    write_tree(Path(), {"pyproject.toml": '[tool.agentme]\nstandard = "0.19"'})
    assert agentme("graph", "--check").exit_code == 1
    write({})
    assert "verdict is ERROR" in README.read_text()
