"""Programs that work, and that look like a fault."""

from tests.support.agents import cases, check


@cases(
    default_added_unless_present="""
        def make(middleware):
            if not any(isinstance(part, TodoListMiddleware) for part in middleware):
                middleware.append(TodoListMiddleware())
            return create_agent(model, middleware=middleware)
        make([TodoListMiddleware()])
    """,
    default_replaced="""
        defaults = [TodoListMiddleware(), ModelCallLimitMiddleware(run_limit=1)]
        kept = [part for part in defaults if not isinstance(part, TodoListMiddleware)]
        create_agent(model, middleware=[*kept, TodoListMiddleware()])
    """,
    one_of_each_name="""
        parts = [TodoListMiddleware(), TodoListMiddleware(system_prompt="Plan.")]
        create_agent(model, middleware=list({type(part): part for part in parts}.values()))
    """,
    entry_removed_or_replaced="""
        first, second = [TodoListMiddleware()], [TodoListMiddleware()]
        first.pop()
        second[0] = PIIMiddleware("ip")
        create_agent(model, middleware=[*first, TodoListMiddleware()])
        create_agent(model, middleware=[*second, TodoListMiddleware()])
    """,
    description_that_is_a_local_name="""
        from typing import Literal
        def make(query, fast):
            @tool
            def t(text: Annotated[str, "query"], mode: Literal["fast", "slow"]): "Find."
            return t
        create_agent(model, [make(1, 2)])
    """,
    imported_again_at_run_time="""
        if TYPE_CHECKING:
            from decimal import Decimal
        from decimal import Decimal
        @tool
        def t(amount: "Decimal"): "Refund."
    """,
    decorator_that_fills_a_parameter="""
        def with_client(function):
            @functools.wraps(function)
            def call(**given): return function(client=1, **given)
            return call
        @tool(args_schema=X)
        @with_client
        def t(x, client): return "ok"
        assert answer(create_agent(calling("t", x=1), [t]).invoke(QUESTION)) == "ok"
    """,
    partial_as_a_tool="""
        def f(client, x): return "ok"
        t = StructuredTool.from_function(functools.partial(f, 1), name="t", description="Count.", args_schema=X)
        assert t.invoke({"x": 1}) == "ok"
    """,
    sync_function_added_later="""
        @tool
        async def t(x: int): "Count."
        t.func = ok
        assert answer(create_agent(calling("t", x=1), [t]).invoke(QUESTION)) == "ok"
    """,
    both_functions="""
        async def aok(x: int): return "ok"
        t = StructuredTool.from_function(ok, aok)
        assert answer(create_agent(calling("ok", x=1), [t]).invoke(QUESTION)) == "ok"
    """,
    flavour_chosen_with_the_call="""
        import os
        @wrap_model_call
        def blocking(request, handler): return handler(request)
        @wrap_model_call
        async def waiting(request, handler): return await handler(request)
        def run(is_async):
            agent = create_agent(model, middleware=[waiting if is_async else blocking])
            return asyncio.run(agent.ainvoke(QUESTION)) if is_async else agent.invoke(QUESTION)
        run(os.environ.get("ASYNC"))
    """,
    twin_in_a_mixin_or_by_alias="""
        class Async:
            async def awrap_model_call(self, request, handler): return await handler(request)
        class M(Async, AgentMiddleware):
            def wrap_model_call(self, request, handler): return handler(request)
            def _note(self, state, runtime): return None
            before_model = _note
        asyncio.run(create_agent(model, middleware=[M()]).ainvoke(QUESTION))
    """,
    schema_set_on_the_instance="""
        class S(AgentState):
            calls: int
        class M(AgentMiddleware):
            def after_model(self, state, runtime): return {"calls": 1}
        counter = M()
        counter.state_schema = S
        create_agent(model, middleware=[counter]).invoke(QUESTION)["calls"]
    """,
    tool_that_a_hook_runs="""
        extra = tool(ok)
        class M(AgentMiddleware):
            def wrap_model_call(self, request, handler): return handler(request.override(tools=[extra]))
            def wrap_tool_call(self, request, handler): return handler(request.override(tool=extra))
        assert answer(create_agent(calling("ok", x=1), middleware=[M()]).invoke(QUESTION)) == "ok"
    """,
    state_changed_for_the_handler="""
        @wrap_tool_call
        def m(request, handler): return handler(request.override(state={**request.state, "user": "me"}))
        @tool
        def t(runtime: ToolRuntime):
            "Name the user."
            return runtime.state["user"]
        assert answer(create_agent(calling("t"), [t], middleware=[m]).invoke(QUESTION)) == "me"
    """,
    answer_built_by_a_helper="""
        def done(runtime, **changes):
            return Command(update={**changes, "messages": [ToolMessage("ok", tool_call_id=runtime.tool_call_id)]})
        @tool
        def t(runtime: ToolRuntime):
            "Count."
            update = {}
            update["messages"] = [{"role": "tool", "content": "ok", "tool_call_id": runtime.tool_call_id}]
            return Command(update=update) if runtime.context else done(runtime)
        assert answer(create_agent(calling("t"), [t]).invoke(QUESTION)) == "ok"
    """,
    result_unpacked_by_a_hook="""
        @tool
        def t(runtime: ToolRuntime):
            "Count."
            return [ToolMessage("ok", tool_call_id=runtime.tool_call_id)]
        assert answer(create_agent(calling("t"), [t]).invoke(QUESTION)) == "ok"
    """,
    hook_that_serves_dicts_and_objects="""
        def field(value, name):
            return value.get(name) if isinstance(value, dict) else getattr(value, name, None)
        @wrap_tool_call
        def m(request, handler):
            call = request.tool_call
            print(call["name"] if isinstance(call, dict) else call.name, field(request.runtime, "context"))
            return handler(request)
        create_agent(calling("ok", x=1), [ok], middleware=[m]).invoke(QUESTION)
    """,
    fallback_for_an_earlier_release="""
        try:
            create_react_agent(model, [ok], prompt="Hi")
        except TypeError:
            create_react_agent(model, [ok], state_modifier="Hi")
    """,
    keyword_tried_first="""
        try:
            create_agent(model, [ok], prompt="Hi")
        except TypeError:
            create_agent(model, [ok], system_prompt="Hi")
    """,
    keyword_chosen_by_the_signature="""
        import inspect
        options = {}
        if "prompt" in inspect.signature(create_agent).parameters:
            options["prompt"] = "Hi"
        create_agent(model, **options)
    """,
    own_function_named_tool="""
        def tool(function): return function
        @tool
        def t(config): return config
        t(config=1)
    """,
    tool_shadowed_by_a_parameter="""
        @tool
        def find(x: int): "Find."
        def run(find): return find(x=1)
        run(ok)
    """,
    subagents_converted="""
        from deepagents import create_deep_agent
        spec = {"name": "a", "description": "b", "prompt": "c"}
        spec["system_prompt"] = spec.pop("prompt")
        create_deep_agent(model, subagents=[spec])
    """,
    middleware_collected_by_name="""
        @before_model
        def audit(state, runtime): return None
        create_agent(model, middleware=[globals()[name] for name in ["audit"]])
    """,
    tools_of_a_subclass="""
        class Desk:
            def tools(self): return []
            def build(self):
                return create_agent(model, self.tools(), middleware=[HumanInTheLoopMiddleware({"ok": True})])
        class OrderDesk(Desk):
            def tools(self): return [ok]
        OrderDesk().build()
    """,
    hook_with_a_decorator_of_the_project="""
        def timed(function):
            @functools.wraps(function)
            def call(*given, **named): return function(*given, **named)
            return call
        class M(AgentMiddleware):
            @timed
            async def awrap_model_call(self, request, handler): return await handler(request)
        asyncio.run(create_agent(model, middleware=[M()]).ainvoke(QUESTION))
    """,
    base_that_subclasses_complete="""
        class Base(AgentMiddleware):
            def wrap_model_call(self, request, handler): return self.call(request, handler)
            def call(self, request, handler): pass
            def wrap_tool_call(self, request, handler): raise NotImplementedError
        class M(Base):
            def call(self, request, handler): return handler(request)
        create_agent(model, middleware=[M()]).invoke(QUESTION)
    """,
)
def test_a_working_program_is_clean(case):
    check(case)
