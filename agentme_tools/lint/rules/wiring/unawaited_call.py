from collections.abc import Iterator

from agentme_tools.lint.call_subjects import MISREADS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, elsewhere
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE
from agentme_tools.workflow.analysis.misreads import Misread

_CURES = {
    "coroutine": "Put `await` before the call.",
    "future": "Take its `.result()`, or `await` it in an async function.",
    "stream": "Loop over it with a plain `for`, or call the async method.",
    "async stream": "Loop over it with `async for`.",
}


@subject_rule(
    MISREADS,
    severity="error",
    summary="A call's result is used without awaiting it, or is awaited though it needn't be.",
    explanation="""
        `ainvoke`, `aget_state`, `aformat_messages` and their kin give a coroutine, and a `@task` gives a future.
        Neither is the result, and a coroutine or a stream that is thrown away never runs. `astream` needs `async for`,
        `stream` a plain `for`, and the result of `invoke` can't be awaited.
    """,
    bad="""
        async def main():
            graph = StateGraph(order_state).add_node(load_step).add_edge(START, "load_step").compile()
            return graph.ainvoke({})["total"]

        asyncio.run(main())
    """,
    good="""
        async def main():
            graph = StateGraph(order_state).add_node(load_step).add_edge(START, "load_step").compile()
            return (await graph.ainvoke({}))["total"]

        asyncio.run(main())
    """,
    preamble=PREAMBLE,
)
def check(misread: Misread, context: Context) -> Iterator[Finding]:
    if misread.cause != "await":
        return
    given, use = misread.given, misread.use
    effect = "nothing runs when it is thrown away" if use.style == "discard" else misread.consequence
    yield Finding(
        use.place,
        f"This is {given.noun}, so {effect}.",
        _CURES.get(given.kind, "Call the async method, such as `ainvoke`, or remove `await`."),
        elsewhere(use.subject.raw.place, "it is made here", use.place),
    )
