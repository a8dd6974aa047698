"""Any Python function as a scorer."""

import copy
import inspect
import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, overload

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.model.faults import shorten
from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.row import Row
from agentme_tools.evals.resilience.threads import in_thread
from agentme_tools.evals.scorers.base import Reads, Result, Score, Scorer, Severity, Unavailable, default_threshold
from agentme_tools.evals.scorers.binary_judge import BinaryJudge
from agentme_tools.evals.scorers.tuning import function_tuning

Function = Callable[..., Any]

_NAME = re.compile(r"[\w-]{1,64}")
_ARGUMENTS: dict[str, Callable[[Row, Observation], Any]] = {
    "input": lambda row, _: row.input,
    "expected": lambda row, _: row.expected,
    "actual": lambda _, observation: observation.output,
    "output": lambda _, observation: observation.output,
    "row": lambda row, _: row,
    "observation": lambda _, observation: observation,
}


@dataclass(frozen=True)
class FunctionScorer:
    """A function with its settings. Calling it calls the function, so it can be tested as before."""

    function: Function
    name: str | None = None
    weight: float = 1.0
    severity: Severity = "soft"
    threshold: float | None = None
    description: str | None = None

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)

    @property
    def takes_row(self) -> bool:
        with suppress(TypeError, ValueError):
            return "row" in inspect.signature(self.function).parameters
        return False

    def resolve(self, name: str, pass_threshold: float) -> Scorer:
        if self.severity not in ("soft", "gate"):
            raise AgentmeError(f'The severity of the scorer `{name}` is {self.severity!r}. Write "soft" or "gate".')
        if not (isinstance(self.weight, int | float) and 0 <= self.weight < math.inf):
            raise AgentmeError(f"The weight of the scorer `{name}` is {self.weight!r}. Write a number, 0 or more.")
        if self.threshold is not None and not (isinstance(self.threshold, int | float) and 0 <= self.threshold <= 1):
            raise AgentmeError(f"The threshold of the scorer `{name}` is {self.threshold!r}. Write one from 0 to 1.")
        gate = self.severity == "gate"
        default = default_threshold(gate=gate, uses_model=False, pass_threshold=pass_threshold)
        docstring = inspect.getdoc(_unwrapped(self.function)) or ""
        parameters = _parameters(self.function, name)
        return Scorer(
            name=name,
            type="function",
            measure=partial(_measure, self.function, parameters),
            description=docstring.partition("\n")[0] if self.description is None else self.description,
            weight=float(self.weight),
            gate=gate,
            threshold=default if self.threshold is None else float(self.threshold),
            reads=_reads({taken for _, taken in parameters}),
            definition=_source(self.function),
            tuning=function_tuning(self.function),
        )


@overload
def scorer(
    function: Function,
    /,
    *,
    name: str | None = None,
    weight: float = 1.0,
    severity: Severity = "soft",
    threshold: float | None = None,
    description: str | None = None,
) -> Function: ...
@overload
def scorer(
    *,
    name: str | None = None,
    weight: float = 1.0,
    severity: Severity = "soft",
    threshold: float | None = None,
    description: str | None = None,
) -> Callable[[Function], Function]: ...
def scorer(function: Function | None = None, /, **settings: Any) -> Any:
    """Give a scoring function the settings that an entry of `evaluators.yaml` has. Works as a decorator too."""
    return partial(FunctionScorer, **settings) if function is None else FunctionScorer(function, **settings)


def function_scorers(functions: Sequence[Any]) -> dict[str, FunctionScorer | BinaryJudge]:
    """A script's scorers by name."""
    by_name: dict[str, FunctionScorer | BinaryJudge] = {}
    for position, given in enumerate(functions, 1):
        found = given if isinstance(given, FunctionScorer | BinaryJudge) else FunctionScorer(given)
        name = f"judge-{position}" if isinstance(found, BinaryJudge) else _name_of(found.function, position)
        name = found.name or name
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise AgentmeError(f"{name!r} can't name a scorer. Use up to 64 letters, digits, `_` and `-`.")
        if by_name.setdefault(name, found) is not found:
            raise AgentmeError(f'Two scorers are named `{name}`. Rename one: scorer({name}, name="...").')
    return by_name


def _name_of(function: Function, position: int) -> str:
    if not callable(function):
        raise AgentmeError(f"The scorer {shorten(repr(function))} is no function. Pass the function itself.")
    inner = _unwrapped(function)
    return str(getattr(inner, "__name__", type(inner).__name__)).replace("<lambda>", f"scorer-{position}")


def to_result(returned: Any, source: str) -> Result:
    """Read what a user's function gave: a number, a bool, a pair of score and reason, or a mapping of them."""
    if isinstance(returned, Unavailable):
        return Unavailable(str(returned.reason))
    value, reason, details = returned, None, None
    if isinstance(returned, Score):
        value, reason, details = returned.value, returned.reason, returned.details
    elif isinstance(returned, Mapping) and "score" in returned:
        value, reason, details = returned["score"], returned.get("reason"), returned.get("details")
    elif isinstance(returned, tuple | list) and len(returned) == 2 and isinstance(returned[1], str):
        value, reason = returned
    try:
        return Score(value, str(reason or "").strip() or f"{source} returned {value}.", _plain(details))
    except (TypeError, ValueError, OverflowError):
        return Unavailable(f"{source} returned {shorten(repr(returned))}, which is no score from 0 to 1.")


def _plain(details: Any) -> dict[str, Any] | None:
    """Details as the journal will give them back. Odd ones must not cost the score."""
    if details is None:
        return None
    with suppress(TypeError, ValueError, RecursionError):
        fields = dict(details) if isinstance(details, Mapping) else {"value": details}
        return dict(json.loads(json.dumps(fields, default=repr, allow_nan=False)))
    return {"value": repr(details)}


def _parameters(function: Function, name: str) -> list[tuple[str | None, str]]:
    """What each parameter receives, with its keyword, or None if it is passed by position."""
    pair: list[tuple[str | None, str]] = [(None, "expected"), (None, "actual")]
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return pair
    named = [
        parameter for parameter in parameters if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]
    required = [parameter for parameter in named if parameter.default is parameter.empty]
    unknown = [parameter.name for parameter in required if parameter.name not in _ARGUMENTS]
    known = [parameter for parameter in named if parameter.name in _ARGUMENTS]
    if known and not unknown:
        return [
            (None if parameter.kind is parameter.POSITIONAL_ONLY else parameter.name, parameter.name)
            for parameter in known
        ]
    if len(required) == 2 and all(parameter.kind is not parameter.KEYWORD_ONLY for parameter in required):
        first, second = (parameter.name for parameter in required)
        if first in (*unknown, "expected") and second in (*unknown, "actual", "output"):
            return pair
    if not required and any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters):
        return pair
    problem = f"takes `{unknown[0]}`, which an eval doesn't supply" if unknown else "takes nothing to score"
    raise AgentmeError(f"The scorer `{name}` {problem}. Name its parameters from: {', '.join(_ARGUMENTS)}.")


def _reads(taken: set[str]) -> Reads:
    return "expected" if "expected" in taken else "output" if taken & {"actual", "output"} else "run"


async def _measure(
    function: Function,
    parameters: list[tuple[str | None, str]],
    row: Row,
    observation: Observation,
    deadline: float | None,
) -> Result:
    # Copies, so that a function that sorts or pops can't change what the others score.
    values = [(keyword, copy.deepcopy(_ARGUMENTS[name](row, observation))) for keyword, name in parameters]
    positional = [value for keyword, value in values if keyword is None]
    call = partial(function, *positional, **{keyword: value for keyword, value in values if keyword})
    returned = call() if inspect.iscoroutinefunction(function) else await in_thread(call)
    return to_result(await returned if inspect.isawaitable(returned) else returned, "The function")


def _unwrapped(function: Function) -> Any:
    return _unwrapped(function.func) if isinstance(function, partial) else function


def _source(function: Function) -> str:
    inner = _unwrapped(function)
    try:
        return inspect.getsource(inner if inspect.isroutine(inner) else type(inner))
    except (OSError, TypeError):
        return ""
