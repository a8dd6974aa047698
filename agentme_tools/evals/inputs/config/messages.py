"""Putting pydantic's errors into sentences that say what to write."""

import re
from typing import Any, get_args

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from agentme_tools.errors import did_you_mean
from agentme_tools.evals.inputs.config.base import KeyFaultError
from agentme_tools.evals.inputs.config.models import ENTRY_MODELS, Evaluators
from agentme_tools.evals.inputs.config.yaml_file import Steps
from agentme_tools.evals.model.faults import shorten, show

_TYPES = ", ".join(ENTRY_MODELS)
_MAPPING = "a mapping of keys to values"
_WANTED = {
    "model_type": _MAPPING,
    "model_attributes_type": _MAPPING,
    "dict_type": _MAPPING,
    "list_type": "a list",
    "string_type": "text; put it in quotes",
    "bool_type": "true or false",
    "float_type": "a number",
    "int_type": "a whole number",
}


def explain(error: ErrorDetails) -> tuple[Steps, str]:
    """The keys that lead to a fault, and its message."""
    steps, models = _follow(error["loc"])
    kind, value, context = error["type"], error["input"], error.get("ctx", {})
    key = next((step for step in reversed(steps) if isinstance(step, str)), None)
    subject = "The file" if key is None else f"`{shorten(key)}`"
    if steps and isinstance(steps[-1], int):
        subject = f"An item of {subject}"
    if kind == "value_error":
        cause = context["error"]
        return (*steps, *(cause.steps if isinstance(cause, KeyFaultError) else ())), str(cause)
    if kind == "extra_forbidden":
        return steps, f"{subject} is no known key here.{_advice_on_key(str(key), models)}"
    if kind == "missing":
        return steps, f"{subject} is missing{' from `config`' if steps[-2:-1] == ('config',) else ''}. Add it."
    if kind == "union_tag_not_found":
        return steps, f"The evaluator has no `type`. Add one of {_TYPES}."
    if kind == "union_tag_invalid":
        advice = did_you_mean(context["tag"], ENTRY_MODELS) or f" Write one of {_TYPES}."
        return (*steps, "type"), f"{show(context['tag'])} is no type of scorer.{advice}"
    if kind == "literal_error":
        choices = context["expected"].replace("'", "`").replace("True", "true")
        hint = did_you_mean(str(value), re.findall(r"`(.+?)`", choices))
        return steps, f"{subject} is {show(value)}, but must be {choices}.{hint}"
    if kind == "string_pattern_mismatch":
        spelt = "-".join(re.findall(r"[a-z0-9]+", value.lower()))
        hint = f" Write `{shorten(spelt)}`." if spelt else ""
        return steps, f"{subject} is {show(value)}, but must match `{context['pattern']}`.{hint}"
    if kind in _WANTED:
        return steps, f"{subject} is {'empty' if value is None else show(value)}, but must be {_WANTED[kind]}."
    return steps, f"{subject} is {show(value)}, but {re.sub(r'^[A-Za-z]+ should', 'must', error['msg'])}."


def _follow(location: Steps) -> tuple[Steps, list[type[BaseModel]]]:
    """The keys of an error's location, and the models on the way to it."""
    steps, below = location, location
    models: list[type[BaseModel]] = [Evaluators]
    if location[:1] == ("evaluators",) and len(location) > 2:  # pydantic puts the entry's type after its index
        steps, below = (*location[:2], *location[3:]), location[3:]
        models.append(ENTRY_MODELS[str(location[2])])
    for step in below[:-1]:
        if inner := _model_in(_keys(models[-1]).get(str(step))):
            models.append(inner)
    return steps, models


def _keys(model: type[BaseModel]) -> dict[str, Any]:
    return {field.alias or name: field.annotation for name, field in model.model_fields.items()}


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _advice_on_key(key: str, models: list[type[BaseModel]]) -> str:
    known = _keys(models[-1])
    for name, annotation in known.items():
        if name != "evaluators" and (inner := _model_in(annotation)) and key in _keys(inner):
            return f" It belongs under `{name}`."
    if len(models) > 2 and key in _keys(models[1]):
        return " It belongs beside `type`."
    return did_you_mean(key, known) or f" The keys are {', '.join(known)}."
