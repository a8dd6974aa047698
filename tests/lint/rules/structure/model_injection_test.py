import pytest

from tests.support.conventions import STATE, body, findings, injected, node_findings

MODEL = 'llm = ChatOpenAI(model="m")\n'
FILES = {"models.py": MODEL + '@cache\ndef get_model():\n    return init_chat_model("m")'}
CALL = "return llm.invoke(state)"


def check(code, action="work"):
    return node_findings("model-injection", "draft_llm", code, action, FILES)


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (body(MODEL.strip(), CALL), "builds"),
        (body("return (PROMPT | ChatOpenAI().bind_tools([]) | unknown).invoke(state)"), "builds"),
        (body('return ask_judge(init_chat_model("m"), "c", "s")'), "builds"),
        (body('return create_deep_agent(model="openai:m").invoke(state)'), "builds"),
        (body("llm = ChatOpenAI() if state else init_chat_model()", CALL), "builds"),
        ("from models import get_model\n" + body("return get_model().invoke(state)"), "builds"),
        (body("from models import get_model", "return get_model().invoke(state)"), "builds"),
        ("llm = None\n" + body("global llm", "if llm is None: llm = ChatOpenAI()", CALL), "builds"),
        (MODEL + body(CALL), "module-level"),
        (MODEL + body("llm.invoke(state)", CALL), "module-level"),
        (MODEL + "chain = PROMPT | llm\n" + body("return chain.invoke(state)"), "module-level"),
        (MODEL + "agent = create_deep_agent(model=llm)\n" + body("return agent.invoke(state)"), "module-level"),
        (MODEL + "work = lambda state: llm.invoke(state)", "module-level"),
        (MODEL + "work = PROMPT | llm", "module-level"),
        ("from models import llm\n" + body(CALL), "module-level"),
        ("import models\n" + body("return models.llm.invoke(state)"), "module-level"),
        ("from models import get_model\nllm = get_model()\n" + body(CALL), "module-level"),
    ],
)
def test_a_fixed_model_fires(code, said):
    [finding] = check(code)
    assert said in finding.message
    assert finding.place.path.name == "graph.py"


HOLDER = "class Nodes:\n    def __init__(self, given): self.given = given\n    def work(self, state): return {}\n"


@pytest.mark.parametrize(
    ("code", "action"),
    [
        (MODEL + body(CALL, head="def work(state, llm):"), "partial(work, llm=llm)"),
        (MODEL + body(CALL, head="def work(state, llm):"), "lambda state: work(state, llm)"),
        (MODEL + body(CALL, head="def work(state, llm=llm):"), "work"),
        (body("return runtime.context.model.invoke(state)", head="def work(state, runtime):"), "work"),
        (
            body('llm = config["configurable"].get("llm") or ChatOpenAI()', CALL, head="def work(state, config):"),
            "work",
        ),
        ("def make(llm):\n    return lambda state: llm.invoke(state)", "make(ChatOpenAI())"),
        ("def make(get):\n    return lambda state: get().invoke(state)", "make(lambda: ChatOpenAI())"),
        ("def make(get):\n    return lambda state: get().invoke(state)", "make(ChatOpenAI)"),
        ("def make(get):\n    return lambda state: get().invoke(state)", 'make(partial(ChatOpenAI, model="m"))'),
        (MODEL + HOLDER.format("(PROMPT | self.given).invoke(state)"), "Nodes(llm).work"),
        ("from models import get_model\n" + HOLDER.format("self.given().invoke(state)"), "Nodes(get_model).work"),
        (
            "class Provider:\n    def chat(self): return ChatOpenAI()\n" + HOLDER.format("self.given.chat().invoke(1)"),
            "Nodes(Provider()).work",
        ),
        (body("return PROMPT.invoke(state)"), "work"),
    ],
)
def test_an_injected_model_passes(code, action):
    assert check(code, action) == []


@pytest.mark.parametrize(
    "line", ["model.invoke(state)", "(model or ChatOpenAI()).invoke(state)", "create_deep_agent(model).invoke(state)"]
)
def test_a_parameter_of_the_builder_is_injected(line):
    code = injected(line, parameters="model=None")
    assert findings("model-injection", STATE, 'NAME = "draft_llm"', code, "graph = build_review_workflow()") == []


def test_a_method_that_builds_its_model_fires():
    code = """
        class ReviewWorkflow:
            def __init__(self):
                self.graph = StateGraph(review_workflow_state).add_node(self.draft_llm).compile()
            def _model(self):
                return ChatOpenAI()
            def draft_llm(self, state):
                return self._model().invoke(state)
    """
    assert len(findings("model-injection", STATE, code)) == 1


def test_a_model_that_is_handed_to_a_library_counts():
    library = "from langchain_openai import ChatOpenAI\nfrom trustcall import create_extractor\n"
    [finding] = check(library + MODEL + body("return create_extractor(llm).invoke(state)"))
    assert "module-level" in finding.message
    given = body("return create_extractor(runtime.context.llm or llm).invoke(state)", head="def work(state, runtime):")
    assert check(library + MODEL + given) == []
