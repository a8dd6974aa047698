from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Severity
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE
from agentme_tools.lint.rules.wiring._shared import plain_kind
from agentme_tools.lint.subjects import HOSTS
from agentme_tools.workflow.analysis.chains import answers_no_call, message_class
from agentme_tools.workflow.model.agents import Host
from agentme_tools.workflow.model.callbacks import ToolBody
from agentme_tools.workflow.model.effects import is_command, spread_out
from agentme_tools.workflow.model.known import MESSAGE_CLASSES
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.tools import Tool

_ANSWER = "`ToolMessage(text, tool_call_id=runtime.tool_call_id)`"


@subject_rule(
    HOSTS,
    severity="error",
    summary="A tool returns something that doesn't become the answer to its call.",
    explanation="""
        A `Command` that updates the state must put a `ToolMessage` with the call's id under `messages`; otherwise the
        run ends with ValueError. Other messages, and messages in a list or a dict, aren't added to the
        conversation: the model is shown their `repr`. With `response_format="content_and_artifact"`, every `return`
        needs a pair, also that of an error. An `async def` that is given as `func` is never awaited.

        It is a warning for a tool that isn't seen in an agent or a `ToolNode`, since other code may unpack its result.
    """,
    bad='''
        class OrderState(AgentState):
            order: int

        @tool
        def select_order(number: int, runtime: ToolRuntime) -> Command:
            """Choose the order to talk about."""
            return Command(update={"order": number})

        create_agent(calling("select_order", number=7), [select_order], state_schema=OrderState).invoke(QUESTION)
    ''',
    good='''
        class OrderState(AgentState):
            order: int

        @tool
        def select_order(number: int, runtime: ToolRuntime) -> Command:
            """Choose the order to talk about."""
            answer = ToolMessage("Selected.", tool_call_id=runtime.tool_call_id)
            return Command(update={"order": number, "messages": [answer]})

        create_agent(calling("select_order", number=7), [select_order], state_schema=OrderState).invoke(QUESTION)
    ''',
    preamble=PREAMBLE,
)
def check(host: Host, context: Context) -> Iterator[Finding]:
    severity: Severity = "error" if host.runs_tools else "warning"
    for tool in (entry.part for entry in host.tools):
        for body in tool.bodies:
            if body.is_async and not body.is_awaited and len(tool.bodies) == 1 and host.runs_tools:
                cure = "Name it `_arun`, and add a `_run`." if tool.form == "class" else "Pass it as `coroutine=`."
                message = f"`{body.name}` is async, but the tool never awaits it: the model is shown a coroutine."
                yield Finding(body.place, message, cure)
            elif tool.gives_artifact:
                yield from _without_artifact(tool, body)
            elif body.names_a_call(("Command", *MESSAGE_CLASSES)):
                for returned in body.returns:
                    if fault := _fault(returned.shape):
                        yield Finding(
                            returned.place, f"`{tool.label}` returns {fault[0]}.", fault[1], severity=severity
                        )


def _without_artifact(tool: Tool, body: ToolBody) -> Iterator[Finding]:
    for returned in body.returns:
        shape = returned.shape
        is_other_tuple = shape.kind == "tuple" and shape.complete and len(shape.elements) != 2
        if is_other_tuple or plain_kind(shape) in ("text", "dict", "list") or is_command(shape):
            yield Finding(
                returned.place,
                f"`{tool.label}` must return its content and its artifact, so this raises ValueError.",
                "Return a pair, such as `text, None`.",
            )


def _fault(shape: Shape) -> tuple[str, str] | None:
    if is_command(shape):
        update, graph = shape.argument(None, "update"), shape.argument(None, "graph")
        if update and not graph and shape.complete and any(map(_lacks_answer, update.options)):
            return (
                "a `Command` that doesn't answer its call. That raises ValueError",
                f"Put {_ANSWER} under `messages`.",
            )
        return None
    items = [item for item, _ in spread_out(shape)]
    in_dict = [item for _, value in shape.entries for item, _ in spread_out(value)]
    if any(map(answers_no_call, items)) or "ToolMessage" in map(message_class, in_dict):
        cure = f'Return text, or `Command(update={{"messages": [...]}})` with {_ANSWER} first.'
        return "messages that the model is shown as text, and that aren't added to the conversation", cure
    return None


def _lacks_answer(update: Shape) -> bool:
    if update.kind != "dict" or not update.complete or update.carries_state:
        return False
    messages = update.get("messages")
    if messages is None:
        return not any("message" in (key.text or "message") for key, _ in update.entries)
    return messages.kind == "list" and all(
        answers_no_call(item) or _has_made_up_id(item) for item, _ in spread_out(messages)
    )


def _has_made_up_id(message: Shape) -> bool:
    call_id = message.argument(None, "tool_call_id") if message_class(message) else None
    if call_id is None:
        return False
    return all(
        option.text is not None or any(part.is_from("uuid", "uuid4()") for part in option.ingredients())
        for option in call_id.options
    )
