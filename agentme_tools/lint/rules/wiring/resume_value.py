from collections.abc import Iterator

from agentme_tools.errors import did_you_mean
from agentme_tools.lint.call_subjects import INVOCATIONS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, a_kind, called_at, first_interrupt, plain_kind
from agentme_tools.workflow.model.effects import is_command
from agentme_tools.workflow.model.known import DECISIONS
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Invocation

_EXAMPLE = '''
        from langchain.agents import create_agent
        from langchain.agents.middleware import HumanInTheLoopMiddleware
        from langchain_core.messages import AIMessage

        from agentme_tools.testing import ScriptedChatModel

        def refund_order() -> str:
            """Pay the order back."""
            return "refunded"

        ask = AIMessage("", tool_calls=[{"name": "refund_order", "args": {}, "id": "1"}])
        approval = HumanInTheLoopMiddleware({"refund_order": True})
        model = ScriptedChatModel(replies=[ask, "Done."])
        agent = create_agent(model, [refund_order], middleware=[approval], checkpointer=InMemorySaver())
        config = {"configurable": {"thread_id": "1"}}
        agent.invoke({"messages": ["Refund it."]}, config)
        agent.invoke(Command(resume=ANSWER), config)
'''
_CURE = 'Resume with `{"decisions": [{"type": "approve"}]}`, with one decision for each call that waits.'


@subject_rule(
    INVOCATIONS,
    severity="error",
    summary="A run is resumed with a value that its interrupt can't take.",
    explanation="""
        An agent that waits for the approval of a tool call takes `{"decisions": [...]}`, where each decision is a dict
        with a `type`. It raises an error for a bare list, string or bool. No graph can be resumed with `None`, which
        `Command` takes for no answer at all.
    """,
    bad=_EXAMPLE.replace("ANSWER", '[{"type": "approve"}]'),
    good=_EXAMPLE.replace("ANSWER", '{"decisions": [{"type": "approve"}]}'),
    preamble=PREAMBLE,
)
def check(invocation: Invocation, context: Context) -> Iterator[Finding]:
    for command in filter(is_command, invocation.input.options if invocation.input else ()):
        if (answer := command.argument(None, "resume")) is None:
            continue
        place = command.argument_place(None, "resume") or command.place
        if place.text == "None" and len(command.keywords) == 1:
            message = "`Command(resume=None)` holds no answer, so LangGraph raises an error."
            yield Finding(place, message, "Resume with another value, such as `True`.", called_at(invocation, place))
        elif _waits_only_for_approval(invocation) and (fault := _fault(answer)):
            yield Finding(place, *fault, called_at(invocation, place))


def _waits_only_for_approval(invocation: Invocation) -> bool:
    middleware, asked = invocation.option("middleware"), invocation.option("interrupt_on")
    items = [element.shape for element in middleware.elements] if middleware else []
    approves = (asked and asked.entries) or any(
        item.is_from("langchain", "HumanInTheLoopMiddleware()") for item in items
    )
    return bool(approves) and not first_interrupt(invocation.outline)


def _fault(answer: Shape) -> tuple[str, str] | None:
    """The message and the cure."""
    kind, decisions = plain_kind(answer), answer.get("decisions")
    if kind in ("text", "list", "bool", "number"):
        return f"The approval of a tool call is resumed with {a_kind(kind)}, which raises TypeError.", _CURE
    if decisions is None:
        is_decision = answer.complete and any(map(answer.get, ("type", "decision", "action", "approved")))
        return (
            ("The approval of a tool call is resumed without `decisions`, which raises KeyError.", _CURE)
            if is_decision
            else None
        )
    if decisions.kind == "dict" or any(plain_kind(element.shape) == "text" for element in decisions.elements):
        return "`decisions` isn't a list of dicts, which raises an error.", _CURE
    for chosen in (element.shape.get("type") for element in decisions.elements):
        if chosen and chosen.text is not None and chosen.text not in DECISIONS:
            cure = f"Use one of {', '.join(DECISIONS)}.{did_you_mean(chosen.text, DECISIONS)}"
            return f"`{chosen.text}` is no type of decision, so resuming raises ValueError.", cure
    return None
