"""Recognising verdicts in what a node returns. `True` and `False` are certain, and None is "can't be told"."""

from collections.abc import Iterable, Iterator

from agentme_tools.conventions import LEVELS
from agentme_tools.interpret import classes, limits
from agentme_tools.interpret.context import Class
from agentme_tools.interpret.objects import Instance, Mapping
from agentme_tools.interpret.values import Const
from agentme_tools.workflow.analysis.activity import ASKING
from agentme_tools.workflow.analysis.chat_models import called_method, is_model_type, runnables_in
from agentme_tools.workflow.model.effects import Return
from agentme_tools.workflow.model.schema import schema_of
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Behaviour

VERDICT, FINDING = "JudgeVerdict", "JudgeFinding"
_FIELDS = {VERDICT: ("verdict", "findings"), FINDING: ("level", "title")}
_CONSTRUCTORS = ("from_findings", "model_validate", "model_validate_json", "model_construct", "parse_obj")
_KEEPS_THE_REPLY = ("with_retry", "with_config", "with_fallbacks", "bind")
_LIKELY_LEVELS = {
    **dict.fromkeys(("APPROVED", "GOOD", "PASS", "PASSED", "SUCCESS"), "OK"),
    **dict.fromkeys(("BAD", "CRITICAL", "FAIL", "FAILED", "FATAL", "REJECTED"), "ERROR"),
}


def is_class(shape: Shape, name: str = VERDICT) -> bool:
    """Whether it is our class of that name or the project's own, or an object of the project's."""
    if shape.is_from("agentme_tools", name) or shape.extends("agentme_tools", name):
        return True
    value = shape.value
    owner = value.owner if isinstance(value, Instance | Mapping) else value
    if not isinstance(owner, Class) or all(each.name != name for each in classes.own_classes(owner)):
        return False
    return _has_fields(shape, name)


def _has_fields(shape: Shape, name: str) -> bool:
    value = shape.value
    owner = value.owner if isinstance(value, Instance | Mapping) else value
    if not isinstance(owner, Class):
        return False
    methods = classes.method_facts(owner)
    names = {*classes.declared_fields(owner), *methods, *(each for facts in methods.values() for each in facts.stores)}
    return names.issuperset(_FIELDS[name])


def is_verdict(shape: Shape) -> bool | None:
    """Of a value that has no alternatives."""
    kind = shape.kind
    if kind == "object":
        schema = schema_of(shape)
        return is_class(shape) or (False if schema and schema.complete and not _has_fields(shape, VERDICT) else None)
    if kind == "dict":
        if all(shape.get(field) for field in _FIELDS[VERDICT]):
            return True
        return False if shape.complete else None
    if isinstance(shape.value, Const):
        return False if shape.value.firm else None
    if kind in ("text", "number", "bool", "list", "tuple", "set"):
        return False
    if shape.step == "await" and shape.parent:
        return is_verdict(shape.parent)
    if method := called_method(shape):
        return _result_is_verdict(method, shape)
    # A level, or the text of a model's reply.
    if shape.parent and shape.step == "verdict" and is_verdict(shape.parent):
        return False
    return False if shape.step in ("content", "text") else None


def _result_is_verdict(callee: Shape, call: Shape) -> bool | None:
    if callee.is_from("agentme_tools", VERDICT, *ASKING):
        return True
    if callee.is_from("agentme_tools", FINDING) or (callee.name or "").startswith("langchain_core.messages."):
        return False
    if (receiver := callee.parent) is None:
        return None
    if callee.step in _CONSTRUCTORS:
        return is_class(receiver) or None
    if callee.step in ("model_copy", "model_dump"):
        return is_verdict(receiver)
    if callee.step == "model_dump_json":
        return False
    return replies_with_verdict(receiver) if callee.step in ("invoke", "ainvoke") else None


def replies_with_verdict(runnable: Shape) -> bool | None:
    """Of a model or a chain."""
    return _agreed(map(_replies_with_verdict, runnable.options))


def _replies_with_verdict(runnable: Shape) -> bool | None:
    if runnable.step == "BitOr" and runnable.positional:
        return replies_with_verdict(runnable.positional[-1])
    method = called_method(runnable)
    if method and method.parent and method.step in _KEEPS_THE_REPLY:
        return replies_with_verdict(method.parent)
    if method and (method.step == "with_structured_output" or method.is_from("langchain_core", "PydanticOutputParser")):
        schema, raw = runnable.argument(0, "schema", "pydantic_object"), runnable.argument(None, "include_raw")
        if schema is None or (raw and raw.constant is not False):
            return None
        fields = schema_of(schema) if schema.kind == "class" else None
        return is_class(schema) or (False if fields and fields.complete and not _has_fields(schema, VERDICT) else None)
    if runnable.is_from("langchain_core", "StrOutputParser()"):
        return False
    # A parameter that is only called `model` may have been given its structure by the caller.
    is_bare_model = bool(runnable.annotation and is_model_type(runnable.annotation)) or any(
        each.kind == "model" and each.is_made_here and not each.trail[1:] and runnable.kind == "external"
        for each in runnables_in(runnable)
    )
    return False if is_bare_model else None


def _agreed(answers: Iterable[bool | None]) -> bool | None:
    distinct = set(answers)
    return distinct.pop() if len(distinct) == 1 else None


def strongest(answers: Iterable[bool | None]) -> bool | None:
    """Whether any of several things is a verdict."""
    distinct = set(answers)
    return True if True in distinct else None if None in distinct else False


def holds_verdict(shape: Shape, depth: int = 0) -> bool | None:
    """Whether a value, in any of its alternatives, is a verdict or a list or dict with one."""
    return strongest(_holds(option, depth) for option in shape.options) if depth < limits.VERDICT_DEPTH else None


def _holds(shape: Shape, depth: int) -> bool | None:
    answer = is_verdict(shape)
    if answer is not False:
        return answer
    inside = [*(each.shape for each in shape.elements), *(value for _, value in shape.entries)]
    return strongest(holds_verdict(each, depth + 1) for each in inside)


def promises_verdict(behaviour: Behaviour) -> bool:
    """Whether the return hint of the very function that LangGraph calls is the verdict's class."""
    hint = behaviour.signature.returns if behaviour.signature and not behaviour.is_wrapped else None
    return hint is not None and is_class(hint)


def returned_verdicts(behaviour: Behaviour) -> Iterator[tuple[Return, Shape]]:
    """The certain verdicts that a node returns, bare or as a value of its update."""
    for update in behaviour.updates:
        values = [update.returned.shape, *(write.value for write in update.writes)]
        for value in values:
            for option in value.options:
                for each in [element.shape for element in option.elements] or [option]:
                    yield from ((update.returned, item) for item in each.options if is_verdict(item))


def level_named(shape: Shape) -> str | None:
    """The level that a string or an Enum's member stands for."""
    member = shape.value.member if isinstance(shape.value, Const) else None
    spellings = (shape.text, member.name, Shape(member.value).text) if member else (shape.text,)
    return next((each for each in spellings if each in LEVELS), None)


def level_advice(written: str) -> str:
    meant = written.strip().upper()
    near = next((level for level in LEVELS if meant and level.startswith(meant)), _LIKELY_LEVELS.get(meant))
    levels = 'The levels are `"OK"`, `"INFO"`, `"WARNING"` and `"ERROR"`.'
    return f'{levels} Did you mean `"{near}"`?' if near else levels
