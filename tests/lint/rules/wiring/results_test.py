"""Faults in how a graph's result or stream is read or awaited, and their near misses."""

from tests.support.prompts import cases, check


@cases(
    result_as_an_object="""
        one_node(a, Model).invoke({"x": 1}).x  # error: result-access (AttributeError)
    """,
    result_read_by_a_helper="""
        def show(result): return result["output"]  # error: result-key (KeyError)
        show(asyncio.run(create_agent(fake()).ainvoke(HI)))
    """,
    structured_response_without_a_format="""
        create_agent(fake()).invoke(HI)["structured_response"]  # error: result-key (KeyError)
    """,
    key_that_the_output_schema_hides="""
        class Shown(TypedDict):
            x: int
        graph = StateGraph(State, output_schema=Shown).add_node(a).add_edge(START, "a").compile()
        assert graph.invoke({"x": 1}).get("log")  # warning: result-key (AssertionError)
    """,
    key_of_a_snapshot="""
        for snapshot in one_node(a, checkpointer=InMemorySaver()).get_state_history(THREAD):
            snapshot.values.get("logs")  # warning: result-key
    """,
    snapshot_as_a_dict="""
        one_node(a, checkpointer=InMemorySaver()).get_state(THREAD)["log"]  # error: result-access (TypeError)
    """,
    update_as_the_state="""
        [chunk["log"] for chunk in one_node(a).stream({})]  # error: result-key (KeyError)
    """,
    node_of_the_old_agent="""
        agent = create_agent(fake())
        assert any("agent" in chunk for chunk in agent.stream(HI))  # warning: result-key (AssertionError)
    """,
    name_that_no_streamed_node_has="""
        for mode, data in create_agent(fake()).stream(HI, stream_mode=["messages", "updates"]):
            if mode == "messages":
                token, metadata = data
                print(metadata["langgraph_node"] == "agent")  # warning: result-key
            elif mode == "updates":
                print([node in ("model", "tool") for node, update in data.items()])  # warning: result-key
    """,
    token_without_its_metadata="""
        for token in create_agent(fake()).stream(HI, stream_mode="messages"):
            token.content  # error: result-access (AttributeError)
    """,
    mode_unpacked_from_a_single_mode="""
        for mode, data in one_node(a).stream({}, stream_mode="updates"): pass  # error: result-access (ValueError)
    """,
    async_stream_in_a_plain_loop="""
        for chunk in one_node(a).astream({}): pass  # error: unawaited-call (TypeError)
    """,
    sync_result_awaited="""
        async def main(): await one_node(a).invoke({})  # error: unawaited-call (TypeError)
        asyncio.run(main())
    """,
    prompt_not_awaited="""
        async def node(state):
            messages = ChatPromptTemplate(["{a}"]).aformat_messages(a=1)
            return {"log": messages + ["more"]}  # error: unawaited-call (TypeError)
        asyncio.run(one_node(node).ainvoke({}))
    """,
    coroutine_written_to_the_state="""
        async def node(state):
            reply = fake().ainvoke("?")
            return {"messages": [reply]}  # error: unawaited-return (NotImplementedError)
        asyncio.run(one_node(node, MessagesState).ainvoke(HI))
    """,
    own_coroutine_thrown_away="""
        saved = []
        async def save(): saved.append(1)
        async def node(state): save()  # error: unawaited-call (AssertionError)
        asyncio.run(one_node(node).ainvoke({}))
        assert saved
    """,
)
def test_results(case):
    check(case)


@cases(
    every_shape_of_a_stream="""
        graph = one_node(a)
        for namespace, (token, metadata) in graph.stream({}, stream_mode="messages", subgraphs=True): token.content
        for mode, data in graph.stream({}, stream_mode=["values", "updates"]): data.get("n")
        for chunk in graph.stream({}): chunk["n"]["log"], chunk.get("__interrupt__"), chunk.items()
        for part in graph.stream({}, version="v2"): part["type"]
        graph.invoke({}, version="v2").value["log"], graph.invoke({}, stream_mode="updates")[0]
    """,
    chunk_whose_length_is_tested="""
        for chunk in one_node(a).stream({}, stream_mode=["values"], subgraphs=True):
            if len(chunk) == 2:
                mode, data = chunk
    """,
    keys_that_the_caller_adds="""
        first, second = one_node(a).invoke({}), one_node(a).invoke({})
        first["seconds"] = 1
        second.update(seconds=2)
        print(first["seconds"] + second["seconds"])
    """,
    key_that_is_tested_first="""
        result = one_node(a).invoke({})
        print(result["output"] if "output" in result else result["log"])
    """,
    coroutines_awaited_later="""
        async def main():
            graph = one_node(a)
            first, second = graph.ainvoke({}), asyncio.create_task(graph.ainvoke({}))
            return (await first)["log"], await second, await asyncio.gather(*[graph.ainvoke({}) for _ in "ab"])
        asyncio.run(main())
    """,
)
def test_correct_code(case):
    check(case)
