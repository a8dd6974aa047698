"""Faults in what models are given and in how messages are read and written, and their near misses."""

from tests.support.prompts import cases, check


@cases(
    state_given_to_a_model="""
        llm = fake().bind_tools([])
        def node(state): return {"messages": llm.invoke(state)}  # error: model-input (ValueError)
        one_node(node, MessagesState).invoke(HI)
    """,
    dict_given_to_a_declared_model="""
        def ask(llm: BaseChatModel):
            return llm.with_retry().invoke({"role": "user", "content": "hi"})  # error: model-input (ValueError)
        ask(fake())
    """,
    template_given_to_a_model="""
        fake().invoke(ChatPromptTemplate([("human", "hi")]))  # error: model-input (ValueError)
    """,
    history_nested_in_a_list="""
        def node(state):
            fake().invoke([SystemMessage("Hi"), state["messages"]])  # error: invalid-message (NotImplementedError)
        one_node(node, MessagesState).invoke(HI)
    """,
    structured_answer_in_messages="""
        async def node(state):
            pest = await fake(NAMES_PEST).with_structured_output(Pest).ainvoke("?")
            return Command(update={"messages": pest})  # error: invalid-message (NotImplementedError)
        asyncio.run(one_node(node, MessagesState).ainvoke(HI))
    """,
    reply_as_a_messages_content="""
        def node(state):
            return {"messages": [AIMessage(content=fake().invoke("?"))]}  # error: invalid-message (ValidationError)
        one_node(node, MessagesState).invoke(HI)
    """,
    input_message_without_content="""
        agent = create_agent(fake())
        agent.invoke({"messages": [{"role": "user", "text": "hi"}]})  # error: invalid-message (ValueError)
    """,
    message_of_the_state_as_a_dict="""
        def last_text(messages): return messages[-1].get("content")  # error: message-access (AttributeError)
        one_node(lambda state: {"messages": last_text(state["messages"])}, MessagesState).invoke(HI)
    """,
    messages_of_a_result_as_dicts="""
        for message in reversed(create_agent(fake()).invoke(HI)["messages"][1:]):
            print(message["role"])  # error: message-access (TypeError)
    """,
    reply_as_a_string="""
        json.loads((PromptTemplate.from_template("{a}") | fake()).invoke("a"))  # error: message-access (TypeError)
    """,
    parsed_text_as_a_message="""
        (fake() | StrOutputParser()).invoke("a").content  # error: message-access (AttributeError)
    """,
    structured_answer_as_a_dict="""
        fake(NAMES_PEST).with_structured_output(Pest).invoke("?")["name"]  # error: message-access (TypeError)
    """,
    field_that_the_schema_lacks="""
        fake(NAMES_PEST).with_structured_output(Pest).invoke("?").content  # error: result-key (AttributeError)
    """,
    trimmed_list_returned="""
        def node(state):
            kept = trim_messages(state["messages"], max_tokens=1, token_counter=len)
            return {"messages": [*kept, fake().invoke(kept)]}  # warning: messages-not-removed (AssertionError)
        assert len(one_node(node, MessagesState).invoke({"messages": ["a", "b"]})["messages"]) == 2
    """,
    schema_after_retry="""
        fake().with_retry().with_config(tags=[]).with_structured_output(Pest)  # error: wrapped-model (AttributeError)
    """,
    chain_as_an_agents_model="""
        def water() -> str: "Water the bed."
        chain = ChatPromptTemplate([("placeholder", "{messages}")]) | fake()
        create_agent(chain, [water]).invoke(HI)  # error: wrapped-model (AttributeError)
    """,
)
def test_faults(case):
    check(case)


@cases(
    inputs_that_a_model_takes="""
        fake().invoke([{"role": "user", "content": "x"}, ("ai", "y"), "z", ToolMessage("t", tool_call_id="1")])
        (ChatPromptTemplate([("placeholder", "{messages}")]) | fake()).invoke(HI)
    """,
    type_tested_first="""
        def node(state):
            if isinstance(state["messages"][-1], dict):
                return {"messages": state["messages"][-1]["content"]}
            reply = fake().invoke("?")
            return {"messages": reply.content if hasattr(reply, "content") else reply.strip()}
        one_node(node, MessagesState).invoke(HI)
    """,
    type_tested_by_a_helper="""
        def text_of(message): return message.get("content") if isinstance(message, dict) else message.content
        text_of(fake().invoke("?"))
    """,
    type_told_by_a_pattern_or_a_handler="""
        match first := fake().invoke("?"):
            case dict(): first["content"]
        try:
            fake().invoke("?")["content"]
        except (TypeError, KeyError):
            pass
    """,
    dicts_without_add_messages="""
        one_node(lambda state: {"text": state["log"][-1]["content"]}).invoke({"log": [{"content": "x"}]})
    """,
    slices_that_do_their_job="""
        one_node(lambda state: {"messages": fake().invoke(state["messages"][-2:])}, MessagesState).invoke(HI)
        one_node(lambda state: {"messages": Overwrite(state["messages"][-2:])}, MessagesState).invoke(HI)
        def node(state): return {"messages": [RemoveMessage(id="__remove_all__"), *state["messages"][-2:]]}
        one_node(node, MessagesState).invoke(HI)
    """,
    raw_answer="""
        def node(state):
            answer = fake(NAMES_PEST).with_structured_output(Pest, include_raw=True).invoke("?")
            return {"messages": [answer["raw"], answer["parsed"].name, answer["parsed"].model_dump_json()]}
        one_node(node, MessagesState).invoke(HI)
    """,
    wrappers_that_pass_the_methods_on="""
        fake().with_config(tags=[]).bind(stop=[]).with_fallbacks([fake()]).bind_tools([]).with_retry().invoke("x")
    """,
    variable_that_may_hold_either="""
        def ask(cached):
            answer = json.loads(cached) if cached else fake().invoke("?")
            return answer["content"] if len(cached) else answer.content
        ask(""), ask('{"content": 1}')
    """,
)
def test_correct_code(case):
    check(case)
