from collections.abc import Iterator

from agentme_tools.lint.call_subjects import INVOCATIONS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, first_interrupt
from agentme_tools.workflow.model.effects import is_command
from agentme_tools.workflow.model.workflow import INVOKING_METHODS, Invocation


@subject_rule(
    INVOCATIONS,
    severity="error",
    summary="A graph without a checkpointer is resumed.",
    explanation="""
        The graph pauses as usual but saves nothing, so `Command(resume=...)` raises RuntimeError.

        The rule fires only where the source itself resumes that graph: a subgraph uses its parent's checkpointer, and
        a server supplies its own. It is a warning where nothing is seen to pause the graph.
    """,
    bad="""
        def ask_step(state):
            return {"status": interrupt("Approve?")}

        builder = StateGraph(order_state)
        builder.add_node(ask_step)
        builder.add_edge(START, "ask_step")
        graph = builder.compile()
        config = {"configurable": {"thread_id": "1"}}
        graph.invoke({}, config)
        graph.invoke(Command(resume="approved"), config)
    """,
    good="""
        def ask_step(state):
            return {"status": interrupt("Approve?")}

        builder = StateGraph(order_state)
        builder.add_node(ask_step)
        builder.add_edge(START, "ask_step")
        graph = builder.compile(checkpointer=InMemorySaver())
        config = {"configurable": {"thread_id": "1"}}
        graph.invoke({}, config)
        graph.invoke(Command(resume="approved"), config)
    """,
    preamble=PREAMBLE,
)
def check(invocation: Invocation, context: Context) -> Iterator[Finding]:
    if invocation.input is None or invocation.method not in INVOKING_METHODS or not invocation.lacks("checkpointer"):
        return
    stops_itself = any(map(invocation.option, ("interrupt_before", "interrupt_after")))
    for given in invocation.input.options:
        resumes = is_command(given) and given.argument(None, "resume") is not None
        if (resumes or (stops_itself and given.constant is None)) and not invocation.inside_node:
            yield Finding(
                invocation.compilation.place,
                f"This graph is resumed but has no checkpointer, "
                f"so resuming raises {'RuntimeError' if resumes else 'EmptyInputError'}.",
                "Compile it with one, such as `checkpointer=InMemorySaver()`, and pass a `thread_id`.",
                [Related(invocation.place, "it is resumed here")],
                None if stops_itself or _may_pause(invocation) else "warning",
            )


def _may_pause(invocation: Invocation) -> bool:
    workflow = invocation.workflow
    asks_approval = any(map(invocation.option, ("middleware", "interrupt_on")))
    return (
        asks_approval or bool(first_interrupt(workflow)) or not all(node.behaviour.followed for node in workflow.nodes)
    )
