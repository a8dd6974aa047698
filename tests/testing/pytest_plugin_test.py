import sys

import pytest
from langgraph.graph import StateGraph

HEAD = """
import enum, operator
from typing import Annotated, Literal, TypedDict
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send

class State(TypedDict, total=False):
    way: str
    seen: Annotated[list, operator.add]

def work(state):
    if state.get("way") == "crash":
        raise ValueError
    return {}
"""

FORK = """
def build_fork_workflow():
    fork_workflow = StateGraph(State)
    for name in ("a", "b", "c"):
        fork_workflow.add_node(name, work)
    fork_workflow.add_edge(START, "a")
    fork_workflow.add_conditional_edges("a", lambda state: state["way"], {"left": "b", "right": "c", "stop": END})
    fork_workflow.add_edge("b", END)
    fork_workflow.add_edge("c", END)
    return fork_workflow.compile()

graph = build_fork_workflow()
"""


@pytest.fixture
def project(pytester, monkeypatch):
    """Writes `flow.py` and one test for each statement."""

    def unload_only_the_project(snapshot):
        """pytester would unload every library that a run imported, and later tests would get their classes twice."""
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(pytester.path)):
                del sys.modules[name]

    monkeypatch.setattr("_pytest.pytester.SysModulesSnapshot.restore", unload_only_the_project)

    def write(workflow, *statements):
        pytester.makeini("[pytest]\npythonpath = .")
        pytester.makepyfile(flow=HEAD + workflow)
        tests = (f"def test_{number}():\n    {statement}" for number, statement in enumerate(statements))
        pytester.makepyfile(test_flow="\n".join(["import asyncio, pytest", "from flow import *", *tests]))
        return pytester

    return write


def run(pytester, *options):
    return pytester.runpytest(*options)


def missed(result):
    return [line.removeprefix("  never taken: ") for line in result.outlines if line.startswith("  never taken: ")]


def test_the_edges_never_taken_are_listed(project):
    compile_graph = StateGraph.compile
    result = run(project(FORK, "graph.invoke({'way': 'left'})"), "--edge-cov")
    result.stdout.fnmatch_lines(["*fork_workflow (flow.py:*): 3 of 6 edges, 50%"])
    assert missed(result) == ["a -> END (conditional)", "a -> c (conditional)", "c -> END"]
    assert result.ret == 0
    assert StateGraph.compile is compile_graph


@pytest.mark.parametrize(("threshold", "status"), [("83.3", 0), ("83.4", 1), ("101", 4), ("most", 4)])
def test_builds_add_up_and_the_threshold_decides(project, threshold, status):
    tests = ("graph.invoke({'way': 'left'})", "asyncio.run(build_fork_workflow().ainvoke({'way': 'right'}))")
    assert run(project(FORK, *tests), f"--edge-cov-fail-under={threshold}").ret == status


def test_a_node_that_raises_takes_no_edge(project):
    result = run(project(FORK, "pytest.raises(ValueError, graph.invoke, {'way': 'crash'})"), "--edge-cov")
    result.stdout.fnmatch_lines(["total: 1 of 6 edges, 16.6%"])


def test_a_graph_that_a_conftest_imports_is_measured(project):
    pytester = project(FORK, "graph.invoke({'way': 'stop'})")
    pytester.makeconftest("import flow")
    run(pytester, "--edge-cov").stdout.fnmatch_lines(["total: 2 of 6 edges*"])


def test_commands_sends_joins_and_subgraphs(project):
    workflow = """
def leave(state):
    return Command(graph=Command.PARENT, goto="choose")

def choose(state) -> Command[Literal["left", "right", "__end__"]]:
    return Command(goto=[Send("left", {})] if state["way"] == "send" else "right")

inner = StateGraph(State).add_node(work).add_node(leave).add_edge(START, "work").add_edge("work", "leave").compile()
outer = StateGraph(State)
outer.add_node("inner", inner, destinations=("choose",))
outer.add_node(choose)
for name in ("left", "right", "both"):
    outer.add_node(name, work)
outer.add_edge(START, "inner")
outer.add_edge(["left", "right"], "both")
graph = outer.compile()
"""
    result = run(project(workflow, "graph.invoke({'way': 'send'})", "graph.invoke({'way': 'goto'})"), "--edge-cov")
    assert missed(result) == ["choose -> END (goto)", "left -> both", "right -> both"]
    result.stdout.fnmatch_lines(["*: 2 of 2 edges, 100%", "*: 4 of 7 edges*"])


@pytest.mark.parametrize("defer", [False, True])
def test_a_join_is_taken_when_all_its_sources_have_run(project, defer):
    workflow = f"""
builder = StateGraph(State).add_node("a", work).add_node("b", work).add_node("c", work, defer={defer})
graph = builder.add_edge(START, "a").add_edge(START, "b").add_edge(["a", "b"], "c").compile()
"""
    run(project(workflow, "graph.invoke({})"), "--edge-cov").stdout.fnmatch_lines(["total: 4 of 4 edges, 100%"])


def test_targets_that_only_the_source_names_are_counted(project):
    workflow = """
def route(state):
    if state["way"] == "send":
        return [Send("c", {})]
    return "b"

def b(state):
    return Command(goto="c") if state["way"] == "on" else Command(goto=END)

builder = StateGraph(State).add_node("a", work).add_node(b).add_node("c", work).add_edge(START, "a")
graph = builder.add_conditional_edges("a", route).compile()
"""
    result = run(project(workflow, "graph.invoke({'way': 'off'})"), "--edge-cov")
    assert missed(result) == ["a -> c (send)", "b -> c (goto)"]
    assert "there may be more" not in result.stdout.str()


def test_a_router_that_cannot_be_read_is_named_and_must_run(project):
    workflow = """
builder = StateGraph(State).add_node("a", work).add_node("b", work).add_edge(START, "a")
graph = builder.add_conditional_edges("a", lambda state: state["way"]).compile()
"""
    result = run(project(workflow, "pytest.raises(ValueError, graph.invoke, {'way': 'crash'})"), "--edge-cov")
    assert missed(result) == ["a -> ? (conditional)"]
    assert "there may be more edges from a" in result.stdout.str()


def test_a_workflow_that_no_test_builds_fails_however_well_the_others_do(project):
    pytester = project(FORK, "graph.batch([{'way': way} for way in ('left', 'right', 'stop')])")
    pytester.makepyfile(idle=HEAD + "idle_workflow = StateGraph(State).add_node(work).add_edge(START, 'work')")
    result = run(pytester, "--edge-cov-fail-under=80")
    result.stdout.fnmatch_lines(
        ["idle_workflow *0 of 1*", "  no test built*", "total: 6 of 7*", "FAIL * idle_workflow."]
    )
    assert result.ret == 1
    assert run(pytester, "--edge-cov-fail-under=100", "--edge-cov-source=flow.py").ret == 0


def test_workflows_from_one_helper_or_a_subclass_stay_apart(project):
    workflow = """
def chain(*names):
    builder = StateGraph(State)
    builder.add_sequence([(name, work) for name in names])
    return builder.add_edge(START, names[0]).compile()

class OwnBuilder(StateGraph):
    def __init__(self):
        super().__init__(State)
        self.add_node(work)
        self.add_edge(START, "work")

forward, backward, longer = chain("a", "b"), chain("b", "a"), chain("a", "b", "c")
own = OwnBuilder().compile()
"""
    result = run(project(workflow, "forward.invoke({}); longer.invoke({}); own.invoke({})"), "--edge-cov")
    assert missed(result) == ["START -> b", "b -> a"]
    result.stdout.fnmatch_lines(["total: 6 of 8 edges, 75%"])


def test_nothing_to_measure_is_no_pass(project):
    pytester = project("", "pass")
    assert [run(pytester, option).ret for option in ("--edge-cov", "--edge-cov-fail-under=80")] == [0, 1]
    assert run(pytester, "--edge-cov-fail-under=80", "--collect-only").ret == 0
    assert run(pytester, "--edge-cov-source=missing").ret == 4


def test_graphs_of_libraries_and_of_tests_are_not_counted(project):
    agent = (
        "from deepagents import create_deep_agent; from agentme_tools.testing import ScriptedChatModel; "
        "create_deep_agent(ScriptedChatModel(['Done'])).invoke({'messages': ['Go']})"
    )
    harness = "StateGraph(State).add_node(work).add_edge(START, 'work').compile()"
    result = run(project(FORK, "graph.invoke({'way': 'stop'})", agent, harness), "--edge-cov")
    result.assert_outcomes(passed=3)
    result.stdout.fnmatch_lines(["total: 2 of 6 edges*"])
    run(project("", harness), "--edge-cov").stdout.fnmatch_lines(["total: 0 of 1 edges, 0%"])


def test_xdist_workers_add_up_even_with_enum_names(project):
    workflow = 'class Name(enum.StrEnum):\n    B = "b"\n' + FORK.replace('"left": "b"', '"left": Name.B')
    tests = [f"graph.invoke({{'way': '{way}'}})" for way in ("left", "right", "stop")]
    result = run(project(workflow, *tests), "--edge-cov-fail-under=100", "-n", "2")
    result.stdout.fnmatch_lines(["total: 6 of 6 edges, 100%"])
    assert result.ret == 0


def test_lines_and_edges_are_measured_together(project):
    pytester = project(FORK, "graph.invoke({'way': 'left'})")
    result = pytester.runpytest_subprocess("--cov=flow", "--cov-fail-under=80", "--edge-cov-fail-under=80")
    result.stdout.fnmatch_lines(["total: 3 of 6 edges, 50%"])
    result.stdout.fnmatch_lines(["Required test coverage of 80% reached*"])
    assert result.ret == 1


def test_without_the_flag_nothing_heavy_is_imported(pytester):
    pytester.makepyfile(
        """
        import sys

        def test_light():
            assert "agentme_tools.testing.pytest_plugin" in sys.modules
            assert not {"langgraph", "langchain_core", "mlflow", "libcst", "pydantic"} & set(sys.modules)
        """
    )
    options = ("--disable-plugin-autoload", "-p", "agentme_edge_cov")
    pytester.runpytest_subprocess(*options).assert_outcomes(passed=1)
