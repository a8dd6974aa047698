from collections.abc import Iterator
from itertools import islice

from agentme_tools.conventions import is_test_code
from agentme_tools.errors import did_you_mean
from agentme_tools.files.text import Place
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE, releases
from agentme_tools.lint.rules.wiring._shared import plain_kind
from agentme_tools.lint.subjects import CALLED_TOOLS
from agentme_tools.workflow.model.tools import Tool, ToolCall


@subject_rule(
    CALLED_TOOLS,
    severity="error",
    summary="The project's own code calls a tool in a way that only a function or a model's call allows.",
    explanation="""
        `@tool` replaces the function by an object, which can't be called. Its `invoke` takes one dict, and gives the
        bare content unless that dict is a whole tool call, so the result has no `artifact`. Nothing injects a
        `ToolRuntime` or the state there, and an async tool has only `ainvoke`.
    """,
    bad='''
        @tool
        def track_order(number: int) -> str:
            """Tell where an order is."""
            return "in transit"

        print(track_order(number=7))
    ''',
    good='''
        @tool
        def track_order(number: int) -> str:
            """Tell where an order is."""
            return "in transit"

        print(track_order.invoke({"number": 7}))
    ''',
    preamble=PREAMBLE,
)
def check(tool: Tool, context: Context) -> Iterator[Finding]:
    for call in tool.calls:
        if not is_test_code(call.place.path, context.root):
            for place, message, cure in islice(_faults(tool, call, context), 1):
                yield Finding(place, message, cure, [Related(tool.place, "the tool")])


def _faults(tool: Tool, call: ToolCall, context: Context) -> Iterator[tuple[Place, str, str]]:
    name, how = tool.label, f"`{'a' * tool.is_async_only}invoke({{...}})`"
    if call.method == "__call__":
        # Before langchain-core 1.0, a call with one argument was a deprecated way to invoke it.
        if call.input is None or releases(context, "langchain-core", call.place).all_from((1,)):
            yield call.place, f"`{name}` is a tool, not a function, so this raises TypeError.", f"Call its {how}."
        return
    if call.input is None and call.complete:
        yield call.place, f"`{call.method}` takes the arguments of `{name}` as one dict.", f"Write {how}."
    if call.method == "invoke" and tool.is_async_only:
        yield call.place, f"`{name}` is async, so `invoke` raises NotImplementedError.", "Await its `ainvoke`."
    given = call.input
    if not (given and given.kind == "dict" and given.complete and not given.carries_state) or given.get("type"):
        return
    body = tool.bodies[0] if tool.infers_arguments and tool.bodies else None
    for parameter in body.parameters if body and not body.is_unbound_method else ():
        is_needed = parameter.role in ("model", "runtime", "state", "store", "hidden") and not parameter.has_default
        if is_needed and not given.get(parameter.name) and parameter.name not in ("run_manager", "callbacks"):
            keys = [key.text for key, _ in given.entries if key.text]
            yield (
                call.place,
                f"`{name}` needs `{parameter.name}`, which this call lacks. That raises ValidationError.",
                f"Pass it.{did_you_mean(parameter.name, keys).replace('Did you mean', 'Is it')}"
                if parameter.role == "model"
                else "Only an agent or a `ToolNode` injects it: run the tool in one, or pass it yourself.",
            )
    for attribute, place in call.attributes_read:
        if (attribute == "artifact" and tool.gives_artifact) or _gives_text(tool):
            yield (
                place,
                f"Given only arguments, `{name}` gives its bare content, which has no `{attribute}`.",
                'Pass a whole call: `{"type": "tool_call", "id": ..., "name": ..., "args": {...}}`.',
            )


def _gives_text(tool: Tool) -> bool:
    returns = [returned for body in tool.bodies for returned in body.returns]
    return bool(returns) and all(plain_kind(returned.shape) == "text" for returned in returns)
