from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, behaviours, checkpointer_of, interrupts_in
from agentme_tools.workflow.model.effects import is_command
from agentme_tools.workflow.model.workflow import Workflow


@workflow_rule(
    severity="error",
    summary="A graph without a checkpointer is resumed.",
    explanation="""
        The graph pauses as usual but saves nothing, so `Command(resume=...)` raises RuntimeError.

        The rule fires only where the source itself resumes that graph: a subgraph uses its parent's checkpointer, and
        a server supplies its own.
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
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    stops_itself = any(name.startswith("interrupt_") for each in workflow.compilations for name in each.options)
    if not (stops_itself or _interrupts(workflow)):
        return
    for invocation in workflow.invocations:
        checkpointer = checkpointer_of(invocation.compilation)
        if invocation.inside_node or not (checkpointer is None or checkpointer.constant in (None, False)):
            continue
        for given in invocation.input.options if invocation.input else ():
            resumes = is_command(given) and given.argument(None, "resume") is not None
            if resumes or (stops_itself and given.constant is None):
                yield Finding(
                    invocation.compilation.place,
                    f"This graph is resumed but has no checkpointer, "
                    f"so resuming raises {'RuntimeError' if resumes else 'EmptyInputError'}.",
                    "Compile it with one, such as `checkpointer=InMemorySaver()`, and pass a `thread_id`.",
                    [Related(invocation.place, "it is resumed here")],
                )


def _interrupts(workflow: Workflow) -> bool:
    return any(not each.followed or any(interrupts_in(each)) for _, each in behaviours(workflow))
