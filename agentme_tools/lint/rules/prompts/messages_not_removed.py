from collections.abc import Iterator

from agentme_tools.lint.call_subjects import MESSAGE_LISTS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.prompts._shared import PREAMBLE
from agentme_tools.workflow.analysis.chains import runnable_behind
from agentme_tools.workflow.analysis.message_lists import MessageList
from agentme_tools.workflow.model.shapes import Shape


@subject_rule(
    MESSAGE_LISTS,
    severity="warning",
    summary="A node returns a shortened list of messages, which removes none.",
    explanation="""
        `add_messages` merges what a node returns into the old list by id. A slice of the old list, or what
        `trim_messages` or `filter_messages` leaves of it, therefore changes nothing. A slice that only goes to the
        model is fine.
    """,
    bad="""
        def trim_step(state):
            return {"messages": state["messages"][-2:]}

        graph = StateGraph(MessagesState).add_node(trim_step).add_edge(START, "trim_step").compile()
        assert len(graph.invoke({"messages": ["Ferns?", "Roses?", "Figs?"]})["messages"]) == 2
    """,
    good="""
        def trim_step(state):
            return {"messages": [RemoveMessage(id=old.id) for old in state["messages"][:-2]]}

        graph = StateGraph(MessagesState).add_node(trim_step).add_edge(START, "trim_step").compile()
        assert len(graph.invoke({"messages": ["Ferns?", "Roses?", "Figs?"]})["messages"]) == 2
    """,
    preamble=PREAMBLE,
)
def check(given: MessageList, context: Context) -> Iterator[Finding]:
    for option in given.value.options if given.key else ():
        parts = [element.shape for element in option.elements if element.spread] or [option]
        is_shortened = any(_is_shortened(part, str(given.key)) for part in parts)
        if is_shortened and not any(_may_remove(element.shape, str(given.key)) for element in option.elements):
            yield Finding(
                given.place,
                f"`add_messages` merges this shorter `{given.key}` into the old list by id, so no message is removed.",
                "Return a `RemoveMessage` for each message to drop, or wrap the list in `Overwrite(...)`.",
            )
            return


def _is_shortened(value: Shape, key: str) -> bool:
    if (value.name or "").endswith((".trim_messages()", ".filter_messages()")):
        whole = value.argument(0, "messages")
        return whole is not None and whole.path == (key,)
    index = value.argument(0) if value.is_slice and value.parent and value.parent.path == (key,) else None
    # `[-1:]` hands back the last message, as a node does that has edited it.
    return index is not None and index.constant != (-1, None, None)


def _may_remove(item: Shape, key: str) -> bool:
    is_known = item.text is not None or (item.name or "").endswith("Message()") or _is_shortened(item, key)
    is_own = any(part.path == (key,) for part in item.ancestry())
    return (item.name or "").endswith("RemoveMessage()") or not (is_known or is_own or runnable_behind(item))
