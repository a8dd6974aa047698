import pytest

from tests.support.conventions import STATE, body, findings, injected, node_findings, one_node
from tests.support.lint import lint_files

PLAIN = body('return {"draft": state["draft"].strip()}')
MODEL = 'llm = ChatOpenAI(model="m")\n'
CALLS_MODEL = MODEL + body('return {"draft": llm.invoke(state["draft"]).content}')


@pytest.mark.parametrize(
    "name",
    ["draft_llm", "parse2_step", "web_search_tool", "batch_evaluate_agent", "evaluate_tone_llm", "evaluate_tone"],
)
def test_a_name_with_a_role_passes(name):
    assert node_findings("node-role", name, PLAIN) == []


@pytest.mark.parametrize(
    ("name", "code", "action", "new"),
    [
        ("parse", PLAIN, "work", "parse_step"),
        ("Parse Order", PLAIN, "work", "parse_order_step"),
        ("MLflow_Export", PLAIN, "work", "mlflow_export_step"),
        ("H2O_ML", PLAIN, "work", "h2o_ml_step"),
        ("plan", MODEL + body('ctx.get_agent("a")', "agents.append(1)", "llm.invoke(state)"), "work", "plan_llm"),
        ("parse_node", PLAIN, "work", "parse_step"),
        ("parse__step", PLAIN, "work", "parse_step"),
        ("1_parse_step", PLAIN, "work", "parse_step"),
        ("DraftReplyLLM", PLAIN, "work", "draft_reply_llm"),
        ("evaluateTone", CALLS_MODEL, "work", "evaluate_tone"),
        ("WriterAgent", CALLS_MODEL, "work", "writer_llm"),
        ("draft", CALLS_MODEL, "work", "draft_llm"),
        ("agent", CALLS_MODEL.replace("work", "draft_reply"), "draft_reply", "draft_reply_llm"),
        ("draft", MODEL, "PROMPT | llm | StrOutputParser()", "draft_llm"),
        ("draft", MODEL + body("return (PROMPT | llm.bind_tools([])).with_retry().invoke(state)"), "work", "draft_llm"),
        ("count", body('return {"attempts": len(re.findall("a", json.dumps(state["notes"])))}'), "work", "count_step"),
        ("fetch", body('return requests.get(state["draft"]).json()'), "work", "fetch_tool"),
        ("find", "@tool\ndef look(q): ...\n" + body("return look.invoke(state)"), "work", "find_tool"),
        ("search", "", "ToolNode([])", "search_tool"),
        ("tools", "", "ToolNode([])", "run_tools_tool"),
        ("research", body("return create_deep_agent().invoke(state)"), "work", "research_agent"),
        ("check_tone", body('return {"tone": FINE}'), "work", "evaluate_tone"),
        ("tone", "@judge\n" + body("return unknown(state)"), "work", "evaluate_tone"),
        ("parse", body("return helper(state)"), "work", None),
        ("parse", "import some_sdk\n" + body('return some_sdk.call(state["draft"])'), "work", None),
        ("parse", "from elsewhere import work", "work", None),
        ("parse", CALLS_MODEL.replace("work", "ask") + "\n" + body('list(map(ask, state["notes"]))'), "work", None),
        ("process", PLAIN, "work", None),
        ("résumé", PLAIN, "work", None),
    ],
)
def test_the_new_name_comes_from_the_body(name, code, action, new):
    [finding] = node_findings("node-role", name, code, action)
    assert finding.place.text == f'"{name}"'
    assert (finding.fix and finding.fix.new) == new
    assert new is None or f"`{new}`" in finding.help


def test_a_model_is_found_through_helpers_in_other_files():
    files = {
        "writing.py": "from provider import complete\ndef write(text):\n    return complete(text)",
        "provider.py": "def complete(text):\n    return init_chat_model('m').invoke(text)",
    }
    code = "from writing import write\n" + body('return {"draft": write(state["draft"])}')
    [finding] = node_findings("node-role", "draft", code, files=files)
    assert finding.fix.new == "draft_llm"


def test_a_taken_name_is_not_requested():
    [finding] = findings("node-role", STATE, PLAIN, one_node("parse"), 'review_workflow.add_node("parse_step", work)')
    assert finding.fix is None and "taken" in finding.help


def test_names_from_constants_enums_and_functions_are_checked():
    found = findings(
        "node-role",
        STATE,
        PLAIN,
        """
        class Step(StrEnum):
            PARSE = "parse"
        TRIM = "trim"
        def build(name):
            builder = StateGraph(review_workflow_state)
            builder.add_node(Step.PARSE, work).add_node(TRIM, work).add_node(work).add_node(name, work)
        """,
    )
    assert [each.place.text for each in found] == ["Step.PARSE", "TRIM", "work"]


@pytest.mark.parametrize("name", ["node1", "process", "run", "run_step", "node2_llm", "step_1", "a_step", "evaluate_2"])
def test_a_generic_name_fires(name):
    assert len(node_findings("node-generic-name", name, PLAIN)) == 1


@pytest.mark.parametrize("name", ["process_refund_step", "run_tests_tool", "s3_tool", "qa_llm", "draft", "检索"])
def test_a_descriptive_name_passes(name):
    assert node_findings("node-generic-name", name, PLAIN) == []


@pytest.mark.parametrize(
    ("code", "action", "new"),
    [
        (PLAIN, "work", "parse_step"),
        (PLAIN.replace("work", "_work"), "_work", "_parse_step"),
        ("@judge\n" + PLAIN, "work", "parse_step"),
        (PLAIN, "partial(work)", "parse_step"),
        ("class Nodes:\n    async def parse(self, state): ...", "Nodes().parse", "parse_step"),
    ],
)
def test_a_function_of_another_name_fires(code, action, new):
    [finding] = node_findings("node-function-name", "parse_step", code, action)
    assert finding.fix.new == new


@pytest.mark.parametrize(
    ("code", "action"),
    [
        ("def _parse_step(state): ...", "_parse_step"),
        ("", "lambda state: {}"),
        ("", "ToolNode([])"),
        ("", "StateGraph(review_workflow_state).compile()"),
        ("class Parser:\n    def __call__(self, state): ...", "Parser()"),
        ("def make():\n    def node(state): ...\n    return node", "make()"),
        (
            "def timed(f):\n    def wrapper(s): return f(s)\n    return wrapper\n@timed\ndef parse_step(s): ...",
            "parse_step",
        ),
        ("from elsewhere import parse", "parse"),
    ],
)
def test_what_has_no_name_of_its_own_is_exempt(code, action):
    assert node_findings("node-function-name", "parse_step", code, action) == []


def test_a_shared_function_is_not_renamed():
    second = 'review_workflow.add_node("trim_step", {})'
    found = findings("node-function-name", STATE, PLAIN, one_node("parse_step"), second.format("work"))
    assert [each.fix for each in found] == [None, None]
    bound = "partial(work)"
    assert findings("node-function-name", STATE, PLAIN, one_node("parse_step", bound), second.format(bound)) == []


@pytest.mark.parametrize(
    ("name", "code", "action", "advice"),
    [
        ("draft_step", CALLS_MODEL, "work", "draft_llm"),
        ("draft_tool", CALLS_MODEL, "work", "draft_llm"),
        ("draft_step", MODEL + "def ask(q): return llm.invoke(q)\n" + body('ask("a")'), "work", "draft_llm"),
        ("draft_step", MODEL + body("for chunk in llm.stream(state): print(chunk)"), "work", "draft_llm"),
        ("draft_step", "class Own(ChatOpenAI): ...\n" + body("Own().invoke(state)"), "work", "draft_llm"),
        ("draft_step", body("runtime.context.model.invoke(state)", head="def work(state, runtime):"), "work", "_llm"),
        ("draft_step", "import openai\n" + body("openai.OpenAI().chat.completions.create()"), "work", "draft_llm"),
        ("draft_step", body("return create_deep_agent().invoke(state)"), "work", "draft_agent"),
        ("draft_step", "def ask(): client.chat.completions.create()\n" + body("return ask()"), "work", "draft_llm"),
        ("search_step", "", "ToolNode([])", "search_tool"),
        ("evaluate_search", "", "ToolNode([])", "_tool"),
        ("research_agent", MODEL, "create_react_agent(llm, [])", "create_deep_agent"),
        ("research_agent", body('return create_agent("m").invoke(state)'), "work", "create_deep_agent"),
        ("research_agent", CALLS_MODEL, "work", "research_llm"),
        ("research_agent", CALLS_MODEL, "StateGraph(dict).add_node(work).compile()", "create_deep_agent"),
        ("check_tone_llm", MODEL + body('return {"tone": ask_judge(llm, "c", "s")}'), "work", "evaluate_tone"),
        ("check_tone_step", body('return Command(update={"tone": FINE})'), "work", "evaluate_tone"),
        ("check_tone_step", body("return FINE"), "work", "evaluate_tone"),
    ],
)
def test_a_body_that_contradicts_its_role_fires(name, code, action, advice):
    [finding] = node_findings("node-role-mismatch", name, code, action)
    assert advice in finding.help


@pytest.mark.parametrize(
    ("parameters", "call", "count"),
    [
        ("model", "model.invoke(state)", 1),
        ("writer: BaseChatModel", "await writer.ainvoke(state)", 1),
        ("writer: BaseChatModel | None", "(PROMPT | writer).batch([state])", 1),
        ("make: Callable[[], BaseChatModel]", "make().invoke(state)", 1),
        ("get_llm", "get_llm().invoke(state)", 1),
        ("writer", "writer.with_structured_output(dict).invoke(state)", 1),
        ("llm_with_tools", "llm_with_tools.invoke(state)", 1),
        ("writer", "(PROMPT | writer).invoke(state)", 1),
        ("writer", "(await writer.ainvoke(state)).content", 1),
        ("writer", "writer.invoke([HumanMessage(state)])", 1),
        ("writer", "writer.invoke(state)", 0),
        ("search_tool", "search_tool.invoke(state).content", 0),
        ("retriever", "retriever.invoke(state)", 0),
        ("embedding_model", "embedding_model.invoke(state)", 0),
        ("model", "model.predict(state)", 0),
        ("model", "model.get_num_tokens(state)", 0),
        ("model", "PROMPT.invoke(state)", 0),
    ],
)
def test_an_injected_model_is_known_by_its_type_use_or_name(parameters, call, count):
    code = injected(call, parameters=parameters)
    assert len(findings("node-role-mismatch", STATE, 'NAME = "draft_step"', code)) == count


@pytest.mark.parametrize(
    ("name", "code", "action"),
    [
        ("draft_llm", CALLS_MODEL, "work"),
        ("draft_llm", PLAIN, "work"),
        ("draft", CALLS_MODEL, "work"),
        ("evaluate_tone_step", CALLS_MODEL, "work"),
        ("search_tool", "", "ToolNode([])"),
        ("research_agent", "", "create_deep_agent()"),
        ("research_agent", "agent = create_deep_agent()\n" + body("return agent.invoke(state)"), "work"),
        ("research_agent", MODEL + body("llm.invoke(state)", "return given.invoke(state)"), "work"),
        ("report_step", body('return {"history": [state["evaluate_draft_result"]]}'), "work"),
        ("report_step", body('return {"report": {"verdict": "OK", "findings": state["notes"]}}'), "work"),
        ("research_agent", MODEL + body("llm.invoke(state)", "return given.agent.run(state)"), "work"),
        ("reset_step", body('return {"evaluate_draft_result": None}'), "work"),
    ],
)
def test_a_body_that_may_suit_its_role_passes(name, code, action):
    assert node_findings("node-role-mismatch", name, code, action) == []


@pytest.mark.parametrize(
    ("name", "code", "new"),
    [
        ("draft_step", "import asyncio\n" + MODEL + body("asyncio.to_thread(llm.invoke, state)"), "draft_llm"),
        ("draft_step", MODEL + body("loop.run_in_executor(None, llm.invoke, state)"), "draft_llm"),
        ("research_llm", body("return create_deep_agent().invoke(state)"), "research_agent"),
    ],
)
def test_a_model_in_a_thread_and_an_agent_in_an_llm_contradict(name, code, new):
    [finding] = node_findings("node-role-mismatch", name, code)
    assert f"`{new}`" in finding.help


def test_a_node_that_may_run_an_agent_besides_a_model_is_not_made_an_llm():
    code = MODEL + body("given.agent.run(state)", "return llm.invoke(state)")
    assert "`research_agent`" in node_findings("node-role", "ResearchAgent", code)[0].help
    assert node_findings("node-role", "research", code)[0].fix is None


def test_the_example_for_a_generic_name_has_the_role_of_the_body():
    [finding] = node_findings("node-generic-name", "agent", CALLS_MODEL)
    assert "_llm`" in finding.help


def test_a_node_is_reported_where_it_is_named_and_not_in_a_shared_wrapper():
    code = """
        class Base:
            def add(self, function, name=None):
                chosen = name or function.__name__
                self.graph.add_node(chosen, lambda state: function(state))

        class Orders(Base):
            def fetch(self, state): ...
            def build(self):
                self.graph = StateGraph(MessagesState)
                self.add(self.fetch)
                self.add(self.fetch, "again")
    """
    assert [finding.place.text for finding in lint_files(code, "node-role")] == ["self.fetch", '"again"']
