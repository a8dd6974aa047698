"""Calling a target, whatever kind it is, and taking the answer from what it returns."""

import asyncio
import copy
import inspect
import sys
import uuid
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from agentme_tools.errors import AgentmeError, did_you_mean
from agentme_tools.evals.model.plain_data import is_message, plain_data
from agentme_tools.evals.running.importing import describe_failure

_INTERRUPTS = "__interrupt__"
_ABSENT = object()


class Answer(NamedTuple):
    output: Any
    interrupted: bool = False
    error: str | None = None


class NeedsAsyncError(Exception):
    """The call met a part that is async only. The target is called with `ainvoke` from now on, so try again."""


class Target:
    def __init__(self, target: object, input_key: str | None, output_key: str | None) -> None:
        self._input_key, self._output_key = input_key, output_key
        call = getattr(target, "invoke", target)
        if not callable(call) or isinstance(target, type):
            hint = "Pass the graph that `.compile()` returns." if hasattr(target, "compile") else ""
            kind = f"the class {target.__name__}" if isinstance(target, type) else f"of type {type(target).__name__}"
            raise AgentmeError(f"The target is {kind}. {hint or 'Pass a function, or an object with `invoke`.'}")
        if inspect.isgeneratorfunction(call) or inspect.isasyncgenfunction(call):
            raise AgentmeError(f"{_place_of(call)}the target yields its answer. Collect the pieces and return them.")
        _check_arity(call)
        self._call: Callable[..., Any] = call
        self._async_call: Callable[..., Any] | None = getattr(target, "ainvoke", None)
        runnables = sys.modules.get("langchain_core.runnables.base")
        self._takes_config = runnables is not None and isinstance(target, runnables.Runnable)
        if self._async_call and _has_async_only_part(target):
            self._call = self._async_call

    async def answer(self, row_input: Any, handler: object) -> Answer:
        call = self._call
        try:
            result = await self._invoke(call, row_input, handler)
        except (TypeError, NotImplementedError) as error:
            # An async-only tool or middleware can sit where no inspection finds it.
            if self._async_call is None or call is self._async_call or not _asks_for_async(error):
                raise
            self._call = self._async_call
            raise NeedsAsyncError from None
        return self._take_answer(result)

    async def _invoke(self, call: Callable[..., Any], row_input: Any, handler: object) -> Any:
        value = copy.deepcopy(row_input)
        arguments = [value if self._input_key is None else {self._input_key: value}]
        if self._takes_config:
            # A graph with a checkpointer needs a thread, and no call may see another's.
            arguments.append({"configurable": {"thread_id": str(uuid.uuid4())}, "callbacks": [handler]})
        result = call(*arguments) if inspect.iscoroutinefunction(call) else await asyncio.to_thread(call, *arguments)
        return await result if inspect.isawaitable(result) else result

    def _take_answer(self, result: Any) -> Answer:
        interrupted = isinstance(result, Mapping) and bool(result.get(_INTERRUPTS))
        if (key := self._output_key) is not None:
            keys = [str(name) for name in result] if isinstance(result, Mapping) else None
            if keys is None and not isinstance(result, str | list | tuple):
                found = getattr(result, key, _ABSENT)
            else:
                found = result.get(key, _ABSENT) if isinstance(result, Mapping) else _ABSENT
            if found is _ABSENT:
                return Answer(None, interrupted, _explain_missing(key, keys, result, interrupted))
            result = found
        elif interrupted:
            result = {name: value for name, value in result.items() if name != _INTERRUPTS}
        if isinstance(result, BaseException):
            return Answer(None, interrupted, f"the target returned an error: {describe_failure(result)}")
        try:
            return Answer(plain_data(result.text if is_message(result) else result), interrupted)
        except Exception as error:
            return Answer(None, interrupted, f"the target's result can't be saved as JSON: {error}")


def name_of(target: object) -> str:
    """What a journal knows the target by."""
    if isinstance(target, str):
        return target
    name = getattr(target, "__qualname__", None) or getattr(target, "name", None)
    return name if isinstance(name, str) else type(target).__qualname__


def _explain_missing(key: str, keys: list[str] | None, result: object, interrupted: bool) -> str:
    if interrupted:
        return f"the target stopped at an interrupt before it gave `{key}`"
    if keys is None:
        return f"the target returned a value of type {type(result).__name__}, which has no `{key}`"
    return f"the target's result has no `{key}`, only: {', '.join(keys) or 'nothing'}.{did_you_mean(key, keys)}"


def graph_keys(target: object) -> tuple[list[str] | None, list[str] | None]:
    """The keys that a compiled `StateGraph` takes, and those that it gives. None where that isn't known."""
    graph: Any = target
    if type(graph) is not getattr(sys.modules.get("langgraph.graph.state"), "CompiledStateGraph", None):
        return None, None
    taken, given = list(graph.builder.schemas[graph.builder.input_schema]), graph.output_channels
    return None if "__root__" in taken else taken, None if isinstance(given, str) else list(given)


def _place_of(call: Callable[..., Any]) -> str:
    code = getattr(call, "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}: " if code else ""


def _check_arity(call: Callable[..., Any]) -> None:
    try:
        signature = inspect.signature(call)
    except (TypeError, ValueError):
        return
    try:
        signature.bind(None)
    except TypeError:
        taken = ", ".join(signature.parameters)
        raise AgentmeError(
            f"{_place_of(call)}the target must take one argument, the row's input, but takes ({taken}). "
            "If it builds the graph, pass what it returns."
        ) from None


def _has_async_only_part(runnable: object) -> bool:
    """Sync is the default, because sync-only checkpointers and middleware fail under `ainvoke`."""
    if getattr(runnable, "func", None) is None and any(getattr(runnable, a, None) for a in ("afunc", "coroutine")):
        return True
    nodes, tools = getattr(runnable, "nodes", None), getattr(runnable, "tools_by_name", None)
    parts = [*(nodes.values() if isinstance(nodes, dict) else ()), *(tools.values() if isinstance(tools, dict) else ())]
    if type(runnable).__module__.startswith(("langgraph", "langchain")):
        branches = getattr(getattr(runnable, "builder", None), "branches", {})
        parts += [branch.path for of_node in branches.values() for branch in of_node.values()]
        parts += [runnable.bound] if hasattr(runnable, "bound") else getattr(runnable, "steps", ())
    return any(map(_has_async_only_part, parts))


def _asks_for_async(error: Exception) -> bool:
    phrases = ("no synchronous function", "synchronous implementation", "sync invocation", "function synchronously")
    return any(phrase in str(error).lower() for phrase in phrases)
