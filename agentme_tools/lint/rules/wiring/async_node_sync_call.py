from collections.abc import Iterator

from agentme_tools.lint.call_subjects import INVOCATIONS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, behaviours, called_at, subject
from agentme_tools.workflow.model.agents import Agent
from agentme_tools.workflow.model.guards import Guard, certainly_together
from agentme_tools.workflow.model.workflow import START, Behaviour, Invocation, Workflow

_SYNC_METHODS = ("invoke", "stream", "batch", "stream_events")


@subject_rule(
    INVOCATIONS,
    severity="error",
    summary="A graph with an async node or router is run by `invoke`, `stream` or `batch`.",
    explanation="""
        The synchronous methods can't await, so they raise TypeError when the run gets to that node, also in a
        subgraph.
    """,
    bad="""
        async def fetch_step(state):
            return {"total": 40}

        builder = StateGraph(order_state)
        builder.add_node(fetch_step)
        builder.add_edge(START, "fetch_step")
        builder.compile().invoke({})
    """,
    good="""
        async def fetch_step(state):
            return {"total": 40}

        builder = StateGraph(order_state)
        builder.add_node(fetch_step)
        builder.add_edge(START, "fetch_step")
        asyncio.run(builder.compile().ainvoke({}))
    """,
    preamble=PREAMBLE,
)
def check(invocation: Invocation, context: Context) -> Iterator[Finding]:
    if invocation.method not in _SYNC_METHODS or isinstance(invocation.outline, Agent):
        return
    if not any(behaviour.is_async or behaviour.kind == "subgraph" for _, behaviour in behaviours(invocation.outline)):
        return
    for name, behaviour, guard in _async_parts(invocation.workflow, set()):
        if certainly_together([guard, invocation.guard]) or guard <= invocation.compilation.guard:
            calls = (invocation.place, *reversed(invocation.use.callers))
            # A wrapper's call is right for the graphs that are synchronous, so the fault is its caller's.
            place = next((call for call in calls if call.path == context.path), invocation.place)
            yield Finding(
                place,
                f"{subject(name, behaviour)} is async, so `{invocation.method}` raises TypeError when the run "
                f"gets there.",
                f"Use `a{invocation.method}`, or make the function synchronous.",
                [
                    *(Related(found.place, "it is async") for found in filter(None, [behaviour.definition])),
                    *called_at(invocation, place),
                ],
            )
            return


def _async_parts(workflow: Workflow, seen: set[Workflow]) -> Iterator[tuple[str, Behaviour, Guard]]:
    seen.add(workflow)
    reached = {START} | workflow.reachable_from(START) if workflow.complete else None
    for name, behaviour in behaviours(workflow):
        if reached is not None and name not in reached:
            continue
        alternatives = [node.behaviour for node in workflow.by_name.get(name, ())]
        alternatives = alternatives if behaviour in alternatives else [behaviour]
        if behaviour.is_async and all(other.is_async for other in alternatives):
            yield name, behaviour, frozenset.intersection(*(other.shape.guard for other in alternatives))
        elif (subgraph := behaviour.subgraph) and subgraph not in seen:
            yield from _async_parts(subgraph, seen)
