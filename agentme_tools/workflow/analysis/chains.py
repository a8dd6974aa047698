"""Chains such as `prompt | model | parser`: their links, and what each link takes and gives."""

import re

from agentme_tools.files.text import Place
from agentme_tools.workflow.analysis.chat_models import called_method, made_kind, runnables_in
from agentme_tools.workflow.libraries.langchain_core import BINDING_METHODS, CONFIGURING_METHODS, MESSAGE_CLASSES
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.uses import Use

_NAMES_A_PROMPT = re.compile(r"(?i)(?:prompt|template|parser)\w*\.invoke$")
_KEEPING_METHODS = CONFIGURING_METHODS | {"with_fallbacks"}


def links_of(runnable: Shape) -> list[Shape]:
    """The links of one alternative of a runnable, without the methods that only configure them."""
    method = called_method(runnable)
    if runnable.step == "BitOr" and runnable.parent:
        return [link for part in (runnable.parent, *runnable.positional) for link in links_of(part)]
    if method and method.parent and method.step == "pipe":
        return [link for part in (method.parent, *runnable.positional) for link in links_of(part)]
    if method and method.parent and method.step in _KEEPING_METHODS:
        return links_of(method.parent)
    return links_of(runnable.parent) if runnable.step == "await" and runnable.parent else [runnable]


def binding_of(link: Shape) -> str | None:
    """`bind_tools` or `with_structured_output`, if the link is what that gives."""
    method = called_method(link)
    return method.step if method and method.step in BINDING_METHODS else None


def is_chat_model(link: Shape) -> bool:
    """Whether a link surely is one, by what made it, its declared type, or tools or a schema being bound to it."""
    return bool(binding_of(link)) or all(_maker_of_model(option).lower().count("chat") for option in link.options)


def is_text_model(link: Shape) -> bool:
    """Whether a link is made as a completion model, which answers with a string."""
    return made_kind(link) == "model" and _maker_of_model(link).endswith(("LLM", "OpenAI")) and not is_chat_model(link)


def _maker_of_model(link: Shape) -> str:
    """The name of the library's class or function that makes a model, or of its declared type."""
    if any(runnable.kind != "model" for runnable in runnables_in(link)) or link.step == "BitOr":
        return ""
    maker = link.base_names[0] if link.base_names else link.name if made_kind(link) else None
    return (maker or (link.annotation and link.annotation.name) or "").removesuffix("()").rpartition(".")[2]


def starts_with_chat_model(call: Use) -> bool:
    """Whether a call's input goes straight to a chat model of a library's."""
    if call.receiver is None or call.subject.kind == "function":
        return False
    return all(is_chat_model(links_of(option)[0]) for option in call.receiver.options)


def runnable_behind(answer: Shape) -> Shape | None:
    """The `x` of a value that is `x.invoke(...)` or `await x.ainvoke(...)`."""
    method = called_method(answer.awaited)
    is_answer = method and method.step == ("ainvoke" if answer.step == "await" else "invoke")
    return method.parent if method and is_answer else None


def is_reply(value: Shape) -> bool:
    """Whether a value is surely the message that a chat model answers with."""
    runnable = runnable_behind(value)
    last = [links_of(option)[-1] for option in runnable.options] if runnable else []
    return bool(last) and all(is_chat_model(link) and binding_of(link) != "with_structured_output" for link in last)


def message_class(value: Shape) -> str | None:
    """`AIMessage`, `ToolMessage` and so on, for a value that a call of that class makes."""
    maker = (value.name or "").rpartition(".")[2]
    is_message = maker.endswith("()") and maker[:-2] in MESSAGE_CLASSES and (value.name or "").startswith("langchain")
    return maker[:-2] if is_message else None


def answers_no_call(value: Shape) -> bool:
    """Whether a value is made as a message of another kind than `ToolMessage`."""
    return message_class(value) not in (None, "ToolMessage")


def wrapper_around_model(runnable: Shape) -> tuple[str, Place] | None:
    """What hides a model's own methods (`|`, `with_retry` or `with_structured_output`), and where."""
    method = called_method(runnable)
    if runnable.step == "BitOr":
        return "|", runnable.place
    if method and method.step in ("with_retry", "with_structured_output"):
        return method.step, runnable.place
    return wrapper_around_model(method.parent) if method and method.parent and method.step in _KEEPING_METHODS else None


def configurable_ids(runnable: Shape) -> dict[str, Place] | None:
    """The ids that `configurable_fields` gives to a model's fields. None unless these are all that it has."""
    method = called_method(runnable)
    if method is None or method.parent is None:
        return None
    if method.step in ("with_config", "bind", "with_retry", *BINDING_METHODS):
        return configurable_ids(method.parent)
    is_plain_model = made_kind(method.parent) == "model" and not method.parent.is_from("langchain", "init_chat_model()")
    ids = [field.argument(0, "id") for field in runnable.keywords.values()]
    named = {given.text: given.place for given in ids if given and given.text}
    is_complete = method.step == "configurable_fields" and runnable.complete and len(named) == len(ids)
    return named if is_plain_model and is_complete else None


def runs_in_thread(call: Use) -> bool:
    """Whether `asyncio.to_thread` or its kin makes the call, which is then placed at a method without brackets."""
    return call.place.text.endswith(call.name)


def waits_for_model(call: Use) -> bool:
    """Whether a synchronous call runs a model, an agent or a graph, or is a node's `invoke` of anything unknown."""
    is_async = any(use.style in ("await", "exit") or use.is_async_loop for use in call.of(call.result))
    if call.receiver is None or is_async or runs_in_thread(call) or call.subject.kind == "function":
        return False
    kinds = {link.kind for link in runnables_in(call.receiver)}
    is_in_node = (
        call.name == "invoke"
        and call.may_be_in_callback
        and not _NAMES_A_PROMPT.search(call.place.text.partition("(")[0])
    )
    return bool(kinds - {"plain", "unknown", "tool"}) or (is_in_node and "unknown" in kinds)
