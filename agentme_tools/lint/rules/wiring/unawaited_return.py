from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, behaviours, subject
from agentme_tools.workflow.model import Workflow

_ASYNC_METHODS = ("ainvoke", "abatch")


@workflow_rule(
    severity="error",
    summary="A node or router returns a coroutine.",
    explanation="""
        LangGraph awaits an `async def` once, and nothing that it returns. A missing `await`, or a lambda or plain
        wrapper around an async function, hands it a coroutine where it expects an update.
    """,
    bad="""
        async def fetch_order():
            return {"total": 40}

        async def fetch_step(state):
            return fetch_order()

        builder = StateGraph(order_state)
        builder.add_node(fetch_step)
        builder.add_edge(START, "fetch_step")
        asyncio.run(builder.compile().ainvoke({}))
    """,
    good="""
        async def fetch_order():
            return {"total": 40}

        async def fetch_step(state):
            return await fetch_order()

        builder = StateGraph(order_state)
        builder.add_node(fetch_step)
        builder.add_edge(START, "fetch_step")
        asyncio.run(builder.compile().ainvoke({}))
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for name, behaviour in behaviours(workflow):
        for returned in behaviour.returns:
            shape = returned.shape
            is_async_call = (
                shape.step == "()"
                and shape.parent is not None
                and (shape.parent.step in _ASYNC_METHODS or returned.place.text.partition("(")[0].endswith(".ainvoke"))
            )
            if shape.kind != "coroutine" and not is_async_call:
                continue
            effect = "can't route by it" if behaviour.is_router else "raises InvalidUpdateError"
            cure = (
                "Write `return await ...`."
                if behaviour.is_async
                else "Use an `async def` that awaits the call, or bind arguments with `functools.partial`."
            )
            yield Finding(
                shape.place
                if returned.place.contains(shape.place)
                else behaviour.place
                if behaviour.is_wrapped
                else returned.place,
                f"{subject(name, behaviour)} returns a coroutine that nothing awaits. LangGraph {effect}.",
                cure,
                [Related(behaviour.place, "it is added here")],
            )
