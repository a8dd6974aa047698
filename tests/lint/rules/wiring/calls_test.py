"""Faults in how graphs, agents and entrypoints are called, and their near misses."""

from tests.support.prompts import cases, check

SHOP = """
        @dataclass
        class Shop:
            tax: int = 1
        def price(state, runtime): return {"x": runtime.context.tax}
        graph = StateGraph(State, context_schema=Shop).add_node(price).add_edge(START, "price").compile()
"""
CUSTOMER = """
        class Customer(BaseModel):
            name: str = Field(..., description="Who asks.")
            language: str = Field("en")
        agent = create_agent(fake(), context_schema=Customer)
"""
FILES = """
        from deepagents import create_deep_agent
        from deepagents.backends import CompositeBackend, StateBackend, StoreBackend
        from langgraph.store.memory import InMemoryStore
        def saving():
            call = {"name": "write_file", "args": {"file_path": "/kept/a", "content": "b"}, "id": "1"}
            return fake(AIMessage("", tool_calls=[call]))
        kept = StoreBackend(namespace=lambda runtime: ("files",))
"""
SQLITE = """
        import sqlite3
        from langgraph.checkpoint.sqlite import SqliteSaver
        from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
"""


@cases(
    string_as_the_input="""
        create_agent(fake()).invoke("hi")  # error: graph-input (InvalidUpdateError)
    """,
    key_of_the_old_agents="""
        result = create_agent(fake()).invoke({"input": "hi"})  # error: graph-input (AssertionError)
        assert result["messages"][0].type == "human"
    """,
    key_that_the_input_schema_hides="""
        class Given(TypedDict):
            x: int
        graph = StateGraph(State, input_schema=Given).add_node(a).add_edge(START, "a").compile()
        assert "text" in graph.invoke({"x": 1, "text": "t"})  # warning: graph-input (AssertionError)
    """,
    key_of_an_update="""
        graph = one_node(a, checkpointer=InMemorySaver())
        graph.update_state(THREAD, {"txet": "t"}, as_node="n")  # error: graph-input (AssertionError)
        assert graph.get_state(THREAD).values.get("text")
    """,
    string_as_the_config="""
        one_node(a).invoke({}, "thread-1")  # error: call-option (AttributeError)
    """,
    limit_as_a_keyword="""
        graph = StateGraph(State).add_sequence([a, b, c]).add_edge(START, "a").compile()
        assert "c" not in graph.invoke({}, recursion_limit=1)["log"]  # error: call-option (AssertionError)
    """,
    limit_inside_configurable="""
        graph = StateGraph(State).add_sequence([a, b, c]).add_edge(START, "a").compile()
        config = RunnableConfig(configurable={"recursion_limit": 1})  # error: call-option (AssertionError)
        assert "c" not in graph.with_config(config).invoke({})["log"]
    """,
    agent_without_a_thread="""
        create_agent(fake(), checkpointer=InMemorySaver()).invoke(HI)  # error: missing-thread-id (ValueError)
    """,
    flat_thread_for_get_state="""
        one_node(a, checkpointer=InMemorySaver()).get_state({"thread_id": "1"})  # error: missing-thread-id (KeyError)
    """,
    context_of_a_caller_in_another_file={
        "shop.py": SHOP,
        "graph.py": """
            from shop import graph
            def handle():
                graph.invoke({}, {"configurable": {"tax": 2}})  # warning: missing-context (AttributeError)
            handle()
        """,
    },
    context_of_a_hook="""
        from langchain.agents.middleware import dynamic_prompt
        @dynamic_prompt
        def greet(request): return request.runtime.context["user"]
        create_agent(fake(), middleware=[greet]).invoke(HI)  # error: missing-context (TypeError)
    """,
    field_that_the_context_lacks=SHOP.replace("context.tax}", "context.vat}  # error: context-field (AttributeError)")
    + """
        graph.invoke({}, context=Shop())
    """,
    thread_read_from_the_top_of_the_config="""
        def node(state, config): return {"text": config["thread_id"]}  # error: config-access (KeyError)
        one_node(node).invoke({}, THREAD)
    """,
    key_that_the_config_of_a_call_lacks="""
        def node(state, config: RunnableConfig): return {"text": config["configurable"]["user"]}
        one_node(node).invoke({}, {"user": "u"})
        one_node(node).invoke({}, THREAD)  # error: missing-context (KeyError)
    """,
    store_parameter="""
        def node(state, store): store.put(("a",), "b", {})
        builder = StateGraph(State).add_node(node).add_edge(START, "node")
        builder.compile().invoke({})  # error: missing-store (AttributeError)
    """,
    graph_that_a_subclass_makes_later={
        "base.py": """
            class Base:
                def __init__(self): self.graph = None
                def history(self, config):
                    return self.graph.get_state(config)  # warning: state-without-checkpointer (ValueError)
        """,
        "graph.py": """
            from base import Base
            class Helper(Base):
                def start(self): self.graph = create_agent(fake())
            helper = globals()["Helper"]()
            helper.start()
            helper.history(THREAD)
        """,
    },
    async_node_behind_a_wrapper={
        "shops/__init__.py": """
            import importlib
            LAZY = {"Shop": ".shop"}
            def __getattr__(name):
                if name not in LAZY:
                    raise AttributeError(name)
                return getattr(importlib.import_module(LAZY[name], __name__), name)
        """,
        "shops/shop.py": """
            class Shop:
                def __init__(self): self.graph = one_node(self.fetch)
                async def fetch(self, state): return {}
                def invoke(self, **values): return self._run(self.graph.invoke, values)
                def _run(self, method, values): return method(values)
        """,
        "graph.py": """
            from shops import Shop
            def search(): return Shop().invoke(x=1)  # error: async-node-sync-call (TypeError)
            search()
        """,
    },
    sync_saver_under_an_async_call=SQLITE
    + """
        graph = one_node(a, checkpointer=SqliteSaver(sqlite3.connect(":memory:", check_same_thread=False)))
        async def main(): await graph.aget_state(THREAD)  # error: unusable-checkpointer (NotImplementedError)
        asyncio.run(main())
    """,
    async_saver_under_a_sync_call=SQLITE
    + """
        async def main():
            async with AsyncSqliteSaver.from_conn_string(":memory:") as saver:
                one_node(a, checkpointer=saver).get_state(THREAD)  # error: unusable-checkpointer (InvalidStateError)
        asyncio.run(main())
    """,
    graph_returned_from_the_savers_block=SQLITE
    + """
        def build():
            with SqliteSaver.from_conn_string(":memory:") as saver:
                return one_node(a, checkpointer=saver)
        build().invoke({}, THREAD)  # error: unusable-checkpointer (ProgrammingError)
    """,
    connection_of_one_thread=SQLITE
    + """
        saver = SqliteSaver(sqlite3.connect(":memory:"))
        create_agent(fake(), checkpointer=saver).invoke(HI, THREAD)  # error: invalid-checkpointer (ProgrammingError)
    """,
    resumed_with_nothing="""
        graph = one_node(lambda state: {"text": interrupt("?")}, checkpointer=InMemorySaver())
        graph.invoke(Command(resume=None), THREAD)  # error: resume-value (UnboundLocalError)
    """,
    model_in_a_request_handler="""
        async def handle(llm: BaseChatModel): return llm.invoke("hi")  # warning: blocking-call
    """,
    sleep_in_a_helper_of_an_async_node="""
        def pause(state): time.sleep(0)  # warning: blocking-call
        async def node(state): pause(state)
        one_node(node)
    """,
    context_key_that_a_dataclass_refuses=SHOP
    + """
        graph.invoke({}, context={"tax": 2, "user": "u"})  # error: missing-context (TypeError)
    """,
    context_without_a_field_of_a_dataclass="""
        @dataclass(frozen=True)
        class Shop:
            tax: int = field(repr=False)
        graph = StateGraph(State, context_schema=Shop).add_node(a).add_edge(START, "a").compile()
        graph.invoke({}, context={})  # error: missing-context (TypeError)
    """,
    context_given_through_a_helper="""
        @dataclass
        class Shop:
            tax: int = 1
        def run(schema, context): create_agent(fake(), context_schema=schema).invoke(HI, context=context)
        run(Shop, {"txa": 1})  # error: missing-context (TypeError)
    """,
    context_without_a_field_of_a_model=CUSTOMER
    + """
        agent.invoke(HI, context=dict(language="de"))  # error: missing-context (ValidationError)
    """,
    slip_for_a_required_field=CUSTOMER
    + """
        agent.invoke(HI, context={"nmae": "u"})  # error: missing-context (ValidationError)
    """,
    context_keys_that_a_model_drops=CUSTOMER
    + """
        agent.invoke(HI, context={"name": "u", "langauge": "de"})  # error: missing-context
        agent.invoke(HI, context={"name": "u", "trace": 1})  # warning: missing-context
    """,
    store_backend_without_a_store=FILES
    + """
        create_deep_agent(saving(), backend=kept).invoke(HI)  # error: missing-store (AttributeError)
    """,
    route_to_a_store_backend=FILES
    + """
        backend = CompositeBackend(StateBackend(), {"/kept/": kept})
        create_deep_agent(saving(), backend=backend).invoke(HI)  # error: missing-store (AttributeError)
    """,
    store_backend_of_a_middleware=FILES
    + """
        from deepagents.middleware import FilesystemMiddleware
        files = FilesystemMiddleware(backend=kept)
        create_agent(saving(), middleware=[files]).invoke(HI)  # error: missing-store (AttributeError)
    """,
    call_in_a_thread="""
        agent = create_agent(fake(), checkpointer=InMemorySaver())
        async def ask():
            await asyncio.to_thread(agent.invoke, HI)  # error: missing-thread-id (ValueError)
        asyncio.run(ask())
    """,
    call_in_a_servers_pool="""
        from starlette.concurrency import run_in_threadpool
        async def ask():
            await run_in_threadpool(one_node(a).invoke, input="hi")  # error: graph-input (InvalidUpdateError)
        asyncio.run(ask())
    """,
    result_of_a_call_in_an_executor={
        "shop.py": "graph = StateGraph(State).add_node(a).add_edge(START, 'a').compile()",
        "graph.py": """
            from shop import graph
            async def ask():
                result = await asyncio.get_running_loop().run_in_executor(None, functools.partial(graph.invoke, {}))
                return result["lgo"]  # error: result-key (KeyError)
            asyncio.run(ask())
        """,
    },
    chain_that_a_node_runs_in_a_thread="""
        chain = ChatPromptTemplate([("human", "{text} {season}")]) | fake()
        async def node(state):
            await asyncio.to_thread(chain.invoke, state)  # error: prompt-variable (KeyError)
        asyncio.run(one_node(node).ainvoke({"text": "t"}))
    """,
)
def test_calling(case):
    check(case)


@cases(
    future_as_its_value="""
        @task
        def load(): return {"x": 1}
        @entrypoint()
        def flow(_): return load()["x"]  # error: unawaited-call (TypeError)
        flow.invoke(0)
    """,
    future_returned="""
        @task(name="load")
        def load(): return 1
        @entrypoint()
        def flow(_): return load()  # error: unawaited-return (AssertionError)
        assert flow.invoke(0) == 1
    """,
    task_at_the_top_level="""
        @task
        def load(): return 1
        load()  # error: not-runnable (RuntimeError)
    """,
    called_like_a_function="""
        @entrypoint()
        def flow(text): return text
        flow("x")  # error: not-runnable (TypeError)
    """,
    async_entrypoint="""
        @entrypoint()
        async def flow(text): return text
        flow.invoke("x")  # error: async-node-sync-call (TypeError)
    """,
    entrypoint_without_a_thread="""
        @entrypoint(checkpointer=InMemorySaver())
        def flow(text): return text
        flow.invoke("x")  # error: missing-thread-id (ValueError)
    """,
    entrypoint_resumed_without_a_checkpointer="""
        @entrypoint()  # error: resume-without-checkpointer (RuntimeError)
        def flow(text): return interrupt(text)
        flow.invoke(Command(resume=1), THREAD)
    """,
    interrupt_swallowed_in_an_entrypoint="""
        @entrypoint(checkpointer=InMemorySaver())
        def flow(text):
            try:
                return interrupt(text)
            except Exception:  # error: interrupt-swallowed (AssertionError)
                return "failed"
        assert flow.invoke("x", THREAD) != "failed"
    """,
)
def test_the_functional_api(case):
    check(case)


@cases(
    context_that_is_tested_or_inherited=SHOP
    + """
        def careful(state, runtime):
            if runtime.context is not None:
                return {"x": runtime.context.tax}
            return {"x": (runtime.context or Shop()).tax}
        one_node(careful).invoke({})
        def outer(state): return {"x": graph.invoke({})["x"]}
        one_node(outer).invoke({}, context=Shop())
    """,
    config_of_a_helper_that_is_filled_later={
        "configs.py": 'def new_config(): return {"configurable": {}}\ndef empty_config(): return {}',
        "graph.py": """
            from configs import empty_config, new_config
            graph = one_node(a, checkpointer=InMemorySaver())
            def ask(thread):
                first, second = new_config(), empty_config()
                first["configurable"]["thread_id"] = thread
                second.setdefault("configurable", {})["thread_id"] = thread
                return graph.invoke({}, first), graph.invoke({}, second)
            ask("1")
        """,
    },
    limit_that_a_node_reads="""
        def node(state, config): return {"x": config["configurable"]["recursion_limit"]}
        one_node(node).invoke({}, {"configurable": {"recursion_limit": 3}})
    """,
    checkpointer_assigned_later="""
        graph = one_node(a)
        graph.checkpointer = InMemorySaver()
        graph.get_state(THREAD).values.get("log")
    """,
    sync_call_in_a_thread="""
        graph = one_node(a)
        async def handle():
            def run(): return graph.invoke({})
            return await asyncio.to_thread(run), await asyncio.to_thread(lambda: graph.invoke({}))
        asyncio.run(handle())
    """,
    tasks_whose_results_are_used="""
        @task
        def add(basket):
            basket.append(1)
            return basket
        @entrypoint(checkpointer=InMemorySaver())
        def flow(text):
            basket = []
            basket = add(basket).result()
            return Pest(name=text + str([future.result() for future in [add([]), add([])]] + basket))
        flow.invoke("x", THREAD).name
    """,
    saver_used_by_a_helper_inside_its_block=SQLITE
    + """
        def ask(graph): return graph.invoke({}, THREAD)
        def main():
            with SqliteSaver.from_conn_string(":memory:") as saver:
                answer = ask(one_node(a, checkpointer=saver))
            return answer
        main()
    """,
    saver_kept_open_by_a_context_manager=SQLITE
    + """
        @contextlib.contextmanager
        def opened():
            with SqliteSaver.from_conn_string(":memory:") as saver:
                yield one_node(a, checkpointer=saver)
        with opened() as graph:
            graph.invoke({}, THREAD)
    """,
    contexts_that_fit="""
        from dataclasses import KW_ONLY, InitVar
        from typing import ClassVar
        from pydantic import ConfigDict, model_validator
        from pydantic.dataclasses import dataclass as checked
        @dataclass
        class Base:
            tax: int = 1
        @dataclass
        class Shop(Base):
            tax: int
            kind: ClassVar[str]
            _: KW_ONLY
            seed: InitVar[int] = 0
            tags: list = field(default_factory=list)
        @dataclass
        class Derived:
            total: int = field(init=False)
        class Undecorated(Base):
            note: str
        @checked
        class Lenient:
            tax: int = 1
        class Aliased(BaseModel):
            user_id: Annotated[str, Field(alias="user")]
        class Renamed(BaseModel):
            model_config = ConfigDict(alias_generator=str.upper)
            user: str
        class Filled(BaseModel):
            user: str
            @model_validator(mode="before")
            @classmethod
            def fill(cls, given): return {"user": given["login"]}
        class Plain(TypedDict):
            user: str
        def run(schema, context): create_agent(fake(), context_schema=schema).invoke(HI, context=context)
        run(Shop, {"seed": 1})
        run(Derived, {})
        run(Undecorated, {})
        run(Lenient, {"other": 1})
        run(Aliased, {"user": "u"})
        run(Renamed, {"USER": "u"})
        run(Filled, {"login": "u"})
        run(Plain, {"other": 1})
    """,
    context_that_is_filled_in_steps=CUSTOMER
    + """
        def ask(extra, name=None):
            agent.invoke(HI, context={"language": "de", **extra})
            context = {}
            if name:
                context["name"] = name
            agent.invoke(HI, context=context)
        ask({"name": "u"}, "u")
    """,
    store_backends_with_a_store=FILES
    + """
        create_deep_agent(saving(), backend=kept, store=InMemoryStore()).invoke(HI)
        own = StoreBackend(namespace=lambda runtime: ("files",), store=InMemoryStore())
        create_deep_agent(saving(), backend=own).invoke(HI)
        inner = create_deep_agent(saving(), backend=kept)
        def work(state): return inner.invoke(state)
        one_node(work, MessagesState, store=InMemoryStore()).invoke(HI)
        served = create_deep_agent(saving(), backend=kept)
    """,
    calls_in_threads=SQLITE
    + """
        async def node(state):
            reply = await asyncio.to_thread(fake().invoke, "hi")
            return {"text": reply.content}
        async def ask():
            async with AsyncSqliteSaver.from_conn_string(":memory:") as saver:
                graph = StateGraph(State).add_node(a).add_edge(START, "a").compile(saver)
                await graph.ainvoke({}, THREAD)
                waiting = asyncio.to_thread(graph.invoke, {}, config=THREAD)
                assert (await waiting)["log"]
                loop = asyncio.get_running_loop()
                assert (await loop.run_in_executor(None, graph.get_state, THREAD)).values["log"]
                both = await asyncio.gather(*(asyncio.to_thread(graph.get_state, THREAD) for _ in "ab"))
                assert both[0].values
            await one_node(node).ainvoke({})
        asyncio.run(ask())
    """,
)
def test_correct_code(case):
    check(case)
