import re
from collections.abc import Iterator

from agentme_tools.errors import typo_of
from agentme_tools.files.text import Place
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE, keyword_place, one_of, releases
from agentme_tools.lint.rules.wiring._shared import behaviours
from agentme_tools.lint.subjects import WITH_NODES
from agentme_tools.workflow.model import known
from agentme_tools.workflow.model.callbacks import Callback, attribute_reads
from agentme_tools.workflow.model.workflow import Workflow

_ADVICE = {
    ("Runtime", "config"): "Call `get_config()`, from `langgraph.config`.",
    ("Runtime", "state"): "Read the `state` parameter, or `request.state`.",
    ("ModelRequest", "context"): "Write `request.runtime.context`.",
    ("ModelRequest", "config"): "Call `get_config()`, from `langgraph.config`.",
    ("ToolCallRequest", "context"): "Write `request.runtime.context`.",
    ("ToolCallRequest", "config"): "Write `request.runtime.config`.",
    ("ToolCallRequest", "messages"): 'Write `request.state["messages"]`.',
    **dict.fromkeys(
        (("ToolCallRequest", "name"), ("ToolCallRequest", "tool_name")), 'Write `request.tool_call["name"]`.'
    ),
    **dict.fromkeys(
        (("ToolCallRequest", "args"), ("ToolCallRequest", "tool_args")), 'Write `request.tool_call["args"]`.'
    ),
    ("ToolCallRequest", "tool_call_id"): 'Write `request.tool_call["id"]`.',
    **{
        ("ModelResponse", name): "Its messages are the list `result`."
        for name in ("content", "text", "tool_calls", "message", "messages", "usage_metadata", "response_metadata")
    },
    **{(owner, "thread_id"): 'Read `get_config()["configurable"]`.' for owner in ("Runtime", "ToolRuntime")},
    **{(owner, "get"): "It is an object, not a dict." for owner in known.ATTRIBUTES},
}


@subject_rule(
    WITH_NODES,
    severity="error",
    summary="A hook, a tool or a node uses an attribute that its runtime, request or response doesn't have.",
    explanation="""
        A tool's `ToolRuntime` has `config` and `state`, but the `Runtime` of a hook or a node has neither. What
        `handler` gives in `wrap_model_call` is a `ModelResponse`, not a message. Such a read raises AttributeError, and
        an unknown keyword of `request.override` raises TypeError.

        It is a warning inside a `try`, and silent where the file tests for the attribute.
    """,
    bad="""
        @before_model
        def audit(state, runtime):
            print(runtime.config.get("tags"))

        create_agent(model, middleware=[audit]).invoke(QUESTION)
    """,
    good="""
        @before_model
        def audit(state, runtime):
            print(get_config().get("tags"))

        create_agent(model, middleware=[audit]).invoke(QUESTION)
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for _, behaviour in behaviours(workflow):
        changes = behaviour.changes if isinstance(behaviour, Callback) else []
        set_by_code = {change.attribute for change in changes}
        for owner, name, place, in_try in attribute_reads(behaviour):
            if (
                name not in set_by_code
                and (advice := _advice(owner, name, place, context))
                and not _is_tested(owner, name, place)
            ):
                message = f"A `{owner}` has no `{name}`, so this raises AttributeError."
                yield Finding(place, message, advice, severity="warning" if in_try else None)
        for owner, name, value in changes:
            if advice := _advice(owner, name, value.place, context):
                message = f"A `{owner}` has no `{name}`, so `override` raises TypeError."
                yield Finding(keyword_place(name, value.place) or value.place, message, advice)


def _advice(owner: str, name: str, place: Place, context: Context) -> str | None:
    """None if the class has the attribute, or may have it in the project's release."""
    if owner == "ToolCall":
        return f'It is a dict: write `["{name}"]`.' if name in ("name", "args", "id") else None
    attributes = known.ATTRIBUTES[owner].split()
    if name in attributes or name.startswith("_"):
        return None
    if guess := typo_of(name, attributes):
        return f"Did you mean `{guess}`?"
    if (owner, name) in _ADVICE:
        return _ADVICE[owner, name]
    allowed = releases(context, "langgraph" if owner.endswith("Runtime") else "langchain", place)
    is_sure = allowed.is_described and (allowed.limit or not allowed.is_declared)
    return f"Use {one_of(attributes[:4])}, or another attribute that it has." if is_sure else None


def _is_tested(owner: str, name: str, place: Place) -> bool:
    text = place.file.text
    may_be_another_type = (owner in ("ModelResponse", "ToolCall") or name == "get") and "isinstance(" in text
    return may_be_another_type or bool(
        re.search(rf"""(?:has|get|set)attr\([^()]*["']{name}["']|\.{name}\s*=[^=]""", text)
    )
