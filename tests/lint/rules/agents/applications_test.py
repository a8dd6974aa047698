"""Faults as applications write them, and their correct twins."""

import pytest

from tests.support.agents import PREAMBLE, cases, check
from tests.support.lint import fired

LOOP = """
        builder = StateGraph(MessagesState).add_node(ask).add_node("tools", ToolNode([ok])).add_edge(START, "ask")
        builder.add_conditional_edges("ask", tools_condition).add_edge("tools", "ask")
"""


@cases(
    async_tool_that_blocks="""
        import time
        @tool
        async def t(x: int):
            "Wait."
            time.sleep(0)  # warning: blocking-call
        @tool
        def u(x: int):
            "Wait."
            time.sleep(0)
    """,
    helper_that_blocks="""
        from time import sleep
        def wait(): sleep(0)  # warning: blocking-call
        def wait_in_a_thread(): sleep(0)
        @tool
        async def t(x: int):
            "Wait."
            wait()
            await asyncio.to_thread(wait_in_a_thread)
    """,
    tool_node_called_like_a_function="""
        tools = ToolNode([ok])
        def run(state): return tools(state)  # error: not-runnable (TypeError)
        StateGraph(MessagesState).add_node(run).add_edge(START, "run").compile().invoke(QUESTION)
    """,
    key_at_the_top_of_the_config="""
        @tool
        def t(x: int, config: RunnableConfig):
            "Count."
            return config["shop"]  # error: config-access (KeyError)
        t.invoke({"x": 1}, {"shop": "north"})
    """,
    parameters_without_markers="""
        @tool
        def t(state: AgentState):  # warning: tool-injection
            "Count."
        @tool
        def u(tool_call_id: str):  # warning: tool-injection
            "Answer."
            return Command(update={"messages": [ToolMessage("ok", tool_call_id=tool_call_id)]})
        @tool
        def v(state: str, tool_call_id: str):
            "Look up an earlier call in a state such as Ohio."
        assert "state" in t.args and "tool_call_id" in u.args
    """,
    made_up_call_id="""
        @tool
        def t(x: int):
            "Answer."
            answer = ToolMessage("ok", tool_call_id="unknown")
            return Command(update={"messages": [answer]})  # error: tool-return (ValueError)
        create_agent(calling("t", x=1), [t]).invoke(QUESTION)
    """,
    parallel_calls_that_need_no_reducer="""
        class S(AgentState):
            plan: list
            city: str
        @tool
        def t(x: int, runtime: ToolRuntime):
            "Replace the plan."
            answer = ToolMessage(runtime.state.get("city", ""), tool_call_id=runtime.tool_call_id)
            return Command(update={"plan": [x], "city": "Oslo", "messages": [answer]})
        create_agent(calling("t", x=1), [t], state_schema=S).invoke(QUESTION)
    """,
    scratch_value_beside_a_command="""
        @tool
        def t(x: int, runtime: ToolRuntime):
            "Count."
            runtime.state["count"] = x
            answer = ToolMessage(str(runtime.state["count"]), tool_call_id=runtime.tool_call_id)
            return Command(update={"messages": [answer]})
        assert answer(create_agent(calling("t", x=1), [t]).invoke(QUESTION)) == "1"
    """,
    result_as_a_human_message="""
        tools = {"ok": tool(ok)}
        def run(state):
            results = []
            for call in state["messages"][-1].tool_calls:
                result = tools[call["name"]].invoke(call["args"])
                results.append(HumanMessage(f"It said {result}"))  # error: unanswered-tool-call (AssertionError)
            return {"messages": results}
        graph = StateGraph(MessagesState).add_node(run).add_edge(START, "run").compile()
        assert graph.invoke({"messages": [calling("ok", x=1).invoke("Hi")]})["messages"][-1].type == "tool"
    """,
    only_the_text_of_the_reply=f"""
        tracker = calling("ok", x=1).bind_tools([ok])
        def ask(state):
            reply = tracker.invoke(state["messages"])
            return {{"messages": [AIMessage(reply.content)]}}  # error: unanswered-tool-call (StopIteration)
        {LOOP}
        answer(builder.compile().invoke(QUESTION))
    """,
    model_whose_binding_changes_it="""
        calling("ok", x=1).bind_tools([ok])
    """,
)
def test_tools(case):
    check(case)


@cases(
    tool_call_as_an_object="""
        @after_model
        def log(state, runtime):
            for call in state["messages"][-1].tool_calls:
                print(call.name)  # error: message-access (AttributeError)
        create_agent(calling("ok", x=1), [ok], middleware=[log]).invoke(QUESTION)
    """,
    message_of_a_request_as_a_dict="""
        @wrap_model_call
        def log(request, handler):
            print(request.messages[-1]["content"])  # error: message-access (TypeError)
            return handler(request)
        create_agent(model, middleware=[log]).invoke(QUESTION)
    """,
    list_of_interrupts="""
        approval = HumanInTheLoopMiddleware({"ok": True})
        agent = create_agent(calling("ok", x=1), [ok], middleware=[approval], checkpointer=InMemorySaver())
        result = agent.invoke(QUESTION, {"configurable": {"thread_id": "1"}})
        result["__interrupt__"][0].value["action_requests"]
        result["__interrupt__"].value  # error: result-access (AttributeError)
    """,
    whole_result_as_a_message="""
        agent = create_agent(model)
        def ask(state):
            return {"messages": [agent.invoke(state)]}  # error: invalid-message (ValueError)
        StateGraph(MessagesState).add_node(ask).add_edge(START, "ask").compile().invoke(QUESTION)
    """,
    hook_that_stores_a_client="""
        class Client: pass
        class S(AgentState):
            client: Any
        @before_agent(state_schema=S)
        def connect(state, runtime):
            return {"client": Client()}  # error: unserializable-state (TypeError)
        agent = create_agent(model, middleware=[connect], checkpointer=InMemorySaver())
        agent.invoke(QUESTION, {"configurable": {"thread_id": "1"}})
    """,
    store_without_await="""
        from langgraph.store.memory import InMemoryStore
        @before_agent
        async def note(state, runtime):
            runtime.store.aput(("orders",), "last", {})  # error: unawaited-call (AssertionError)
        store = InMemoryStore()
        asyncio.run(create_agent(model, middleware=[note], store=store).ainvoke(QUESTION))
        assert store.get(("orders",), "last")
    """,
    question_as_the_input="""
        agent = create_agent(model)
        def ask(question: str):
            return agent.invoke(question)  # error: graph-input (InvalidUpdateError)
        ask(str(id(agent)))
    """,
    agent_passed_to_a_helper="""
        def chat(agent):
            return agent.invoke(QUESTION)  # error: missing-thread-id (ValueError)
        def start():
            chat(create_agent(model, checkpointer=InMemorySaver()))
        [start][0]()
    """,
    handoff_from_an_invoked_agent="""
        @tool
        def t(x: int):
            "Hand over."
            return Command(goto="billing", graph=Command.PARENT)
        def triage(state):
            create_agent(calling("t", x=1), [t]).invoke(state)
            return Command(goto=END)
        builder = StateGraph(MessagesState).add_node(triage).add_node("billing", lambda state: {"messages": ["paid"]})
        assert builder.add_edge(START, "triage").compile().invoke(QUESTION)["messages"][-1].text == "paid"
    """,
    awaited_task="""
        from langgraph.func import entrypoint, task
        @task
        async def double(x): return 2 * x
        @entrypoint()
        async def flow(x): return await double(x)
        assert asyncio.run(flow.ainvoke(2)) == 4
    """,
    edge_beside_a_join_of_two_branches="""
        builder = StateGraph(MessagesState)
        for name in ("short", "long", "longer", "last"):
            builder.add_node(name, lambda state: {"messages": ["done"]})
        builder.add_edge(START, "short").add_edge(START, "long").add_edge("long", "longer").add_edge("short", "last")
        builder.add_edge(["short", "longer"], "last")  # warning: uneven-fan-in (AssertionError)
        assert len(builder.compile().invoke({})["messages"]) == 4
    """,
)
def test_hooks_and_calls(case):
    check(case)


@pytest.mark.parametrize("parameter", ["agent=Depends(get_agent)", "agent: Annotated[Any, Depends(get_agent)]"])
def test_an_agent_that_fastapi_provides(parameter):
    program = f"""
        from fastapi import Depends
        async def get_agent(): return create_agent(model, checkpointer=InMemorySaver())
        async def chat({parameter}): return await agent.ainvoke(QUESTION)
    """
    assert fired(program, "missing-thread-id", preamble=PREAMBLE) == ["agent.ainvoke(QUESTION)"]
