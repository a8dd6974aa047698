"""Values that decide a scorer's scores and are not in its source or config, as text that changes when they do."""

import dis
import inspect
import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from agentme_tools.evals.model.plain_data import plain_data

_MODEL_SETTINGS = (
    "temperature top_p top_k seed max_tokens max_output_tokens model_kwargs "
    "reasoning reasoning_effort effort thinking thinking_budget thinking_level"
).split()


def model_tuning(model: Any) -> str:
    """The sampling and reasoning settings of a chat model, with those that are bound to it."""
    if "bound" in getattr(type(model), "model_fields", {}):
        return model_tuning(model.bound) + _as_text(model.kwargs or {})
    return _as_text({name: getattr(model, name, None) for name in _MODEL_SETTINGS})


def function_tuning(function: Callable[..., Any]) -> str:
    """The constants that a function reads: from its module, its closure or a `partial`."""
    if isinstance(function, partial):
        given = {str(position): value for position, value in enumerate(function.args)} | function.keywords
        return function_tuning(function.func) + _as_text(_constants(given))
    try:
        found = inspect.getclosurevars(function)
    except (TypeError, ValueError):  # a callable object, or one that isn't written in Python
        return ""
    written = {step.argval for step in dis.get_instructions(function) if step.opname.startswith("STORE_")}
    read = {name: value for name, value in {**found.globals, **found.nonlocals}.items() if name not in written}
    return _as_text(_constants(read))


def _constants(values: Mapping[Any, Any]) -> dict[Any, Any]:
    """A list, set or dict counts only under a constant's name, since any other may be a log or a cache."""
    return {
        name: value
        for name, value in values.items()
        if isinstance(value, str | int | float | tuple | frozenset)
        or (isinstance(value, list | set | dict) and str(name).isupper())
    }


def _as_text(values: Mapping[Any, Any]) -> str:
    given = {name: value for name, value in values.items() if value not in (None, {})}
    try:
        return json.dumps(plain_data(given), sort_keys=True) if given else ""
    except ValueError:  # it contains itself
        return repr(given)
