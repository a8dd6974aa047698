"""Prompts that are filled wrongly, and their near misses."""

from tests.support.commands import agentme
from tests.support.lint import lint_files, write_project
from tests.support.prompts import PREAMBLE, cases, check


@cases(
    constant_of_another_module={
        "texts.py": 'INTRO = "Advise on {plant}."\nADVICE = INTRO + " It is {season}."',
        "graph.py": """
            import texts
            def advise(plant):
                return texts.ADVICE.format(
                    plant=plant,
                    saeson="spring",  # error: prompt-variable (KeyError)
                )
            advise("ferns")
        """,
    },
    partials_in_a_closure="""
        def make_node(llm):
            def node(state):
                prompt = ChatPromptTemplate.from_messages([("system", "On {symbol}."), MessagesPlaceholder("messages")])
                prompt = prompt.partial(ticker="X")
                return (prompt | llm).invoke(state["messages"])  # error: prompt-variable (TypeError)
            return node
        make_node(fake())(HI)
    """,
    partial_that_is_thrown_away="""
        prompt = PromptTemplate(template="{a} {b}", input_variables=["a"])
        prompt.partial(b=1)
        prompt.invoke({"a": 1})  # error: prompt-variable (KeyError)
    """,
    chain_of_an_instance="""
        class Adviser:
            def __init__(self, llm):
                self.chain = (ChatPromptTemplate.from_template("{a} {b}") | llm | StrOutputParser()).with_retry(
                    retry_if_exception_type=(OSError,)
                )
            async def ask(self):
                return await self.chain.ainvoke({"a": 1})  # error: prompt-variable (KeyError)
        asyncio.run(Adviser(fake()).ask())
    """,
    whole_state_as_the_input="""
        chain = ChatPromptTemplate([("human", "{text} {season}")]) | fake()
        def node(state): return {"text": chain.invoke(state).content}  # error: prompt-variable (KeyError)
        one_node(node).invoke({"text": "t"})
    """,
    dict_piped_into_a_prompt="""
        prompt = PromptTemplate.from_template("{context} {question}")
        chain = {"question": lambda text: text} | prompt  # error: prompt-variable (KeyError)
        chain.invoke("q")
    """,
    file_beside_the_module={
        "prompts/advice.md": "Advise on {plant} in {season}.",
        "graph.py": """
            ADVICE = (Path(__file__).resolve().parent / "prompts" / "advice.md").read_text().strip()
            ADVICE.format(plant="ferns")  # error: prompt-variable (KeyError)
        """,
    },
    file_opened_by_a_helper={
        "advice.txt": 'Answer like {"litres": 2} for {plant}.',
        "graph.py": """
            def load(name):
                with open(os.path.join(os.path.dirname(__file__), f"{name}.txt")) as file:
                    return file.read()
            load("advice").format(plant="ferns")  # error: prompt-braces (KeyError)
        """,
    },
    f_string_with_an_unknown_part="""
        def advise(today):
            text = textwrap.dedent(f"  Today is {today}. Advise on {{plant}} in {{season}}.")
            return text.format(plant="ferns")  # error: prompt-variable (KeyError)
        advise("Monday")
    """,
    template_passed_to_a_helper="""
        def fill(template, plant): return template.format(plant=plant)  # error: prompt-variable (KeyError)
        fill("{plant} in {season}", "ferns")
    """,
    default_of_a_setting="""
        from langgraph.runtime import Runtime
        @dataclass
        class Settings:
            system_prompt: str = field(default="It is {now}.")
            @classmethod
            def of(cls, config): return cls(**config.get("own", {}))
        def node(state, runtime: Runtime[Settings]):
            runtime.context.system_prompt.format(time="noon")  # error: prompt-variable
        def ask(config): Settings.of(config).system_prompt.format(time="noon")  # error: prompt-variable (KeyError)
        ask({})
    """,
    dict_in_place_of_keywords="""
        ChatPromptTemplate([("human", "{a}")]).format_messages({"a": 1})  # error: prompt-variable (TypeError)
    """,
    string_for_a_placeholder="""
        ChatPromptTemplate([MessagesPlaceholder("past")]).invoke({"past": "hi"})  # error: prompt-variable (ValueError)
    """,
    unknown_role="""
        ChatPromptTemplate([("sytem", "Be brief.")])  # error: invalid-message (ValueError)
    """,
    nested_json="""
        ChatPromptTemplate([("system", 'Like {"a": {"b": 1}}.')])  # error: prompt-braces (ValueError)
    """,
    lone_brace="""
        "Close it with } after {what}.".format(what="it")  # error: prompt-braces (ValueError)
    """,
    doubled_placeholder="""
        prompt = PromptTemplate.from_template("On {{plant}}: {question}")
        filled = prompt.invoke({"plant": "fern", "question": ""})  # warning: prompt-value-unused (AssertionError)
        assert "fern" in filled.text
    """,
    value_that_is_left_over="""
        PROMPT = "On {plant}."
        assert PROMPT.format(plant="fern", season="spring") == "On fern."
    """,
    slip_for_a_mustache_template="""
        prompt = SystemMessagePromptTemplate.from_template("On {{plant}}{{#dry}}!{{/dry}}", "mustache")
        assert "fern" in prompt.format(plnt="fern", dry=True).content  # warning: prompt-value-unused (AssertionError)
    """,
    message_pasted_into_the_template="""
        def node(state):
            question = state["messages"][-1].content  # warning: prompt-from-data (KeyError)
            return {"messages": (ChatPromptTemplate([("human", f"Answer: {question}")]) | fake()).invoke({})}
        one_node(node, MessagesState).invoke({"messages": ["What is {x}?"]})
    """,
    prompt_of_a_react_agent="""
        from langgraph.prebuilt import create_react_agent
        prompt = ChatPromptTemplate([("system", "It is {season}."), MessagesPlaceholder("messages")])
        create_react_agent(fake(), [], prompt=prompt).invoke(HI)  # error: prompt-variable (KeyError)
    """,
    prompt_of_a_react_agent_with_its_own_state={
        "advisers.py": """
            from langgraph.prebuilt import create_react_agent
            from langgraph.prebuilt.chat_agent_executor import AgentState
            class Garden(AgentState):
                season: str
            def make(llm):
                prompt = ChatPromptTemplate([("system", "{saeson} {plant}"), ("placeholder", "{messages}")])
                return create_react_agent(
                    llm,
                    [],
                    state_schema=Garden,
                    prompt=prompt.partial(plant="ferns"),  # error: prompt-variable (KeyError)
                )
        """,
        "graph.py": """
            from advisers import make
            make(fake()).invoke({**HI, "season": "spring"})
        """,
    },
)
def test_faults(case):
    check(case)


@cases(
    every_way_to_give_a_value="""
        prompt = ChatPromptTemplate(
            [("system", "{a}"), MessagesPlaceholder("h", optional=True), ("placeholder", "{p}"), "{b} {c}"],
            partial_variables={"c": 1},
        )
        values = {"extra": 1}
        values["b"] = 2
        prompt.partial(a="1").invoke(values)
        PromptTemplate.from_template("{only}").invoke("bare")
    """,
    values_that_are_not_known="""
        def advise(**values): return "{a} {b}".format(a=1, **values)
        def fill(values): values.update(json.loads('{"b": 1}'))
        def ask():
            values = {"a": 1}
            fill(values)
            return PromptTemplate.from_template("{a} {b}").invoke(values)
        advise(**json.loads('{"b": 1}')), ask()
    """,
    formats_and_fields="""
        import datetime
        "{0} {a.real:>{w}} {b[0]!r} {day:%d %b} {{x}} {n: d}".format(1, a=1, w=2, b="b", day=datetime.date.min, n=1)
    """,
    braces_that_are_plain_text="""
        ChatPromptTemplate([SystemMessage('{"a": 1}'), ("human", "{b}")]).invoke({"b": '{"c": 1}'})
        PromptTemplate.from_template('{"a": 1} {{b}}', template_format="mustache").format(b="x")
        escaped = '{"a": 1}'.replace("{", "{{").replace("}", "}}")
        PromptTemplate.from_template(f"{escaped} {{b}}").format(b=1)
    """,
    values_assigned_to_the_template="""
        prompt = PromptTemplate.from_template("{a} {b}")
        prompt.partial_variables = {"a": 1}
        prompt.format(b=2)
    """,
    picture="""
        blocks = [{"type": "image_url", "image_url": {"url": "{link}"}}, {"type": "text", "text": "{question}"}]
        ChatPromptTemplate([("human", blocks)]).format_messages(link="data:,", question="?")
    """,
    filled_in_two_rounds="""
        first = "{a} {{b}}".format(a=1)
        assert first.format(b=2) == "1 2"
    """,
    exclusive_templates_and_values="""
        def advise(is_long):
            template = "{a} {b}" if is_long else "{a}"
            if is_long:
                return template.format(a=1, b=2)
            return template.format(a=1)
        advise(True), advise(False)
    """,
    prompt_after_another_link="""
        (RunnableLambda(lambda text: {"a": text, "b": 1}) | PromptTemplate.from_template("{a} {b}")).invoke("x")
    """,
    prompts_that_a_react_agents_state_fills="""
        from langgraph.prebuilt import create_react_agent
        from langgraph.prebuilt.chat_agent_executor import AgentState
        class Garden(AgentState):
            season: str
        prompt = ChatPromptTemplate([("system", "{season} {remaining_steps}"), MessagesPlaceholder("messages")])
        create_react_agent(fake(), [], prompt=prompt, state_schema=Garden).invoke({**HI, "season": "spring"})
        create_react_agent(fake(), [], prompt=prompt.partial(season="spring")).invoke(HI)
        create_react_agent(fake(), [], prompt=(lambda state: {**state, "season": "spring"}) | prompt).invoke(HI)
        create_react_agent(fake(), [], prompt="Answer like {this}.").invoke(HI)
        trimmed = ChatPromptTemplate([MessagesPlaceholder("llm_input_messages")])
        def trim(state): return {"llm_input_messages": state["messages"][-1:]}
        create_react_agent(fake(), [], prompt=trimmed, pre_model_hook=trim).invoke(HI)
    """,
)
def test_correct_code(case):
    check(case)


def test_the_fix_doubles_literal_braces_and_leaves_variables(tmp_path):
    texts = 'INTRO = "Advise."\nADVICE = INTRO + """\nLike {"plant": {plant}, "care": {"litres": 2}}.\n"""\n'
    write_project(tmp_path, {"texts.py": texts, "graph.py": "from texts import ADVICE\nADVICE.format(plant='fern')\n"})
    assert agentme("lint", str(tmp_path), "--select", "prompts", "--fix").exit_code == 0
    fixed = {}
    exec((tmp_path / "texts.py").read_text(), fixed)
    assert fixed["ADVICE"].format(plant="fern") == 'Advise.\nLike {"plant": fern, "care": {"litres": 2}}.\n'


def test_what_may_be_a_variable_or_stands_in_an_f_string_is_not_fixed():
    case = """
        PromptTemplate.from_template("On { plant }.")
        PromptTemplate.from_template(f"{os.sep} Like {{'a': 1}}.")
    """
    assert [finding.fix for finding in lint_files(case, "prompt-braces", preamble=PREAMBLE)] == [None, None]


def test_a_file_outside_the_project_is_not_read(tmp_path):
    (tmp_path / "private.txt").write_text('{"a": 1}')
    case = '(Path(__file__).parents[1] / "private.txt").read_text().format(b=1)'
    assert lint_files(case, "prompts", preamble=PREAMBLE, root=tmp_path / "project") == []
