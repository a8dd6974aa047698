"""The values that declared types allow, to tell when a row of tests has covered them all."""

from collections.abc import Hashable

from agentme_tools.conventions import LEVELS
from agentme_tools.interpret.context import Declared
from agentme_tools.interpret.guards import TRUTHY, Guard
from agentme_tools.interpret.values import Value
from agentme_tools.workflow.model.guards import state_path
from agentme_tools.workflow.model.schema import Field, Schema, schema_of
from agentme_tools.workflow.model.shapes import Shape

_VALIDATING = ("model_validate", "model_validate_json", "parse_obj", "parse_raw")


class Domains:
    def __init__(self, state: Schema | None, declared: dict[Hashable, Value]) -> None:
        self._state, self._declared = state, declared

    def exhausts(self, guard: Guard) -> bool:
        """Whether the tests that failed leave a `Literal`, an Enum or a `bool` no value."""
        excluded: dict[Hashable, set[Hashable]] = {}
        for subject, value, holds in guard:
            if not holds or value is TRUTHY:
                excluded.setdefault(subject, set()).add(not holds if value is TRUTHY else value)
        for subject, values in excluded.items():
            is_level = (state_path(subject) or ("",))[-1] == "verdict" and values <= set(LEVELS)
            field = None if is_level or values in ({True}, {False}) else self._type_of(subject)
            choices = LEVELS if is_level else field and field.choices
            if choices and values.issuperset(choices):
                return True
        return False

    def _type_of(self, subject: Hashable) -> Field | None:
        field = _typed(self._declared[subject]) if subject in self._declared else None
        if field and (field.choices or (field.types and field.types[0].kind == "class")):
            return field
        if isinstance(subject, Value):
            return self._type_of_value(Shape(subject))
        if path := state_path(subject):
            field = self._state.fields.get(path[0]) if self._state else None
            for name in path[1:]:
                field = _member(field, name)
            return field
        match subject:
            case (
                ((whole, "get"), ("constant", str(name))) | (whole, "[]", ("constant", str(name))) | (whole, str(name))
            ):
                return _member(self._type_of(whole), name)
        return None

    def _type_of_value(self, shape: Shape) -> Field | None:
        if shape.value.subject is not shape.raw:
            return None if shape.kind == "choice" else self._type_of(shape.value.subject)
        if shape.annotation:
            return _typed(shape.annotation.raw)
        shape = shape.awaited
        if shape.kind == "object" and shape.owner:
            return _typed(shape.owner)
        method = shape.parent if shape.step == "()" else None
        if method and method.kind == "class":
            return _typed(method.raw)
        if method and method.step in _VALIDATING and method.parent:
            return _typed(method.parent.raw)
        structured = method and method.step in ("invoke", "ainvoke") and method.parent and _output_of(method.parent)
        return _typed(structured.raw) if structured else None


def _output_of(runnable: Shape) -> Shape | None:
    """The schema in `model.with_structured_output(schema)`, also at the end of a pipe."""
    for step in runnable.ancestry():
        if step.step == "BitOr":
            return _output_of(step.positional[-1])
        if step.step == "()" and step.parent and step.parent.step == "with_structured_output":
            return step.argument(0, "schema")
    return None


def _typed(annotation: Value) -> Field:
    return Field("", Declared(annotation.place, annotation), annotation.place)


def _member(whole: Field | None, name: str) -> Field | None:
    schema = schema_of(whole.types[0]) if whole and whole.types else None
    return schema.fields.get(name) if schema else None
