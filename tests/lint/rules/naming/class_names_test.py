import pytest

from tests.support.conventions import STATE, findings
from tests.support.lint import lint_files

PASCAL = {"pyproject.toml": '[tool.agentme]\nstate-style = "pascal"'}


def state_findings(name, files=None, base="TypedDict"):
    return findings(
        "state-name", f"class {name}({base}):\n    a: int\nrefund_workflow = StateGraph({name})", files=files
    )


@pytest.mark.parametrize(
    ("name", "files", "new"),
    [
        ("OrderState", None, "order_workflow_state"),
        ("order_state", None, "order_workflow_state"),
        ("OrderWorkflowState", None, "order_workflow_state"),
        ("ResearchAgentState", None, "research_agent_state"),
        ("_OrderState", None, "_order_workflow_state"),
        ("State", None, "refund_workflow_state"),
        ("AgentState", None, "refund_workflow_state"),
        ("workflow_state", None, "refund_workflow_state"),
        ("shared_state", None, "refund_workflow_state"),
        ("order_workflow_state", PASCAL, "OrderWorkflowState"),
        ("OrderState", PASCAL, "OrderWorkflowState"),
        ("GlobalState", PASCAL, "RefundWorkflowState"),
    ],
)
def test_a_misnamed_state_gets_a_new_name(name, files, new):
    [finding] = state_findings(name, files)
    assert (finding.place.text, finding.fix.new) == (name, new)


@pytest.mark.parametrize("base", ["TypedDict", "BaseModel", "MessagesState"])
@pytest.mark.parametrize(("name", "files"), [("order_workflow_state", None), ("OrderAgentState", PASCAL)])
def test_a_well_named_state_passes(name, files, base):
    assert state_findings(name, files, base) == []


@pytest.mark.parametrize("state", ["dict", "MessagesState", "dict[str, int]", "Annotated[list, operator.add]"])
def test_a_borrowed_state_fires(state):
    [finding] = findings("state-name", f"refund_workflow = StateGraph({state})")
    assert finding.place.text == state and "refund_workflow_state" in finding.help


@pytest.mark.parametrize(
    "code",
    ["def build(state): return StateGraph(state)", "from other import State\nb = StateGraph(State)", "StateGraph(f())"],
)
def test_an_unknown_state_is_left_alone(code):
    assert findings("state-name", code) == []


@pytest.mark.parametrize(
    "action", ["inner", "lambda state: inner.invoke(state)", "registry.find()", "lambda s: given.graph.invoke(s)"]
)
@pytest.mark.parametrize(("name", "count"), [("search_state", 0), ("common_state", 1), ("SearchState", 1)])
def test_a_subgraph_needs_only_the_short_ending(action, name, count):
    code = f"""
        class {name}(TypedDict):
            a: int
        inner = StateGraph({name}).add_node("a", lambda state: state).compile()
        outer = StateGraph(review_workflow_state).add_node("search_step", {action})
    """
    assert len(findings("state-name", STATE, code)) == count


def test_a_state_is_reported_once_where_it_is_defined():
    files = {"states.py": "@dataclass\nclass OrderState:\n    a: int"}
    code = "from states import OrderState as S\na = StateGraph(S)\nb = StateGraph(state_schema=S)"
    [finding] = findings("state-name", code, files=files)
    assert finding.place.path.name == "states.py" and len(finding.related) == 2


IN_CLASS = "class {}:\n    def _build(self):\n        self.graph = StateGraph(dict)"


@pytest.mark.parametrize(
    "code",
    [
        *map(IN_CLASS.format, ["MainWorkflow", "AgentGraph", "ProcessFlow", "Workflow1", "RunGraph", "OrderGraph"]),
        "workflow = StateGraph(dict)",
        "my_workflow = StateGraph(dict)",
        "def build_workflow():\n    return StateGraph(dict)",
        "graph = StateGraph(dict).compile()",
    ],
)
def test_an_unnamed_workflow_fires(code):
    assert len(findings("workflow-name", code)) == 1


@pytest.mark.parametrize(
    "code",
    [
        IN_CLASS.format("OrderWorkflow"),
        "order_workflow = StateGraph(dict)\ngraph = order_workflow.compile()",
        "order_workflow = StateGraph(dict).add_node('a', f).compile()",
        "def make():\n    order_workflow = StateGraph(dict).add_node('a', f).compile()",
        "def build_order_workflow():\n    builder = StateGraph(dict)",
        "class OrderWorkflow(StateGraph):\n    def __init__(self):\n        super().__init__(dict)",
        "def new():\n    return StateGraph(dict)\ndef build_order_workflow():\n    new().add_node('a', f)",
        "def wire(builder: StateGraph):\n    builder.add_node('a', f)",
    ],
)
def test_a_named_workflow_passes(code):
    assert findings("workflow-name", code) == []


def test_the_folder_may_name_the_workflow():
    files = {f"{folder}/graph.py": "builder = StateGraph(dict)" for folder in ("order_workflow", "main_workflow")}
    assert [each.place.path.parent.name for each in findings("workflow-name", files=files)] == ["main_workflow"]


def test_a_workflow_name_is_suggested_from_what_is_there():
    [finding] = findings("workflow-name", IN_CLASS.format("OrderGraph"))
    assert "`OrderWorkflow`" in finding.help


WRAPPER = "class {}:\n    def __init__(self, model):\n        self.agent = create_deep_agent(model)"


@pytest.mark.parametrize("name", ["Agent", "MainAgent", "MyAgent", "Agent1", "Researcher", "research_agent"])
def test_a_misnamed_agent_fires(name):
    assert [each.place.text for each in findings("agent-name", WRAPPER.format(name))] == [name]


@pytest.mark.parametrize(
    "code",
    [
        "import deepagents\nclass Agent:\n    def run(self): return deepagents.create_deep_agent().invoke({})",
        "class Agent:\n    def f(self):\n        from deepagents import create_deep_agent as d\n        self.a = d()",
        "class MainAgent:\n    def build(self): return create_deep_agent()",
        "from making import make\nclass Agent:\n    def __init__(self): self.a = make()",
    ],
)
def test_an_agent_is_found_in_any_spelling(code):
    assert len(findings("agent-name", code, files={"making.py": "def make(): return create_deep_agent()"})) == 1


@pytest.mark.parametrize(
    "code",
    [
        WRAPPER.format("PolicyAgent"),
        WRAPPER.format("_SQLReviewAgent"),
        WRAPPER.format("Agent").replace("create_deep_agent", "something_else"),
        WRAPPER.format("OrderWorkflow") + "\n        self.graph = StateGraph(dict)",
        "class Factory:\n    def make(self): return create_deep_agent()",
    ],
)
def test_other_classes_pass(code):
    assert findings("agent-name", code) == []


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("WorkflowManager", "Name the builder something like `order_triage_workflow`."),
        ("RefundGraphFactory", "Name the builder `refund_workflow`."),
        ("RefundGraph", "Rename the class `RefundGraph` to `RefundWorkflow`."),
    ],
)
def test_a_class_that_only_manages_a_workflow_lends_it_no_name(name, advice):
    code = f"class {name}:\n    def build(self):\n        builder = StateGraph(MessagesState)"
    assert [finding.help for finding in lint_files(code, "workflow-name")] == [advice]


def test_a_state_that_the_graphs_of_two_files_share_is_named_after_neither():
    files = {f"{name}.py": f"from state import State\n{name}_workflow = StateGraph(State)" for name in ("pay", "ship")}
    [finding] = lint_files(files | {"state.py": "class State(TypedDict): ..."}, "state-name")
    assert finding.fix is None and "pay" not in finding.help
