"""A function, or any object with `invoke`, as the target."""

import copy
import inspect
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.inputs.settings import Settings
from agentme_tools.evals.model.golden import fresh_fixtures
from agentme_tools.evals.model.row import Row
from agentme_tools.evals.running.targets.base import Send, Target

if TYPE_CHECKING:
    from agentme_tools.evals.running.capture import Capture


class Parameter(NamedTuple):
    value: Callable[[Target, Row], Any]
    is_set: Callable[[Settings, Row], object]
    """Where it isn't, a parameter that has a default keeps that."""


PARAMETERS = {
    "row": Parameter(lambda _, row: copy.deepcopy(row), lambda *_: True),
    "config": Parameter(Target.config_for, lambda settings, row: settings.config or row.given.config or row.turns),
    "context": Parameter(
        Target.context_for, lambda settings, row: settings.context is not None or row.given.context is not None
    ),
    "fixtures": Parameter(lambda _, row: fresh_fixtures(row), lambda _, row: "mock_fixtures" in row.fields),
}
"""What a function may take by name, after its input."""


class FunctionTarget(Target):
    def __init__(self, target: object, settings: Settings) -> None:
        super().__init__(settings)
        call: Any = getattr(target, "invoke", target)
        if inspect.isgeneratorfunction(call) or inspect.isasyncgenfunction(call):
            raise AgentmeError(f"{_place_of(call)}the target yields its answer. Collect the pieces and return them.")
        self._target, self._has_default = target, _named_parameters(call)
        self.takes_row, self.takes_fixtures = "row" in self._has_default, "fixtures" in self._has_default
        if settings.context is not None and "context" not in self._has_default:
            raise AgentmeError(f"{_place_of(call)}`context` is set, but the target has no parameter of that name.")

    def problems_with(self, row: Row) -> Iterator[str]:
        if row.given.context is not None and not self._has_default.keys() & {"context", "row"}:
            yield "`given.context` would reach nothing. Give the target a parameter `context`, or pass the graph."

    def open_thread(self, row: Row, capture: "Capture") -> Send:
        keywords = {
            name: PARAMETERS[name].value(self, row)
            for name, has_default in self._has_default.items()
            if not has_default or PARAMETERS[name].is_set(self.settings, row)
        }
        if "config" not in keywords and PARAMETERS["config"].is_set(self.settings, row):
            from langchain_core.runnables.config import ensure_config, var_child_runnable_config

            # For the attempt's own task only. A graph that the function calls inherits it.
            config: Any = self.config_for(row)
            var_child_runnable_config.set(ensure_config(config))
        return lambda argument: self._call(self._target, argument, **keywords)


def _named_parameters(call: Callable[..., Any]) -> dict[str, bool]:
    """Those of `PARAMETERS` that the function takes after its input, and whether each has a default."""
    try:
        signature = inspect.signature(call)
    except (TypeError, ValueError):
        return {}
    named = {
        parameter.name: parameter.default is not parameter.empty
        for parameter in list(signature.parameters.values())[1:]
        if parameter.name in PARAMETERS and parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }
    try:
        signature.bind(None, **named)
    except TypeError:
        raise AgentmeError(
            f"{_place_of(call)}the target must take one argument, the row's input, but takes "
            f"({', '.join(signature.parameters)}). After the input it may take {', '.join(PARAMETERS)}. "
            "If it builds the graph, pass what it returns."
        ) from None
    return named


def _place_of(call: Callable[..., Any]) -> str:
    code = getattr(call, "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}: " if code else ""
