from tests.support.agents import cases, check
from tests.support.lint import fired


@cases(
    formatted_string="""
        @tool
        def t(x: int):  # error: tool-description (ValueError)
            f"Count to {3}."
    """,
    plain_function="""
        def t(x: int): return x  # error: tool-description (ValueError)
        create_agent(model, [t])
    """,
    decorator_passed_on={
        "compat.py": "",
        "graph.py": """
            from compat import tool as make_tool
            @make_tool
            def t(x: int): return x  # error: tool-description (ValueError)
        """,
    },
    in_a_class_that_nothing_uses="""
        class Tools:
            @staticmethod
            @tool
            def t(x: int): return x  # error: tool-description (ValueError)
    """,
    hidden_by_a_decorator="""
        def logged(function):
            def call(x: int): return function(x)  # error: tool-description (ValueError)
            return call
        @tool
        @logged
        def t(x: int): "Count."
    """,
    described_otherwise="""
        def f(x: int): return x
        tool("a", description="Count.")(f), StructuredTool.from_function(f, args_schema=X)
        def g(x: int): return x
        g.__doc__ = "Count."
        tool(g)
    """,
    docstring_in_a_long_file=f"""
        # {"-" * 3000}
        @tool
        def t(x: int):
            # It counts.
            r'''Count.'''
        @tool
        def u(x: int):  # error: tool-description (ValueError)
            return "Count."
    """,
    no_args_block='''
        @tool(parse_docstring=True)
        def t(x: int):  # error: tool-description (ValueError)
            """Count.
            Args:
                x: A number.
            """
    ''',
    renamed_argument='''
        @tool(parse_docstring=True)
        def t(x: int):  # error: tool-description (ValueError)
            """Count.

            Args:
                number: A number.
            """
    ''',
    parsed_docstring='''
        @tool(parse_docstring=True)
        def t(x: int, runtime: ToolRuntime):
            """Count.

            Args:
                x (int): A number,
                    such as: 3.

            Returns:
                count: The same.
            """
    ''',
    field_without_hint="""
        class T(BaseTool):
            name: str = "t"
            description: str = "Count."
            args_schema = X  # error: tool-class (PydanticUserError)
            def _run(self, x: int): return x
    """,
    class_with_a_name_beyond_ascii="""
        class Überweisung(BaseTool):
            name: str = "t"
            description: str = "Count."
            args_schema = X  # error: tool-class (PydanticUserError)
            def _run(self, x: int): return x
    """,
    undeclared_attribute="""
        class T(BaseTool):
            name: str = "t"
            description: str = "Count."
            limit: int = 0
            def __init__(self, client):
                super().__init__()
                self.limit, self._cache = 3, {}
                self.client = client  # error: tool-class (ValueError)
            def _run(self, x: int): return x
        T(None)
    """,
    hint_defined_in_a_function="""
        def make():
            class Query(BaseModel): x: int
            @tool
            def t(query: "Query"): "Find."  # error: unresolvable-hint (NameError)
        make()
    """,
    state_hint_for_type_checkers="""
        if TYPE_CHECKING:
            from decimal import Decimal
        class S(AgentState):
            total: "Decimal"  # error: unresolvable-hint (NameError)
        create_agent(model, state_schema=S)
    """,
)
def test_making_a_tool(case):
    check(case)


@cases(
    args="""
        @tool
        def t(args: list[str]): "Run."  # error: tool-parameter (TypeError)
        create_agent(calling("t", v__args=["a"]), [t]).invoke(QUESTION)
    """,
    runtime_as_text="""
        @tool
        def t(runtime: str): "Run."  # error: tool-parameter (AssertionError)
        assert "Error" not in answer(create_agent(calling("t", runtime="python"), [t]).invoke(QUESTION))
    """,
    parameter_not_in_schema="""
        @tool(args_schema=X)
        def t(number: int): return "ok"  # error: tool-parameter (TypeError)
        create_agent(calling("t", x=1), [t]).invoke(QUESTION)
    """,
    field_not_in_function="""
        class T(BaseTool):
            name: str = "t"
            description: str = "Count."
            args_schema: type[BaseModel] = X
            def _run(self): return "ok"  # error: tool-parameter (TypeError)
        create_agent(calling("t", x=1), [T()]).invoke(QUESTION)
    """,
    simple_tool_with_two="""
        def add(a, b): return a + b  # error: tool-parameter (TypeError)
        Tool("t", add, "Add.").invoke("1")
    """,
    names_that_work="""
        class Run(BaseModel):
            args: list[str]
        @tool(args_schema=Run, description="Run.")
        def t(args, config: RunnableConfig, runtime: ToolRuntime, tool_call_id: Annotated[str, InjectedToolCallId]):
            return "ok"
        assert answer(create_agent(calling("t", args=[]), [t]).invoke(QUESTION)) == "ok"
    """,
    optional_config="""
        @tool
        def t(config: Optional[RunnableConfig] = None):  # warning: tool-injection (AssertionError)
            "Count."
            return str(config is None)
        assert answer(create_agent(calling("t"), [t]).invoke(QUESTION)) == "False"
    """,
    runtime_of_a_node="""
        @tool
        def t(runtime: Runtime): "Count."  # error: tool-injection (PydanticInvalidForJsonSchema)
        t.args
    """,
    marker_as_type="""
        @tool
        def t(state: InjectedState): "Count."  # error: tool-injection (PydanticInvalidForJsonSchema)
        t.args
    """,
    runtime_without_hint="""
        def f(x, runtime): return "ok"  # error: tool-injection (TypeError)
        t = StructuredTool.from_function(f, name="t", args_schema=X)
        create_agent(calling("t", x=1), [t]).invoke(QUESTION)
    """,
    runtime_of_a_class_with_schema="""
        class T(BaseTool):
            name: str = "t"
            description: str = "Count."
            args_schema: type[BaseModel] = X
            def _run(self, x, runtime: ToolRuntime): return "ok"  # error: tool-injection (TypeError)
        create_agent(calling("t", x=1), [T()]).invoke(QUESTION)
    """,
    call_id_beside_a_schema="""
        @tool(args_schema=X)
        def t(x, call: Annotated[str, InjectedToolCallId]): return "ok"  # error: tool-injection (TypeError)
        create_agent(calling("t", x=1), [t]).invoke(QUESTION)
    """,
    store_that_the_agent_lacks="""
        from langchain.tools import InjectedStore
        @tool
        def t(store: Annotated[Any, InjectedStore]): "Remember."
        create_agent(calling("t"), [t]).invoke(QUESTION)  # error: missing-store (ValueError)
    """,
    optional_inside_annotated={
        "hints.py": "State = Annotated[dict | None, InjectedState]",
        "graph.py": """
            from hints import State
            @tool
            def t(state: State = None, runtime: Annotated[ToolRuntime | None, InjectedToolArg] = None):
                "Count."
                return str(len(state["messages"]) + len(runtime.state["messages"]))
            assert not t.args and answer(create_agent(calling("t"), [t]).invoke(QUESTION)) == "4"
        """,
    },
)
def test_parameters(case):
    check(case)


@cases(
    messages_in_a_dict="""
        @tool
        def t(runtime: ToolRuntime):
            "Count."
            return {"messages": [ToolMessage("ok", tool_call_id="1")]}  # error: tool-return (AssertionError)
        assert answer(create_agent(calling("t"), [t]).invoke(QUESTION)) == "ok"
    """,
    wrong_message_in_a_command="""
        @tool
        def t():
            "Count."
            return Command(update={"messages": [AIMessage("ok")]})  # error: tool-return (ValueError)
        create_agent(calling("t"), [t]).invoke(QUESTION)
    """,
    command_for_the_parent="""
        @tool
        def t():
            "Hand over."
            return Command(goto="other", graph=Command.PARENT, update={"other_key": 1})
        create_agent(model, [t])
    """,
    error_without_artifact="""
        @tool(response_format="content_and_artifact")
        def t(x: int):
            "Count."
            if x < 0:
                return "negative"  # error: tool-return (ValueError)
            return "ok", [x]
        t.invoke({"x": -1})
    """,
    async_function_as_func="""
        async def f(x: int): "Count."
        t = StructuredTool.from_function(func=f, name="t")  # error: tool-return (AssertionError)
        assert "coroutine" not in answer(asyncio.run(create_agent(calling("t", x=1), [t]).ainvoke(QUESTION)))
    """,
    coroutine_handed_on="""
        async def f(x: int): return "ok"
        t = StructuredTool.from_function(coroutine=lambda x: f(x), name="t", args_schema=X)
        assert answer(asyncio.run(create_agent(calling("t", x=1), [t]).ainvoke(QUESTION))) == "ok"
    """,
    missing_await="""
        async def fetch(): return "ok"
        @tool
        async def t():
            "Count."
            return fetch()  # error: unawaited-return (AssertionError)
        assert answer(asyncio.run(create_agent(calling("t"), [t]).ainvoke(QUESTION))) == "ok"
    """,
)
def test_results(case):
    check(case)


TOOLS = """
    @tool(response_format="content_and_artifact")
    def find(x: int):
        "Find."
        return "ok", [x]
    @tool
    async def wait(x: int): "Wait."
    @tool
    def count(runtime: ToolRuntime): "Count."
"""


@cases(
    **{
        name: {"tools.py": TOOLS, "graph.py": f"from tools import count, find, wait\ndef main():\n    {line}\nmain()"}
        for name, line in {
            "artifact": 'return find.invoke({"x": 1}).artifact  # error: direct-tool-call (AttributeError)',
            "whole_call": 'find.invoke({"type": "tool_call", "id": "1", "name": "find", "args": {"x": 1}}).artifact',
            "keywords": "find.invoke(x=1)  # error: direct-tool-call (TypeError)",
            "missing_argument": 'find.invoke({"y": 1})  # error: direct-tool-call (ValidationError)',
            "async_tool": 'wait.invoke({"x": 1})  # error: direct-tool-call (NotImplementedError)',
            "runtime": "count.invoke({})  # error: direct-tool-call (ValidationError)",
            "called": "return find(x=1)  # error: direct-tool-call (TypeError)",
            "its_function": "find.func(1)",
        }.items()
    }
)
def test_direct_calls(case):
    check(case)


LOOP = """
        builder = StateGraph(MessagesState).add_node(ask).add_node("tools", tools)
        builder.add_edge(START, "ask").add_conditional_edges("ask", tools_condition).add_edge("tools", "ask")
"""


@cases(
    bound_but_not_in_the_node=f"""
        @tool
        def t(): "Count."
        tracker = calling("t")
        def ask(state):
            bound = tracker.bind_tools([ok, t])  # error: unanswered-tool-call (AssertionError)
            return {{"messages": bound.invoke(state["messages"])}}
        tools = ToolNode([ok])
        {LOOP}
        assert "Error" not in answer(builder.compile().invoke(QUESTION))
    """,
    key_that_the_graph_lacks=f"""
        @tool
        def t(zone: Annotated[str, InjectedState("zone")]): "Count."; return zone  # error: undeclared-read (KeyError)
        tracker = calling("t")
        def ask(state): return {{"messages": tracker.invoke(state["messages"])}}
        tools = ToolNode([t]).with_fallbacks([ToolNode([t])])
        {LOOP}
        builder.compile().invoke(QUESTION)
    """,
    async_tool=f"""
        @tool
        async def t(): "Count."
        tracker = calling("t")
        def ask(state): return {{"messages": tracker.invoke(state["messages"])}}
        tools = ToolNode([t])
        {LOOP}
        builder.compile().invoke(QUESTION)  # error: sync-async-mismatch (NotImplementedError)
    """,
    conversation_under_another_key="""
        class S(TypedDict):
            chat: list
        builder = StateGraph(S).add_node("tools", ToolNode([ok]))  # error: undeclared-read (ValueError)
        builder.add_edge(START, "tools").compile().invoke({"chat": [calling("ok", x=1).invoke("Hi")]})
    """,
    node_that_runs_the_calls="""
        t = tool(ok)
        tracker = calling("ok", x=1).bind_tools([t])
        def ask(state):
            reply = tracker.invoke(state["messages"])
            return {"messages": [reply, *(t.invoke(call) for call in reply.tool_calls)]}
        assert answer(StateGraph(MessagesState).add_node(ask).add_edge(START, "ask").compile().invoke(QUESTION))
    """,
)
def test_tools_of_a_graph(case):
    check(case)


def test_a_call_is_found_in_a_file_that_names_no_library():
    files = {
        "tools.py": "from langchain.tools import tool\n@tool\ndef find(x: int): 'Find.'",
        "report.py": "import tools\ndef report(): return tools.find(x=1)",
    }
    assert fired(files, "direct-tool-call", preamble="", paths=["report.py"]) == ["tools.find(x=1)"]
