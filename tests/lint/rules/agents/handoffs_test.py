"""Commands by which a tool or a subgraph's node chooses the next node of the graph around it."""

from tests.support.agents import PREAMBLE, cases, check
from tests.support.lint import lint_files


def handing_off(target, mark=""):
    return f"""
        @tool
        def transfer():
            "Hand over."
            return Command(goto="{target}", graph=Command.PARENT)  {mark}
        def bill(state): return {{"messages": ["Billed."]}}
        def run(first):
            graph = StateGraph(MessagesState).add_node("first", first).add_node(bill).add_edge(START, "first")
            assert graph.compile().invoke(QUESTION)["messages"][-1].text == "Billed."
    """.rstrip(" ")


SLIP = handing_off("bil", "# error: unknown-node (AssertionError)")
AS_A_NODE = """
        run(create_agent(calling("transfer"), [transfer]))
"""
INVOKED = """
        agent = create_react_agent(calling("transfer"), [transfer])
        run(lambda state: agent.invoke(state))
"""
IN_A_SUBGRAPH = """
        inner = StateGraph(MessagesState).add_node("ask", lambda state: {"messages": calling("transfer").invoke("")})
        run(inner.add_node(ToolNode([transfer])).add_edge(START, "ask").add_edge("ask", "tools").compile())
"""


@cases(
    agent_as_a_node=SLIP + AS_A_NODE,
    agent_that_a_node_invokes=SLIP + INVOKED,
    tool_node_of_a_subgraph=SLIP + IN_A_SUBGRAPH,
    tool_from_a_factory_in_another_file={
        "moves.py": """
            def handoff(name):
                @tool(f"to_{name}", description="Hand over.")
                def transfer():
                    return Command(goto=name, graph=Command.PARENT)  # error: unknown-node (AssertionError)
                return transfer
        """,
        "agents.py": """
            from moves import handoff
            triage = create_agent(calling("to_bil"), [handoff("bil")])
        """,
        "graph.py": """
            from agents import triage
            graph = StateGraph(MessagesState).add_node("triage", triage).add_edge(START, "triage")
            graph.add_node("bill", lambda state: {"messages": ["Billed."]})
            assert graph.compile().invoke(QUESTION)["messages"][-1].text == "Billed."
        """,
    },
)
def test_a_handoff_to_no_node(case):
    check(case)


@cases(
    agent_as_a_node=handing_off("bill") + AS_A_NODE,
    agent_that_a_node_invokes=handing_off("bill") + INVOKED,
    tool_node_of_a_subgraph=handing_off("bill") + IN_A_SUBGRAPH,
    graph_chosen_with_the_target=handing_off("bill")
    + """
        @tool
        def move(leave: bool):
            "Go on."
            return Command(goto="bill" if leave else "model", graph=Command.PARENT if leave else None)
        run(create_agent(calling("move", leave=True), [move]))
    """,
    passed_on_by_the_node=handing_off("bill")
    + """
        from langgraph.errors import ParentCommand
        agent = create_agent(calling("transfer"), [transfer])
        def relay(state):
            try:
                return agent.invoke(state)
            except ParentCommand:
                return Command(goto="bill", graph=Command.PARENT)
        run(StateGraph(MessagesState).add_node(relay).add_edge(START, "relay").compile())
    """,
)
def test_a_handoff_that_arrives(case):
    check(case)


def test_a_subgraphs_handoff_is_not_said_to_fail_when_the_graph_is_built():
    program = """
        inner = StateGraph(MessagesState).add_node("a", lambda state: Command(goto="bil", graph=Command.PARENT))
        outer = StateGraph(MessagesState).add_node("inner", inner.add_edge(START, "a").compile())
        outer.add_edge(START, "inner").compile()
    """
    (finding,) = lint_files(program, "unknown-node", preamble=PREAMBLE)
    assert "the run ends early" in finding.full_message
