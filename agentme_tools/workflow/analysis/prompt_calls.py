"""The calls that fill a template: `format` and its kin, running a chain that starts with one, and making an agent."""

from collections.abc import Iterator
from typing import NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.workflow.analysis.chains import links_of
from agentme_tools.workflow.libraries.langchain_agents import CREATE_REACT_AGENT, REACT_STATE
from agentme_tools.workflow.libraries.langchain_core import FORMATTING_METHODS, RUNNING_METHODS, TEMPLATE_MAKERS
from agentme_tools.workflow.model.agents import is_agent
from agentme_tools.workflow.model.prompts import Template, string_template, template_of
from agentme_tools.workflow.model.schema import schema_of
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.texts import ReadFile
from agentme_tools.workflow.model.uses import Use


class Values(NamedTuple):
    """What a call gives to a template."""

    places: dict[str, Place]
    """Where each name is written."""
    shapes: dict[str, Shape]
    complete: bool
    bare: Shape | None = None
    """A value that is given by position, or in place of a dict."""
    is_agent_state: bool = False


class PromptCall(NamedTuple):
    use: Use
    place: Place
    templates: list[Template]
    """One for each alternative that is known."""
    values: Values | None
    """None where the call only makes the template."""
    is_fully_known: bool = False
    """Every alternative is among `templates`, with all of its text."""


def prompt_calls_in(calls: list[Use], read: ReadFile) -> Iterator[PromptCall]:
    for call in calls:
        if call.name in TEMPLATE_MAKERS and (made := template_of(call.result, read)):
            yield PromptCall(call, call.place, [made], None)
        elif call.style == "operand" and call.subject.kind == "dict" and (other := call.argument(0)):
            yield from _filling(call, other, _dict_values(call.subject), read)
        elif call.receiver and call.name in FORMATTING_METHODS:
            given = call.argument(0) if call.name == "format_map" else None
            yield from _filling(call, call.receiver, _dict_values(given) if given else _keyword_values(call), read)
        elif call.receiver and call.name in RUNNING_METHODS and (given := call.argument(0, "input")):
            yield from _filling(call, call.receiver, given, read)
        elif call.name == CREATE_REACT_AGENT.name and (prompt := call.argument(None, "prompt")):
            yield from _filling(call, prompt, _agent_state(call), read) if is_agent(call.result) else ()


def _filling(call: Use, receiver: Shape, given: Values | Shape, read: ReadFile) -> Iterator[PromptCall]:
    if call.name == "format" and receiver.kind == "unknown":
        receiver = call.receivers_default or receiver
    found = [template_of(links_of(option)[0], read) for option in receiver.options]
    if call.name in ("format", "format_map"):
        found = [known or string_template(option, read) for known, option in zip(found, receiver.options, strict=True)]
    templates = [template for template in found if template]
    for template in templates:
        template.has_unknown_values |= any(".partial_variables" in at.file.text for at in (call.place, template.place))
    if templates and not call.expects_error:
        values = given if isinstance(given, Values) else _input_values(given)
        yield PromptCall(call, call.place, templates, values, all(known and known.complete for known in found))


def _keyword_values(call: Use) -> Values:
    shapes = {name: shape for name, shape in call.keywords.items() if name != "**"}
    return Values({name: call.keyword_place(name) for name in shapes}, shapes, call.complete, call.argument(0))


def _agent_state(call: Use) -> Values:
    """`create_react_agent` fills its prompt with the state."""
    given = call.argument(None, "state_schema", "**")
    keys, complete = REACT_STATE.split(), call.complete
    if given and given.constant is not None:
        schema = schema_of(given)
        keys = list(schema.fields if schema else ())
        complete &= schema is not None and schema.complete and schema.kind in ("typed dict", "library")
    elif "response_format" in call.keywords:
        keys.append("structured_response")
    keys += ["llm_input_messages"] if "pre_model_hook" in call.keywords else []
    return Values(dict.fromkeys(keys, call.argument_place(None, "prompt")), {}, complete, is_agent_state=True)


def _input_values(given: Shape) -> Values:
    if given.kind in ("text", "list") or given.text is not None or _is_declared_as_no_dict(given):
        return Values({}, {}, complete=True, bare=given)
    return _dict_values(given)


def _is_declared_as_no_dict(given: Shape) -> bool:
    """A conversation, under whatever it is kept, or a parameter that is a string or a list."""
    key = given.argument(0) if given.step == "[]" else None
    hint = given.annotation
    is_conversation = given.path == ("messages",) or (key is not None and key.text == "messages")
    return is_conversation or (hint is not None and hint.is_from("builtins", "str", "list", "list[]"))


def _dict_values(given: Shape) -> Values:
    places = {key.text: key.place for key, _ in given.entries if key.text}
    shapes = {key.text: value for key, value in given.entries if key.text}
    complete = given.kind == "dict" and given.complete and not given.is_filled_elsewhere
    if given.carries_state:
        state = schema_of(given) if given.owner else None
        places = dict.fromkeys(state.fields if state else (), given.place) | places
        complete &= state is not None and state.complete
    return Values(places, shapes, complete)
