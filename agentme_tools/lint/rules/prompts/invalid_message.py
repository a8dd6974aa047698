from collections.abc import Iterator

from agentme_tools.errors import did_you_mean
from agentme_tools.lint.call_subjects import MESSAGE_LISTS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, elsewhere
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.prompts._shared import PREAMBLE
from agentme_tools.workflow.analysis.chains import binding_of, is_reply, links_of, message_class, runnable_behind
from agentme_tools.workflow.analysis.message_lists import MessageList
from agentme_tools.workflow.model.agents import is_agent
from agentme_tools.workflow.model.schema import schema_of
from agentme_tools.workflow.model.shapes import Shape

_WRAP = "Keep it under a key of its own, or put its text in a message: `AIMessage(value.model_dump_json())`."


@subject_rule(
    MESSAGE_LISTS,
    severity="error",
    summary="Something that can't become a message is given where messages belong.",
    explanation="""
        The input of a chat model or a `ChatPromptTemplate`, and whatever is written to a key with the reducer
        `add_messages`, is converted to messages. That works for a message, a string, a `(role, content)` pair and a
        dict with `role` and `content`. It raises an error for the object that `with_structured_output` gives, for a
        list inside the list, for an agent's whole result, for an unknown role, and for a message whose content is a
        dict or a reply.
    """,
    bad="""
        from pydantic import BaseModel

        class Diagnosis(BaseModel):
            pest: str

        def diagnose_step(state):
            return {"messages": [Diagnosis(pest="aphid")]}

        builder = StateGraph(MessagesState).add_node(diagnose_step).add_edge(START, "diagnose_step")
        builder.compile().invoke({"messages": ["Sticky leaves"]})
    """,
    good="""
        from pydantic import BaseModel

        class Diagnosis(BaseModel):
            pest: str

        def diagnose_step(state):
            return {"messages": [AIMessage(Diagnosis(pest="aphid").model_dump_json())]}

        builder = StateGraph(MessagesState).add_node(diagnose_step).add_edge(START, "diagnose_step")
        builder.compile().invoke({"messages": ["Sticky leaves"]})
    """,
    preamble=PREAMBLE,
)
def check(given: MessageList, context: Context) -> Iterator[Finding]:
    for option in given.value.options:
        is_list = option.kind == "list"
        items = [element.shape for element in option.elements if not element.spread] if is_list else [option]
        for item in items if given.key else (item.so_far for item in items):
            if fault := _fault(item, given.roles, is_in_list=is_list):
                place = item.place if given.line.contains(item.place) else given.place
                what, cure = fault
                yield Finding(
                    place,
                    f"{given.receiver} {what}, which raises an error.",
                    cure,
                    elsewhere(item.place, "it is made here", place),
                )


def _fault(item: Shape, roles: tuple[str, ...], *, is_in_list: bool) -> tuple[str, str] | None:
    """What is given, and the cure."""
    if _is_structured(item):
        return "gets a structured object in place of a message", _WRAP
    if is_in_list and item.path == ("messages",):
        return "gets the list of messages inside another list", "Unpack it with `*`."
    if _is_agents_result(item):
        return "gets an agent's whole result in place of a message", 'Take its `["messages"]`, or the last of them.'
    if item.kind == "dict" and item.complete and not item.carries_state and item.entries:
        return _of_dict(item, roles)
    if is_in_list and item.kind == "tuple" and len(item.elements) == 2 and item.complete:
        return _of_role(item.elements[0].shape, roles)
    if not ((maker := message_class(item)) and item.complete):
        return None
    if maker == "ToolMessage":  # It makes a string of any content.
        cure = "Pass the id of the call that it answers."
        return None if "tool_call_id" in item.keywords else ("gets a `ToolMessage` without a `tool_call_id`", cure)
    content = (written := item.argument(0, "content")) and written.so_far
    if content and (
        content.kind == "dict" or _is_structured(content) or is_reply(content) or _is_agents_result(content)
    ):
        return f"gets a `{maker}` whose content is an object", "Pass a string, such as a reply's `.content` or JSON."
    return None


def _of_dict(item: Shape, roles: tuple[str, ...]) -> tuple[str, str] | None:
    role = item.get("role") or item.get("type")
    if item.get("__overwrite__") or item.get("lc") or (role and role.text is None):
        return None
    if role is None or not item.get("content"):
        return "gets a dict without `role` and `content`", "Give it both keys, or make it a message object."
    return _of_role(role, roles)


def _of_role(role: Shape, roles: tuple[str, ...]) -> tuple[str, str] | None:
    if role.text is None or role.text in roles:
        return None
    guess = did_you_mean(role.text, roles)
    return f"gets a message with the unknown role `{role.text}`", f"Use `user`, `assistant` or `system`.{guess}"


def _is_agents_result(value: Shape) -> bool:
    runnable = runnable_behind(value)
    return (
        runnable is not None and all(map(is_agent, runnable.options)) and not value.awaited.keywords.get("output_keys")
    )


def _is_structured(value: Shape) -> bool:
    """An object of one of the project's records, or the answer of a model that is bound to a schema."""
    if runnable := runnable_behind(value):
        last = [links_of(option)[-1] for option in runnable.options]
        return all(binding_of(link) == "with_structured_output" and _gives_object(link) for link in last)
    schema = schema_of(value) if value.kind == "object" else None
    return schema is not None and schema.complete and schema.kind in ("pydantic", "dataclass")


def _gives_object(link: Shape) -> bool:
    schema = link.argument(0, "schema")
    found = schema_of(schema) if schema else None
    return found is not None and found.complete and (found.kind == "pydantic" or "content" not in found.fields)
