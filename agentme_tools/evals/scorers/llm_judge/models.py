"""Finding the chat model that an `llm-judge` entry means."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from agentme_tools.errors import AgentmeError, did_you_mean, needs_runtime_extra
from agentme_tools.evals.inputs.config.models import LlmJudgeConfig
from agentme_tools.evals.model.faults import describe_error, shorten, show

_NAME_FIELDS = ("deployment_name", "model_name", "model", "model_id")
# Validators fill these in from a model's name, unless the user has set them.
_OFTEN_DERIVED = {
    "profile",
    "provider",
    "max_tokens",
    "temperature",
    "use_responses_api",
    "supports_tool_choice_values",
    "disable_streaming",
}
_MAPPING_ADVICE = 'Pass the models by name in the script: judge_model={"name": model}.'


def model_name(model: Any) -> str:
    names = (getattr(model, field, None) for field in _NAME_FIELDS)
    return next((name for name in names if isinstance(name, str)), type(model).__name__)


class JudgeModels:
    """`given` is what the script passes: a chat model, a function that makes one, or a mapping of names to either."""

    def __init__(self, given: Any) -> None:
        self._given = given
        self._made: dict[int, Any] = {}

    def model_for(self, config: LlmJudgeConfig) -> Any:
        model = self._resolved(config.model)
        if config.reasoning_effort is None:
            return model
        if (changed := _with_setting(model, ("reasoning_effort", "effort"), config.reasoning_effort)) is None:
            raise AgentmeError(f"{type(model).__name__} takes no `reasoningEffort`. Set it on the model instead.")
        return changed

    def default(self) -> Any:
        """The model of a judge that names none."""
        if self._given is None:
            raise AgentmeError("A judge needs a model. Pass `judge_model` in the script.")
        return self._resolved(None)

    def _resolved(self, name: str | None) -> Any:
        try:
            return self._named(name)
        except AgentmeError:
            raise
        except Exception as error:
            raise AgentmeError(f"The judge's model could not be made: {describe_error(error)}") from error

    def _named(self, name: str | None) -> Any:
        given = self._given
        if isinstance(given, Mapping):
            if name is None and given:
                return self._make(next(iter(given.values())))
            if name not in given:
                hint = did_you_mean(name or "", given) or f" {_MAPPING_ADVICE}"
                raise AgentmeError(f"The script's `judge_model` has no model `{name or 'at all'}`.{hint}")
            return self._make(given[name])
        if given is None or isinstance(given, str):
            if not (name or given):
                raise AgentmeError("An `llm-judge` needs a model. Pass `judge_model` in the script, or set `model`.")
            with needs_runtime_extra("An `llm-judge`"):
                from langchain.chat_models import init_chat_model
            return init_chat_model(name or given)
        model = self._make(given)
        if name is None or name == model_name(model):
            return model
        # The same connection with another name, so that nothing is sent to a provider that the script didn't choose.
        if getattr(model, "deployment_name", None) or (changed := _with_setting(model, _NAME_FIELDS[1:], name)) is None:
            raise AgentmeError(f"{type(model).__name__} can't be switched to the model `{name}`. {_MAPPING_ADVICE}")
        return changed

    def _make(self, given: Any) -> Any:
        if id(given) not in self._made:
            is_factory = callable(given) and (isinstance(given, type) or not hasattr(given, "ainvoke"))
            model = given() if is_factory else given
            if not hasattr(model, "ainvoke"):
                raise AgentmeError(f"`judge_model` gives {shorten(repr(model))}. Pass a LangChain chat model.")
            self._made[id(given)] = model
        return self._made[id(given)]


def _with_setting(model: Any, spellings: Sequence[str], value: str) -> Any | None:
    """A copy of the model with one field changed. None if it has the field under none of these spellings."""
    fields = getattr(type(model), "model_fields", {})
    if "bound" in fields:
        inner = _with_setting(model.bound, spellings, value)
        return inner and model.model_copy(update={"bound": inner})
    if (field := next((name for name in spellings if name in fields), None)) is None:
        return None
    packages = {kind.__module__.partition(".")[0] for kind in type(model).__mro__} - {"langchain_core"}
    if any(package.startswith("langchain_") for package in packages):
        with suppress(TypeError):  # a subclass with a constructor of its own
            return _built_again(model, {field: value})
    return model.model_copy(update={field: value})


def _built_again(model: Any, changes: Mapping[str, Any]) -> Any:
    """A provider's validators fit the settings to the model: gpt-5 takes no temperature, each Claude has its limit."""
    kind = type(model)
    settings = {name: getattr(model, name) for name in model.model_fields_set & kind.model_fields.keys()}
    with suppress(ValueError):  # one of them can't be derived, so all are the user's
        derived = kind(**{name: value for name, value in settings.items() if name not in _OFTEN_DERIVED})
        for name in _OFTEN_DERIVED & settings.keys():
            if getattr(derived, name) == settings[name]:
                del settings[name]
    try:
        return kind(**{**settings, **changes})
    except ValueError as error:
        raise AgentmeError(f"{kind.__name__} refuses {show(changes)}: {describe_error(error)}") from error
