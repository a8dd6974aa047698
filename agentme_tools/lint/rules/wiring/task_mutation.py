from collections.abc import Iterator

from agentme_tools.lint.call_subjects import RUNNABLES
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, checkpointer_of
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.tasks import changed_arguments
from agentme_tools.workflow.model.workflow import Workflow

_EXAMPLE = """
        from langgraph.func import entrypoint, task

        @task
        def add_item(basket, item):
            BODY

        @entrypoint(checkpointer=InMemorySaver())
        def order_workflow(item):
            basket = []
            CALLadd_item(basket, item).result()
            interrupt("Send the order?")
            return basket

        config = {"configurable": {"thread_id": "1"}}
        order_workflow.invoke("tea", config)
        assert order_workflow.invoke(Command(resume=True), config) == ["tea"]
"""


@subject_rule(
    RUNNABLES,
    severity="warning",
    summary="A `@task` changes its argument, and the caller relies on that.",
    explanation="""
        On resume, a task that has finished isn't run again: LangGraph hands back its saved result. Whatever else it did
        to its arguments is then missing.
    """,
    bad=_EXAMPLE.replace("BODY", "basket.append(item)").replace("CALL", ""),
    good=_EXAMPLE.replace("BODY", "return [*basket, item]").replace("CALL", "basket = "),
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    if not any(map(checkpointer_of, workflow.compilations)):
        return
    for body in (node.behaviour for node in workflow.nodes):
        for call in (call for call in body.log.named("call") if call.calls_task):
            for name, given, change in changed_arguments(call):
                is_returned = any(_holds(returned.shape, given) for returned in body.returns)
                if is_returned or any(use.place.start >= call.place.end for use in call.of(given)):
                    yield Finding(
                        change,
                        f"This changes the task's argument `{name}`, which doesn't happen again on resume.",
                        "Return the new value, and use the task's result.",
                        [Related(call.place, "the caller goes on using the argument")],
                    )


def _holds(value: Shape, part: Shape) -> bool:
    inner = [*(element.shape for element in value.elements), *(item for _, item in value.entries)]
    return any(option.value is part.value for shape in (value, *inner) for option in shape.options)
