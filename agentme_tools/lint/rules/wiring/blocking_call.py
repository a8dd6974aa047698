from collections.abc import Iterator

from agentme_tools.lint.call_subjects import CALLS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE
from agentme_tools.workflow.analysis.chains import waits_for_model
from agentme_tools.workflow.model.known import BLOCKING_CALLS
from agentme_tools.workflow.model.uses import Use

_EXAMPLE = """
        import time

        events = []

        async def wait_step(state):
            events.append("start")
            WAIT
            events.append("end")

        graph = StateGraph(order_state).add_node(wait_step).add_edge(START, "wait_step").compile()
        asyncio.run(graph.abatch([{}, {}]))
        assert events == ["start", "start", "end", "end"]
"""


@subject_rule(
    CALLS,
    severity="warning",
    summary="An async function waits for a model, a graph or the network without `await`.",
    explanation="""
        A synchronous call holds the event loop, so parallel nodes, other runs and a server's other requests all stand
        still until it returns.

        The rule fires for `invoke`, `stream` and `batch` of a model, a chain or a graph in any async function but a
        script's `main`. In an async node, tool or hook it fires for `time.sleep`, `requests` and `subprocess` too. A
        synchronous node is fine, since LangGraph runs it in a thread.
    """,
    bad=_EXAMPLE.replace("WAIT", "time.sleep(0.2)"),
    good=_EXAMPLE.replace("WAIT", "await asyncio.sleep(0.2)"),
    preamble=PREAMBLE,
)
def check(call: Use, context: Context) -> Iterator[Finding]:
    holder = call.async_function
    if holder is None or holder.facts.name == "main" or (call.callers and not call.in_callback):
        return
    if call.name in ("invoke", "stream", "batch") and waits_for_model(call):
        name, cure = call.name, f"Use `a{call.name}`, or run the call in a thread with `asyncio.to_thread`."
    elif call.in_callback and (name := call.outside_callee or "") in BLOCKING_CALLS:
        cure = "Use `await asyncio.sleep`." if name == "time.sleep" else "Run it in a thread with `asyncio.to_thread`."
    else:
        return
    yield Finding(
        call.place,
        f"`{name}` blocks the event loop of the async `{holder.facts.name}`, so nothing else runs until it returns.",
        cure,
        [] if call.in_async_function else [Related(holder.place, "it is called from this async function")],
    )
