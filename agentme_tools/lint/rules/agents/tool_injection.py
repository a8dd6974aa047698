import re
from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import EditFix, Finding, Severity
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE, releases, replacing
from agentme_tools.lint.subjects import HOSTS
from agentme_tools.workflow.model.agents import Agent, Host
from agentme_tools.workflow.model.callbacks import ToolBody
from agentme_tools.workflow.model.injection import ToolParameter
from agentme_tools.workflow.model.schema import schema_of
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.tools import Tool

_SPELLING = {
    "runtime": "ToolRuntime",
    "config": "RunnableConfig",
    "state": "Annotated[dict, InjectedState]",
    "store": "Annotated[BaseStore, InjectedStore]",
    "call id": "Annotated[str, InjectedToolCallId]",
}
_FLAWS = {
    "union": "is in a union",
    "wrapped": "is inside `Annotated`",
    "bare": "is a marker, not a type",
    "runtime of a node": "is the `Runtime` of a node",
}
_Fault = tuple[str, str, Severity]


@subject_rule(
    HOSTS,
    severity="error",
    summary="A tool's parameter is meant to be injected, and nothing fills it.",
    explanation="""
        LangChain recognises `ToolRuntime`, `RunnableConfig` and the `Injected...` markers only as they stand. In a
        union such as `ToolRuntime | None`, the parameter goes into the model's schema, where most can't be described.
        An `args_schema` hides a `runtime` that has no hint, and for a `BaseTool` class every injected parameter that it
        doesn't declare. `InjectedToolArg` only hides a parameter: an agent never fills it.

        It is a warning where the parameter has a default, so that the tool runs without it. So it is for a `state` or
        a `tool_call_id` that has no marker, which the model is asked for.
    """,
    bad='''
        @tool
        def count_messages(runtime: ToolRuntime | None = None) -> int:
            """Count the conversation's messages."""
            return len(runtime.state["messages"])

        count_messages.tool_call_schema.model_json_schema()
    ''',
    good='''
        @tool
        def count_messages(runtime: ToolRuntime) -> int:
            """Count the conversation's messages."""
            return len(runtime.state["messages"])

        count_messages.tool_call_schema.model_json_schema()
    ''',
    preamble=PREAMBLE,
    fix="Takes `ToolRuntime` out of `| None`. That is unsafe, since code may call the tool with `None`.",
)
def check(host: Host, context: Context) -> Iterator[Finding]:
    for tool in (entry.part for entry in host.tools if entry.part.options_known):
        for body in tool.bodies:
            for parameter in body.parameters:
                fault = _flawed(tool, parameter) if parameter.flaw else None
                if not (parameter.flaw or body.is_wrapped):
                    fault = _hidden_by_schema(tool, parameter) or _never_filled(host, tool, parameter, context)
                    fault = fault or _unmarked(tool, body, parameter)
                if fault:
                    effect, cure, severity = fault
                    message = f"The parameter `{parameter.name}` of `{tool.label}` {effect}."
                    yield Finding(parameter.place, message, cure, severity=severity, fix=_fix(tool, parameter))


def _unfilled(parameter: ToolParameter) -> tuple[str, Severity]:
    return ("always has its default", "warning") if parameter.has_default else ("is missing in each call", "error")


def _flawed(tool: Tool, parameter: ToolParameter) -> _Fault | None:
    schema = tool.args_schema
    if parameter.role not in _SPELLING or (schema and parameter.name in schema.fields):
        return None
    cause, cure = f"its hint {_FLAWS[parameter.flaw or '']}", f"Hint it as `{_SPELLING[parameter.role]}`."
    is_plain_data = parameter.flaw == "union" and parameter.role != "runtime" and parameter.role != "store"
    if tool.infers_arguments and not is_plain_data:
        return f"goes into the model's schema, since {cause}. Binding the tool to a model fails", cure, "error"
    if parameter.role == "state" and parameter.flaw == "union":
        return (f"is shown to the model, since {cause}", cure, "warning") if tool.infers_arguments else None
    if not (tool.infers_arguments or schema):
        return None
    effect, severity = _unfilled(parameter)
    return f"{effect}, since {cause}", cure, severity


def _unmarked(tool: Tool, body: ToolBody, parameter: ToolParameter) -> _Fault | None:
    if parameter.role != "model" or not tool.infers_arguments:
        return None
    if parameter.name == "tool_call_id" and "tool_call_id=tool_call_id" in body.text:
        role = "call id"
    elif parameter.name == "state" and parameter.hint and _is_conversation_state(parameter.hint):
        role = "state"
    else:
        return None
    return "has no marker, so the model is asked to make it up", f"Hint it as `{_SPELLING[role]}`.", "warning"


def _is_conversation_state(hint: Shape) -> bool:
    schema = schema_of(hint)
    return schema is not None and "messages" in schema.fields


def _hidden_by_schema(tool: Tool, parameter: ToolParameter) -> _Fault | None:
    schema, (effect, severity) = tool.args_schema, _unfilled(parameter)
    if schema and parameter.name in schema.fields:
        return None
    if parameter.name == "runtime" and parameter.hint is None and tool.option("args_schema"):
        return (
            f"has no hint, so beside an `args_schema` it {effect}",
            "Hint it as `ToolRuntime`.",
            severity if schema else "warning",
        )
    has_no_call_id = schema is not None or (tool.form == "class" and tool.infers_arguments)
    if parameter.role == "call id" and parameter.name != "tool_call_id" and has_no_call_id:
        return f"{effect}, since no `args_schema` declares it", "Name it `tool_call_id`.", severity
    if schema and parameter.role in ("runtime", "state", "store"):
        if tool.form == "class":
            return f"{effect}, since `{schema.name}` doesn't declare it", "Declare it there, or use `@tool`.", severity
        if not schema.fields:
            return f"{effect}, since `{schema.name}` has no fields", "Leave `args_schema` out.", severity
    return None


def _never_filled(host: Host, tool: Tool, parameter: ToolParameter, context: Context) -> _Fault | None:
    if parameter.role != "hidden" or parameter.has_default or parameter.name in ("runtime", "config", "run_manager"):
        return None
    if not (isinstance(host, Agent) or host.graph) or any(tool.calls):
        return None
    # Earlier releases let a hook or a node add the argument to the model's call.
    is_plain = (
        isinstance(host, Agent) and host.middleware_known and not any(entry.part.hooks for entry in host.middleware)
    )
    if not (is_plain or releases(context, "langgraph", tool.place).all_from((1, 3))):
        return None
    cure = "Use `ToolRuntime`, `InjectedState` or `InjectedStore`, or give it a default."
    return "is an `InjectedToolArg`, which an agent never fills. Each call comes back as an error", cure, "error"


def _fix(tool: Tool, parameter: ToolParameter) -> EditFix | None:
    place = parameter.hint_place
    if not (place and (parameter.role, parameter.flaw) == ("runtime", "union") and tool.infers_arguments):
        return None
    found = re.fullmatch(r"(ToolRuntime\b.*?)\s*\|\s*None|Optional\[(ToolRuntime\b.*)\]", place.text)
    return replacing(place, found[1] or found[2], safe=False) if found else None
