"""Which names a dataclass or a pydantic model of the project takes."""

from typing import NamedTuple

from agentme_tools.interpret import classes
from agentme_tools.workflow.model.schema import Field, Schema
from agentme_tools.workflow.model.shapes import Shape

_ALIASES = ("alias", "validation_alias", "**")


class Constructor(NamedTuple):
    accepted: list[str]
    required: list[str]
    refuses_others: bool
    """It raises an error for any other keyword, which it otherwise ignores."""


def constructor_of(schema: Schema) -> Constructor | None:
    """None where the class may take other keywords than the names of its fields."""
    if not schema.complete or schema.fills_itself or not (is_plain_model(schema) or _is_plain_dataclass(schema)):
        return None
    fields = schema.fields.values()
    options = [option for field in fields for option in (field.default, *field.metadata) if option]
    if any(_describes_field(option) and option.argument(None, *_ALIASES, "init") for option in options):
        return None
    required = [field.name for field in fields if field.is_argument and _lacks_default(field, schema)]
    return Constructor(list(schema.fields), required, refuses_others=schema.kind == "dataclass")


def is_plain_model(schema: Schema) -> bool:
    """Whether it is a pydantic model with the default settings, which has no attributes but its fields."""
    if schema.kind != "pydantic" or schema.owner is None or not schema.complete or schema.is_decorated:
        return False
    has_keywords = any(owner.bases.keywords for owner in classes.own_classes(schema.owner))
    return not (has_keywords or any(map(schema.defines, ("model_config", "Config", "__setattr__"))))


def _is_plain_dataclass(schema: Schema) -> bool:
    owners = classes.own_classes(schema.owner) if schema.kind == "dataclass" and schema.owner else []
    decorators = [[Shape(decorator) for decorator in owner.decorators] for owner in owners]
    return bool(owners) and all(
        len(own) == 1 and own[0].is_from("dataclasses", "dataclass", "dataclass()") and "init" not in own[0].keywords
        for own in decorators
    )


def _describes_field(option: Shape) -> bool:
    return option.is_from("pydantic", "Field()") or option.is_from("dataclasses", "field()")


def _lacks_default(field: Field, schema: Schema) -> bool:
    if (default := field.default) is None:
        # A dataclass inherits the default of a field that it declares again.
        return not (schema.kind == "dataclass" and schema.defines(field.name))
    if not _describes_field(default):
        return False
    value = default.argument(0, "default", "default_factory")
    return value is None or value.place.text == "..."
