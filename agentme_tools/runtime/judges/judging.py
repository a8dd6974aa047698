"""`@judge` and `log_verdict`: putting a verdict in the state and counting it, once."""

import functools
import inspect
import reprlib
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, overload

from agentme_tools.conventions import LEVELS, snake_case
from agentme_tools.errors import AgentmeError
from agentme_tools.runtime.compat.langgraph import state_channels
from agentme_tools.runtime.runs.routing import find_destination, running_config
from agentme_tools.runtime.verdicts.model import as_verdict
from agentme_tools.runtime.verdicts.novelty import GivenState, Held
from agentme_tools.runtime.verdicts.updates import keys_to_write, with_own_key

if TYPE_CHECKING:
    from langgraph.types import Command

P = ParamSpec("P")
CommandT = TypeVar("CommandT", bound="Command[Any]")


class NoVerdictError(AgentmeError, TypeError):
    """A judge returned, or `log_verdict` was given, something that holds no verdict."""


@dataclass(slots=True)
class _Execution:
    """One call of a judge, and what was logged during it."""

    node: str
    config: Mapping[str, Any]
    outer: "_Execution | None"
    given: GivenState
    keys: Sequence[str]
    """Where its verdict is stored."""
    logged: list[tuple[str, Held]] = field(default_factory=list)

    def note(self, node: str, held: Held) -> None:
        self.logged.append((node, held))
        if self.outer:
            self.outer.note(node, held)

    def claim(self, held: Held) -> bool:
        """Whether this verdict, or a copy of it under the judge's name, was logged during the call."""
        for index, (node, earlier) in enumerate(self.logged):
            if earlier.original is held.original or (node == self.node and earlier.verdict == held.verdict):
                del self.logged[index]
                return True
        return False


_execution: ContextVar[_Execution | None] = ContextVar("agentme_judge", default=None)


@overload
def judge(function: Callable[P, CommandT], /) -> Callable[P, CommandT]: ...  # type: ignore[overload-overlap]
@overload
def judge(  # type: ignore[overload-overlap]
    function: Callable[P, Coroutine[Any, Any, CommandT]], /
) -> Callable[P, Coroutine[Any, Any, CommandT]]: ...
@overload
def judge(  # type: ignore[overload-overlap]
    function: Callable[P, Coroutine[Any, Any, object]], /
) -> Callable[P, Coroutine[Any, Any, dict[str, Any]]]: ...
@overload
def judge(function: Callable[P, object], /) -> Callable[P, dict[str, Any]]: ...
def judge(function: Any, /) -> Any:
    """Make a function or method, sync or async, a judge node.

    It returns a verdict, which is stored in the state as `<node>_result` or `<node>_verdict`, or a dict or `Command`
    update that holds one. The verdict is counted on the open MLflow run, if there is one.
    """
    if isinstance(function, staticmethod | classmethod):
        return type(function)(judge(function.__func__))
    if not callable(function) or isinstance(function, type):
        raise NoVerdictError(f"@judge goes on a function or method and takes no arguments, but got {function!r}.")
    name = _own_name(function)
    runs = function if inspect.isroutine(function) or isinstance(function, functools.partial) else function.__call__

    def run_sync(*args: Any, **kwargs: Any) -> Any:
        execution = _begin(name, (*args, *kwargs.values()))
        token = _execution.set(execution)
        try:
            result = function(*args, **kwargs)
        finally:
            _execution.reset(token)
        return _conclude(execution, result)

    async def run_async(*args: Any, **kwargs: Any) -> Any:
        execution = _begin(name, (*args, *kwargs.values()))
        token = _execution.set(execution)
        try:
            result = await function(*args, **kwargs)
        finally:
            _execution.reset(token)
        return _conclude(execution, result)

    node = functools.wraps(runs)(run_async if inspect.iscoroutinefunction(runs) else run_sync)
    if not inspect.isroutine(function):
        node.__name__ = name
    return node


def log_verdict(node: str, verdict: object) -> None:
    """Count a verdict of `node` on the open MLflow run, if there is one. One that `@judge` counts is counted once."""
    read = as_verdict(verdict)
    if not isinstance(node, str) or not node or read is None:
        raise NoVerdictError(
            f"log_verdict takes a node's name and a verdict, but got {reprlib.repr(node)} and {reprlib.repr(verdict)}. "
            f"A verdict has `findings`, and its levels are {', '.join(LEVELS)}."
        )
    config = running_config()
    destination = find_destination(node, config)
    if destination is None:
        return
    execution = _execution_in(config)
    # Inside its own judge a verdict is new, even if an earlier call returned the same object.
    is_new = execution and execution.node == node and all(held.original is not verdict for _, held in execution.logged)
    if is_new or not destination.claim_returned(node, verdict):
        destination.send(node, read)
        if execution:
            execution.note(node, Held(verdict, read))


def _own_name(function: Any) -> str:
    """The name that stands in for the node's when a judge is called outside a graph."""
    while isinstance(function, functools.partial):
        function = function.func
    name: str = getattr(function, "__name__", "__call__")
    if name == "__call__":
        owner = getattr(function, "__qualname__", type(function).__name__).removesuffix(".__call__")
        return snake_case(owner.rpartition(".")[2])
    return name.lstrip("_") or name


def _task_of(config: Mapping[str, Any]) -> object:
    return config.get("metadata", {}).get("langgraph_checkpoint_ns")


def _execution_in(config: Mapping[str, Any]) -> _Execution | None:
    """The judge that is running in this very node. The nodes of a graph that it invokes count for themselves."""
    execution = _execution.get()
    return execution if execution and _task_of(execution.config) == _task_of(config) else None


def _begin(own_name: str, arguments: Sequence[object]) -> _Execution:
    config = running_config()
    outer = _execution_in(config)
    node = config.get("metadata", {}).get("langgraph_node") or (outer.node if outer else own_name)
    channels = state_channels(config) if _task_of(config) else {}
    return _Execution(node, config, outer, GivenState(arguments, channels), keys_to_write(node, channels))


def _conclude(execution: _Execution, result: Any) -> Any:
    node, keys = execution.node, execution.keys
    if not isinstance(result, Mapping) and (bare := as_verdict(result)) is not None:
        found, result = [Held(result, bare)], dict.fromkeys(keys, result)
    else:
        found = execution.given.new_verdicts(node, result)
        if not found:
            raise NoVerdictError(
                f"The judge `{node}` returned {reprlib.repr(result)}, which holds no verdict. Return a JudgeVerdict, "
                f'or an update such as {{"{keys[0]}": verdict}}. Its levels are {", ".join(LEVELS)}.'
            )
        if len(found) == 1 and _task_of(execution.config):
            result = with_own_key(result, keys, found[0].original)
    destination = find_destination(node, execution.config)
    for held in found:
        if destination and not execution.claim(held):
            destination.send(node, held.verdict)
            destination.note_returned(node, held.original)
            if execution.outer:
                execution.outer.note(node, held)
    return result
