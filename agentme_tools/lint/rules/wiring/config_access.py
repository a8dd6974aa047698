from collections.abc import Iterator

from agentme_tools.lint.call_subjects import RUNNABLES
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE
from agentme_tools.workflow.analysis.runtime_parts import misreads_of_config
from agentme_tools.workflow.model.workflow import Workflow

_EXAMPLE = """
        def shop_step(state, config: RunnableConfig):
            return {"status": READ}

        graph = StateGraph(order_state).add_node(shop_step).add_edge(START, "shop_step").compile()
        graph.invoke({}, {"shop": "north"})
"""


@subject_rule(
    RUNNABLES,
    severity="error",
    summary="A node or a tool reads a key of its own from the top of the config.",
    explanation="""
        The config is a dict with a few fixed keys. `thread_id` and whatever else the caller passes arrive under
        `configurable`, even if they were passed at the top. `.get()` raises nothing but never finds the key: that is
        a warning.
    """,
    bad=_EXAMPLE.replace("READ", 'config["shop"]'),
    good=_EXAMPLE.replace("READ", 'config["configurable"]["shop"]'),
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for read in (read for behaviour in workflow.callbacks for read in misreads_of_config(behaviour)):
        key = read.member
        cure = f'Write `config["{key}"]`.' if key in read.given.members else f'Write `config["configurable"]["{key}"]`.'
        if read.cause == "type" and key:
            yield Finding(read.place, f"The config is a dict, so {read.consequence}.", cure)
        elif read.cause == "member":
            effect = "That raises KeyError." if read.raises else "It is never found."
            message = f"The top of a node's config never has `{key}`. {effect}"
            yield Finding(read.place, message, cure, severity=None if read.raises else "warning")
