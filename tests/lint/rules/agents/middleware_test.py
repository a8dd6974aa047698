import json

import pytest

from tests.support.agents import PREAMBLE, cases, check
from tests.support.lint import lint_files


@cases(
    invented_hook="""
        seen = []
        class M(AgentMiddleware):
            def before_tool_call(self, request): seen.append(1)  # warning: hook-signature (AssertionError)
        create_agent(calling("ok", x=1), [ok], middleware=[M()]).invoke(QUESTION)
        assert seen
    """,
    runtime_under_another_name="""
        class M(AgentMiddleware):
            def before_model(self, state, rt): return None  # error: hook-signature (TypeError)
        create_agent(model, middleware=[M()]).invoke(QUESTION)
    """,
    decorated_without_runtime="""
        @before_model
        def m(state): return None  # error: hook-signature (TypeError)
        create_agent(model, middleware=[m]).invoke(QUESTION)
    """,
    async_name_without_async="""
        class M(AgentMiddleware):
            def abefore_model(self, state, runtime): return None  # error: hook-signature (TypeError)
        asyncio.run(create_agent(model, middleware=[M()]).ainvoke(QUESTION))
    """,
    signatures_that_work="""
        class M(AgentMiddleware):
            def before_model(self, state): return self.before_models()
            def before_models(self): return None
            def after_model(self, state, config): return None
            def awrap_model_call(self, request, handler): return handler(request)
        asyncio.run(create_agent(model, middleware=[M()]).ainvoke(QUESTION))
    """,
    no_return="""
        @wrap_model_call
        def m(request, handler):  # error: hook-return (AttributeError)
            handler(request)
        create_agent(model, middleware=[m]).invoke(QUESTION)
    """,
    text_for_a_tool="""
        @wrap_tool_call
        def m(request, handler): return "Denied."  # error: hook-return (StopIteration)
        answer(create_agent(calling("ok", x=1), [ok], middleware=[m]).invoke(QUESTION))
    """,
    retries="""
        @wrap_model_call
        def m(request, handler):
            for attempt in range(len(request.messages) + 2):
                try:
                    return handler(request)
                except ValueError:
                    if attempt == 2:
                        raise
        create_agent(model, middleware=[m]).invoke(QUESTION)
    """,
    inherited_hook_not_awaited="""
        class M(TodoListMiddleware):
            async def awrap_model_call(self, request, handler):
                return super().awrap_model_call(request, handler)  # error: unawaited-return (AttributeError)
        asyncio.run(create_agent(model, middleware=[M()]).ainvoke(QUESTION))
    """,
    awaited_if_needed="""
        import inspect
        @wrap_model_call
        async def m(request, handler):
            result = handler(request)
            if inspect.isawaitable(result):
                result = await result
            return result
        asyncio.run(create_agent(model, middleware=[m]).ainvoke(QUESTION))
    """,
    hook_returns_text="""
        @before_model
        def m(state, runtime): return "end"  # error: node-return (InvalidUpdateError)
        create_agent(model, middleware=[m]).invoke(QUESTION)
    """,
)
def test_hooks(case):
    check(case)


@cases(
    async_hook_under_invoke="""
        @before_agent
        async def m(state, runtime): return None
        create_agent(model, middleware=[m]).invoke(QUESTION)  # error: sync-async-mismatch (TypeError)
    """,
    through_a_factory={
        "factory.py": """
            @wrap_tool_call
            def m(request, handler): return handler(request)
            def make(tools): return create_agent(calling("ok", x=1), tools, middleware=[m])
        """,
        "graph.py": """
            from factory import make
            async def main():
                await make([ok]).ainvoke(QUESTION)  # error: sync-async-mismatch (NotImplementedError)
            asyncio.run(main())
        """,
    },
    held_by_a_class="""
        @tool
        async def t(): "Count."
        class Desk:
            def __init__(self):
                self.tools = [ok]
                self.tools.append(t)
                self.agent = create_agent(calling("t"), self.tools).with_config(recursion_limit=9)
            def ask(self):
                return list(self.agent.stream(QUESTION))  # error: sync-async-mismatch (NotImplementedError)
        Desk().ask()
    """,
    agent_as_a_node="""
        @wrap_model_call
        def m(request, handler): return handler(request)
        builder = StateGraph(MessagesState).add_node("agent", create_agent(model, middleware=[m]))
        graph = builder.add_edge(START, "agent").compile()
        asyncio.run(graph.ainvoke(QUESTION))  # error: sync-async-mismatch (NotImplementedError)
    """,
    sync_prompt_under_ainvoke="""
        @dynamic_prompt
        def m(request): return "Be brief."
        asyncio.run(create_agent(model, middleware=[m]).ainvoke(QUESTION))
    """,
)
def test_flavours(case):
    check(case)


@cases(
    end_constant="""
        class M(AgentMiddleware):
            @hook_config(can_jump_to=["end"])
            def before_model(self, state, runtime): return {"jump_to": END}  # error: undeclared-jump (AssertionError)
        create_agent(model, middleware=[M()]).invoke(QUESTION)
        assert not model.prompts
    """,
    goto="""
        @before_model
        def m(state, runtime): return Command(goto=END)  # error: undeclared-jump (AssertionError)
        create_agent(model, middleware=[m]).invoke(QUESTION)
        assert not model.prompts
    """,
    declared_on_the_twin="""
        class M(AgentMiddleware):
            @hook_config(can_jump_to=["end"])
            def before_model(self, state, runtime): return {"jump_to": "end"}
            async def abefore_model(self, state, runtime): return self.before_model(state, runtime)
        asyncio.run(create_agent(model, middleware=[M()]).ainvoke(QUESTION))
        assert not model.prompts
    """,
    after_model_with_tools="""
        @after_model
        def m(state, runtime): return {"jump_to": "end"}
        assert len(create_agent(calling("ok", x=1), [ok], middleware=[m]).invoke(QUESTION)["messages"]) == 2
    """,
)
def test_jumps(case):
    check(case)


@cases(
    response_as_message="""
        @wrap_model_call
        def m(request, handler):
            response = handler(request)
            print(response.content)  # error: missing-attribute (AttributeError)
            return response
        create_agent(model, middleware=[m]).invoke(QUESTION)
    """,
    in_a_helper_after_override="""
        def tags(request): return request.runtime.config  # error: missing-attribute (AttributeError)
        @wrap_model_call
        def m(request, handler):
            request = request.override(tools=[])
            print(tags(request))
            return handler(request)
        create_agent(model, middleware=[m]).invoke(QUESTION)
    """,
    override_keyword="""
        @wrap_model_call
        def m(request, handler):
            return handler(request.override(mesages=[]))  # error: missing-attribute (TypeError)
        create_agent(model, middleware=[m]).invoke(QUESTION)
    """,
    tool_call_as_an_object="""
        @wrap_tool_call
        def m(request, handler):
            print(request.tool_call.name)  # error: missing-attribute (AttributeError)
            return handler(request)
        create_agent(calling("ok", x=1), [ok], middleware=[m]).invoke(QUESTION)
    """,
    in_a_node="""
        def step(state, runtime): print(runtime.config)  # error: missing-attribute (AttributeError)
        StateGraph(MessagesState).add_node(step).add_edge(START, "step").compile().invoke(QUESTION)
    """,
    tested_first="""
        @before_model
        def m(state, runtime): print(runtime.config if hasattr(runtime, "config") else None)
        @wrap_tool_call
        def n(request, handler):
            print(request.runtime.config, request.tool_call["name"])
            return handler(request)
        create_agent(calling("ok", x=1), [ok], middleware=[m, n]).invoke(QUESTION)
    """,
    message_in_a_prompt="""
        @dynamic_prompt
        def m(request): return f"{request.system_message} Be brief."  # error: system-message-text (AssertionError)
        create_agent(model, system_prompt="Track.", middleware=[m]).invoke(QUESTION)
        assert model.prompts[0][0].text == "Track. Be brief."
    """,
    message_by_its_text="""
        @wrap_model_call
        def m(request, handler):
            old = request.system_message.text if request.system_message else ""
            return handler(request.override(system_prompt=old + " Be brief."))
        create_agent(model, system_prompt="Track.", middleware=[m]).invoke(QUESTION)
        assert model.prompts[0][0].text == "Track. Be brief."
    """,
)
def test_requests_and_runtimes(case):
    check(case)


@cases(
    schema_only_as_a_type_argument="""
        class S(AgentState):
            calls: int
        class M(AgentMiddleware[S]):
            def after_model(self, state, runtime): return {"calls": 1}  # error: undeclared-write (KeyError)
        create_agent(model, middleware=[M()]).invoke(QUESTION)["calls"]  # error: result-key
    """,
    declared_by_another_files_middleware={
        "counting.py": """
            @after_model
            def count(state, runtime): return {"calls": len(state.get("todos", []))}
        """,
        "graph.py": """
            from counting import count
            class S(AgentState):
                calls: int
            class Declares(AgentMiddleware):
                state_schema = S
            create_agent(model, middleware=[count, Declares(), TodoListMiddleware()]).invoke(QUESTION)["calls"]
        """,
    },
    command_of_a_wrapper="""
        @wrap_model_call
        def m(request, handler):
            command = Command(update={"calls": 1})  # error: undeclared-write (KeyError)
            return ExtendedModelResponse(handler(request), command)
        create_agent(model, middleware=[m]).invoke(QUESTION)["calls"]  # error: result-key
    """,
    tool_of_a_middleware="""
        class S(AgentState):
            order: int
        class M(AgentMiddleware):
            state_schema = S
            def __init__(self):
                @tool
                def t(runtime: ToolRuntime):
                    "Choose."
                    reply = ToolMessage("ok", tool_call_id=runtime.tool_call_id)
                    return Command(update={"ordr": 7, "messages": [reply]})  # error: undeclared-write (KeyError)
                self.tools = [t]
        create_agent(calling("t"), middleware=[M()]).invoke(QUESTION)["order"]
    """,
    assignment_in_a_tool="""
        class S(AgentState):
            order: int
        def keep(runtime): runtime.state["order"] = 7  # error: lost-mutation (KeyError)
        @tool
        def t(runtime: ToolRuntime):
            "Choose."
            keep(runtime)
            return "ok"
        create_agent(calling("t"), [t], state_schema=S).invoke(QUESTION)["order"]
    """,
    assignment_in_a_hook="""
        class S(AgentState):
            order: int
        @before_model(state_schema=S)
        def m(state, runtime): state["order"] = 7  # error: lost-mutation (KeyError)
        create_agent(model, middleware=[m]).invoke(QUESTION)["order"]
    """,
    state_as_an_object="""
        @before_model
        def m(state, runtime): print(state.messages)  # error: state-access (AttributeError)
        create_agent(model, middleware=[m]).invoke(QUESTION)
    """,
    old_value_added_again="""
        class S(AgentState):
            log: Annotated[list, operator.add]
        @before_model(state_schema=S)
        def m(state, runtime): return {"log": [*state["log"], "b"]}  # error: reducer-duplicates (AssertionError)
        assert create_agent(model, middleware=[m]).invoke({**QUESTION, "log": ["a"]})["log"] == ["a", "b"]
    """,
    key_declared_again="""
        class A(AgentState):
            log: Annotated[list, operator.add]
        class B(AgentState):
            log: list  # error: lost-reducer (AssertionError)
        @before_model(state_schema=A)
        def m(state, runtime): return {"log": ["b"]}
        agent = create_agent(model, middleware=[m], state_schema=B)
        assert agent.invoke({**QUESTION, "log": ["a"]})["log"] == ["a", "b"]
    """,
    messages_declared_again="""
        class S(AgentState):
            messages: list  # error: lost-reducer (AssertionError)
        assert len(create_agent(model, state_schema=S).invoke({"messages": [HumanMessage("Hi")]})["messages"]) == 2
    """,
    default_set_by_a_hook="""
        class S(AgentState):
            calls: int = 0
        class M(AgentMiddleware):
            state_schema = S
            def before_agent(self, state, runtime): return {"calls": 0}
            def after_model(self, state, runtime): return {"calls": state["calls"] + 1}
        create_agent(model, middleware=[M()]).invoke(QUESTION)
    """,
    default_that_a_hook_counts_from="""
        class S(AgentState):
            calls: int = 0  # warning: typeddict-default (KeyError)
        @after_model(state_schema=S)
        def m(state, runtime): return {"calls": state["calls"] + 1}
        create_agent(model, middleware=[m]).invoke(QUESTION)
    """,
    pause_caught_around_tools="""
        @tool
        def t():
            "Ask."
            return interrupt("Sure?")
        @wrap_tool_call
        def m(request, handler):
            try:
                return handler(request)
            except Exception as error:  # error: interrupt-swallowed (KeyError)
                return ToolMessage(str(error), tool_call_id=request.tool_call["id"])
        create_agent(calling("t"), [t], middleware=[m]).invoke(QUESTION)["__interrupt__"]
    """,
    errors_caught_where_nothing_pauses="""
        @wrap_tool_call
        def m(request, handler):
            try:
                return handler(request)
            except Exception as error:
                return ToolMessage(str(error), tool_call_id=request.tool_call["id"])
        create_agent(calling("ok", x=1), [ok], middleware=[m]).invoke(QUESTION)
    """,
)
def test_the_rules_about_nodes_hold_for_hooks_and_tools(case):
    check(case)


@pytest.mark.parametrize(("served", "count"), [("agent", 1), ("make", 1), ("plain", 0)])
def test_the_server_runs_an_agent_asynchronously(served, count):
    program = """
        @wrap_model_call
        def m(request, handler): return handler(request)
        def make(): return create_agent(model, middleware=[m])
        agent, plain = make(), create_agent(model)
    """
    files = {"app.py": program, "langgraph.json": json.dumps({"graphs": {"desk": f"./app.py:{served}"}})}
    assert len(lint_files(files, "sync-async-mismatch", preamble=PREAMBLE)) == count
