from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import (
    PREAMBLE,
    subject,
)
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Workflow


@workflow_rule(
    severity="error",
    summary="A node's timeout or cache policy can't take effect.",
    explanation="""
        A `timeout` cancels a coroutine, so only an `async def` node or error handler can have one; that holds for one
        from `set_node_defaults` too. `compile()` raises ValueError otherwise.

        A `cache_policy` does nothing unless the graph is compiled with a `cache`. That is a warning, given where the
        source itself runs the graph, since a server may supply one.
    """,
    bad="""
        builder = StateGraph(order_state)
        builder.add_node(load_step, timeout=5)
        builder.add_edge(START, "load_step")
        builder.compile()
    """,
    good="""
        async def fetch_step(state):
            return {"total": 40}

        builder = StateGraph(order_state)
        builder.add_node(fetch_step, timeout=5)
        builder.add_edge(START, "fetch_step")
        builder.compile()
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for node in workflow.nodes:
        for behaviour in node.behaviours:
            own = None if behaviour.is_error_handler else _given(node.options, "timeout")
            is_plain = behaviour.kind in ("function", "method", "lambda") and behaviour.signature is not None
            if (own or _given(workflow.node_defaults, "timeout")) and is_plain and not behaviour.is_async:
                yield Finding(
                    behaviour.place,
                    f"{subject(node.name, behaviour)} has a timeout but isn't async, so `compile()` raises ValueError.",
                    "Make it an `async def` and run the graph with `ainvoke`, or give it no timeout.",
                )
    options = [*(node.options for node in workflow.nodes), workflow.node_defaults]
    policy = next(filter(None, (_given(given, "cache_policy") for given in options)), None)
    has_cache = any(name in made.options for made in workflow.compilations for name in ("cache", "**"))
    if policy and workflow.compilations and not has_cache and workflow.invocations and not workflow.is_nested:
        yield Finding(
            workflow.compilations[0].place,
            "A node has a `cache_policy`, but the graph has no cache, so LangGraph ignores it.",
            "Pass one, such as `cache=InMemoryCache()` from `langgraph.cache.memory`.",
            [Related(policy.place, "the policy")],
            "warning",
        )


def _given(options: dict[str, Shape], name: str) -> Shape | None:
    """The option, where it surely isn't `None`."""
    shape = options.get(name)
    is_given = shape and all(option.constant is not None and option.kind != "unknown" for option in shape.options)
    return shape if is_given else None
