"""`agentme lint --fix`."""

from pathlib import Path

import pytest

from agentme_tools.errors import AgentmeError
from agentme_tools.lint.fixes import plan_rename, write_plans
from tests.support.commands import agentme
from tests.support.files import write_tree
from tests.support.renaming import files, project, runs, text

ORDERS = """
    from langchain_core.language_models import BaseChatModel, FakeListChatModel

    def build_order_workflow(model: BaseChatModel):
        def tidy(state: State):
            return {"n": state["n"] + 1}

        def draft(state: "State"):
            return {"plan": model.invoke("Write a plan").content}

        def route(state) -> Literal["tidy", "draft"]:
            return "tidy" if state["n"] < 2 else "draft"

        builder = StateGraph(State).add_node(tidy).add_node("draft", draft).add_edge(START, "tidy")
        return builder.add_conditional_edges("tidy", route).compile()

    graph = build_order_workflow(FakeListChatModel(responses=["a plan"]))
"""


def fix(*options):
    before = [state for _, state in runs()]
    result = agentme("lint", "--fix", *options)
    assert result.exit_code in (0, 1), result.stderr
    assert [state for _, state in runs()] == before
    fixed = files()
    assert "Nothing to fix" in agentme("lint", "--fix", *options).stderr
    assert files() == fixed
    return result


def test_unsafe_fixes_rename_nodes_by_their_bodies_and_the_state_class():
    project(ORDERS)
    result = fix("--unsafe-fixes", "--select", "naming")
    assert (result.exit_code, runs()[1][0]) == (0, ["draft_llm", "tidy_step"]), result.stdout
    assert 'def draft_llm(state: "order_workflow_state")' in text()
    assert "checkpointed" in result.stderr
    assert "Fixed 3 findings in 1 file" in result.stderr


def test_plain_fix_and_diff_rename_no_node():
    project(ORDERS)
    before = files()
    fix()
    preview = agentme("lint", "--diff", "--unsafe-fixes")
    assert (preview.exit_code, files()) == (1, before)
    assert "+    def tidy_step(" in preview.stdout


def test_plain_fix_removes_a_suppression_and_redraws_a_diagram():
    code = 'graph = StateGraph(State).add_node("{0}", lambda state: {{}}).add_edge(START, "{0}").compile(){1}\n'
    project(code.format("count_step", ""))
    agentme("graph", "--write")
    project(code.format("total_step", "  # agentme: ignore[node-role]"))
    fix()
    assert text() == code.format("total_step", "")
    assert agentme("graph", "--check").exit_code == 0


@pytest.mark.parametrize(("use", "is_safe"), [("count({})", True), ("count.__name__", False)])
def test_a_function_takes_its_nodes_name(use, is_safe):
    project(f"""
        def count(state):
            return {{"n": 1}}
        graph = StateGraph(State).add_node("count_step", count).add_edge(START, "count_step").compile()
        {use}
    """)
    fix()
    assert ("def count_step" in text()) == is_safe
    fix("--unsafe-fixes")
    assert "def count_step" in text()


def test_what_is_silenced_is_not_fixed():
    project("# agentme: ignore-file[naming]\n" + 'graph = StateGraph(State).add_node("tidy", lambda state: {})\n')
    assert "Nothing to fix" in agentme("lint", "--fix", "--unsafe-fixes").stderr


LEFT_ALONE = {
    "doesn't show which role": 'b.add_node("tidy", __import__("copy").copy)',
    "is taken": 'b.add_node("tidy", lambda state: {}).add_node("tidy_step", lambda state: {})',
    "holds the node's name": 'NAME = "tidy"\nb.add_node(NAME, lambda state: {})\nfolder = NAME.upper()',
    "may use the old name": 'b.add_node("tidy", lambda s: {}).add_conditional_edges("tidy", lambda s: s["plan"])',
    "`name` holds the node's name": 'def add(name):\n  b.add_node(name, lambda s: {"plan": f"by {name}"})\nadd("tidy")',
    "may become the target": """def resume(s) -> Command[Literal["__end__"]]:
        return Command(goto=s["plan"])\nb.add_node("tidy", lambda s: {"plan": "tidy"}).add_node("back_step", resume)""",
    "watches a graph run": 'b.add_node("tidy", lambda s: {})\nf = lambda: next(graph.stream({}))["tidy"]',
}


@pytest.mark.parametrize(("reason", "code"), LEFT_ALONE.items(), ids=LEFT_ALONE)
def test_without_evidence_or_certainty_it_says_so(reason, code):
    project(f'b = StateGraph(State)\n{code}\ngraph = b.add_edge(START, "tidy").compile()')
    before = files()
    assert reason in agentme("lint", "--fix", "--unsafe-fixes", "--select", "node-role").stderr
    assert files() == before


def test_two_nodes_never_get_one_name():
    project("""
        b = StateGraph(State).add_node("tidy", lambda state: {"n": 5}).add_node("Tidy", lambda state: {"plan": ""})
        graph = b.add_edge(START, "tidy").add_edge("tidy", "Tidy").compile()
    """)
    fix("--unsafe-fixes")
    assert runs()[0][0] == ["Tidy", "tidy_step"]


def test_one_fix_that_fails_its_check_leaves_the_others():
    project("""
        b = StateGraph(State).add_node("count", lambda state: {"n": 5}).add_edge(START, "count")
        def write(state):
            return {"plan": "made"}
        b.add_node(write).add_edge("count", write.__name__).add_edge("wr" + "ite", END)
        graph = b.compile()
    """)
    fix("--unsafe-fixes")
    assert runs()[0][0] == ["count_step", "write"]


def test_an_excluded_importer_is_neither_edited_nor_broken():
    project(ORDERS, legacy="from graph import State\n")
    write_tree(Path(), {"pyproject.toml": '[tool.agentme]\nexclude = ["legacy.py"]\n'})
    assert "legacy.py would have to change" in fix("--unsafe-fixes").stderr
    assert "class State(" in Path("graph.py").read_text()


def test_a_file_saved_meanwhile_is_not_overwritten():
    project(ORDERS)
    plan = plan_rename("tidy", "tidy_step")
    Path("graph.py").write_text("# saved by an editor\n")
    with pytest.raises(AgentmeError, match="changed during the run"):
        write_plans(Path(), [plan])
    assert text() == "# saved by an editor\n"


def test_a_state_class_whose_new_name_is_taken_is_told_of(tmp_path):
    code = """
        from langgraph.graph import MessagesState, StateGraph
        class OrderState(MessagesState): ...
        order_workflow_state = 1
        order_workflow = StateGraph(OrderState)
    """
    write_tree(tmp_path, {"graph.py": code})
    result = agentme("lint", tmp_path, "--diff", "--unsafe-fixes")
    assert result.stdout == ""
    assert "`order_workflow_state` is taken" in result.stderr
