from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related, elsewhere
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, behaviours, subject
from agentme_tools.lint.subjects import WITH_NODES
from agentme_tools.workflow.model import known
from agentme_tools.workflow.model.effects import spread_out
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Behaviour, Workflow

_ASYNC_METHODS = ("ainvoke", "abatch", *(f"a{hook}" for hook in known.HOOKS))
_EFFECTS = {
    **dict.fromkeys(("node", "hook"), "raises InvalidUpdateError"),
    "wrapper": "takes it for the result, and fails",
    "tool": "shows the model its `repr`",
}


@subject_rule(
    WITH_NODES,
    severity="error",
    summary="A node or router returns a coroutine or a task's future.",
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
            if not _is_unawaited(returned.shape):
                continue
            made = returned.shape.place
            place = behaviour.place if behaviour.is_wrapped else returned.place
            related = [Related(behaviour.place, "it is added here")]
            if returned.place.contains(made):
                place = made
            else:
                related.append(Related(made, "the coroutine is made here"))
            effect = "can't route by it" if behaviour.is_router else _EFFECTS[behaviour.part]
            effect = effect if workflow.schema or behaviour.part != "node" else "doesn't wait for it"
            yield Finding(
                place,
                f"{subject(name, behaviour)} returns {_noun(returned.shape)} that nothing awaits. LangGraph {effect}.",
                _cure(returned.shape, behaviour),
                [each for each in related if each.place != place],
            )
        for write in behaviour.writes:
            for value in (option for option, _ in spread_out(write.value.so_far) if _is_unawaited(option.so_far)):
                message = f"{subject(name, behaviour)} writes {_noun(value)} to `{write.key}`, and not its result."
                yield Finding(
                    write.place,
                    message,
                    _cure(value, behaviour),
                    elsewhere(value.place, "it is made here", write.returned.place),
                )


def _noun(value: Shape) -> str:
    return "a task's future" if _is_future(value) else "a coroutine"


def _cure(value: Shape, behaviour: Behaviour) -> str:
    if behaviour.is_async:
        return "Put `await` before the call."
    if _is_future(value):
        return "Take its `.result()`."
    return "Use an `async def` that awaits the call, or bind arguments with `functools.partial`."


def _is_future(value: Shape) -> bool:
    return value.step == "()" and value.parent is not None and value.parent.kind == "task"


def _is_unawaited(shape: Shape) -> bool:
    if _is_future(shape):
        return True
    if shape.step != "()" or shape.parent is None:
        return shape.kind == "coroutine"
    return shape.parent.step in _ASYNC_METHODS or shape.place.text.partition("(")[0].endswith("ainvoke")
