from collections.abc import Iterator

from agentme_tools.lint.call_subjects import RUNNABLES
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE
from agentme_tools.workflow.analysis.savers import is_saver
from agentme_tools.workflow.model.server import CONFIG_NAME, served_near
from agentme_tools.workflow.model.workflow import Workflow

_BUILDER = 'builder = StateGraph(order_state).add_node(load_step).add_edge(START, "load_step")\n'
_CONFIG = '{"graphs": {"orders": "./graph.py:graph"}}'


@subject_rule(
    RUNNABLES,
    severity="warning",
    summary="A graph that `langgraph.json` serves has a checkpointer of its own.",
    explanation="""
        LangGraph's server keeps the checkpoints itself. `langgraph dev` refuses to load such a graph, and a deployment
        ignores its checkpointer.
    """,
    bad={"graph.py": f"{_BUILDER}graph = builder.compile(checkpointer=InMemorySaver())", CONFIG_NAME: _CONFIG},
    good={"graph.py": f"{_BUILDER}graph = builder.compile()", CONFIG_NAME: _CONFIG},
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    places = [made.place for made in workflow.compilations if "checkpointer" in made.options]
    for served in context.shared(served_near, context.project, context.path) if places else ():
        graph = context.unit.module_names(served.path).get(served.variable)
        saver = graph.argument(None, "checkpointer") if graph and graph.place in places else None
        if graph and saver and is_saver(saver):
            yield Finding(
                graph.place,
                f"The served graph `{served.name}` has a checkpointer of its own, so `langgraph dev` refuses it.",
                "Serve a graph that is compiled without a checkpointer, and compile another for your own calls.",
                [Related(served.place, "it is served here")],
            )
