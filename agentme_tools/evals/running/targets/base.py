"""What every kind of target can do: take the turns of one case, on a thread of their own."""

import asyncio
import copy
import dataclasses
import inspect
import uuid
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from agentme_tools.evals.inputs.settings import Settings
from agentme_tools.evals.model.faults import show
from agentme_tools.evals.model.messages import read_message
from agentme_tools.evals.model.row import Row, Turn
from agentme_tools.evals.running.given_tools import GivenTools

if TYPE_CHECKING:
    from agentme_tools.evals.running.capture import Capture

Send = Callable[[Any], Awaitable[Any]]
"""Calls the target with one turn's argument, and gives what it returned."""


class NeedsAsyncError(Exception):
    """The call met a part that is async only. The target is called with `ainvoke` from now on, so try again."""


class Target(ABC):
    input_keys: list[str] | None = None
    """The keys that it takes, where that is known."""
    output_keys: list[str] | None = None
    is_chat = False
    """Whether it takes and gives a list of `messages`."""
    lists_its_tools = False
    """Whether its tools exist before it is called. A function may make them as it runs."""
    takes_row = False
    takes_fixtures = False

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.given_tools = GivenTools()
        self._is_async = False

    @abstractmethod
    def open_thread(self, row: Row, capture: "Capture") -> Send:
        """Start one attempt at a case."""

    def problems_with(self, row: Row) -> Iterator[str]:
        """Why this target can't run the row as it is written."""
        known = self.input_keys if self.settings.input_key is None else None
        for index, turn in enumerate(row.turns if known else ()):
            sent = None if turn.resumes or (self.is_chat and self._is_bare_message(turn.input)) else turn.input
            # The graph would drop it, and the turn would be judged on what the one before left in the state.
            if known and sent and isinstance(sent, dict) and sent.keys().isdisjoint(known):
                yield f"`turns[{index}].input` has none of the graph's keys, which are {show(known, 200)}."

    def argument_for(self, turn: Turn, capture: "Capture") -> Any:
        value, key = copy.deepcopy(turn.input), self.settings.input_key
        if turn.resumes:
            return _resume_command(value, capture.pauses)
        if self.is_chat and (key == "messages" or self._is_bare_message(value)):
            return {"messages": self._as_messages(value)}
        return value if key is None else {key: value}

    def output_key_for(self, row: Row) -> str | None:
        """A chat graph that is sent bare text answers with its last message, unless the script says otherwise."""
        first = row.turns[0].input if row.turns else row.input
        if self.settings.output_key is None and self.is_chat and self._is_bare_message(first):
            return "messages[-1]"
        return self.settings.output_key

    def config_for(self, row: Row) -> dict[str, Any]:
        """The script's config under the row's, and a new thread, so that no case sees another's."""
        config: dict[str, Any] = {"configurable": {}}
        for layer in (self.settings.config or {}, copy.deepcopy(row.given.config)):
            for key, value in layer.items():
                if key in ("configurable", "metadata"):
                    value = {**config.get(key, {}), **value}
                config[key] = [*config.get(key, ()), *value] if key == "tags" else value
        config["configurable"]["thread_id"] = str(uuid.uuid4())
        return config

    def context_for(self, row: Row) -> Any:
        """The script's context, with the row's keys in place of its own."""
        default, given = self.settings.context, copy.deepcopy(row.given.context)
        if isinstance(default, Mapping):
            return {**default, **(given or {})}
        if given is None:
            return copy.copy(default)
        if isinstance(default, BaseModel):
            return type(default)(**{**dict(default), **given})
        if dataclasses.is_dataclass(default) and not isinstance(default, type):
            return dataclasses.replace(default, **given)
        return given

    async def _call(self, target: Any, *arguments: Any, **keywords: Any) -> Any:
        """Sync is the default, because sync-only checkpointers and middleware fail under `ainvoke`."""
        was_async = self._is_async
        call = target.ainvoke if was_async else getattr(target, "invoke", target)
        try:
            if inspect.iscoroutinefunction(call):
                result = call(*arguments, **keywords)
            else:
                result = await asyncio.to_thread(call, *arguments, **keywords)
            return await result if inspect.isawaitable(result) else result
        except (TypeError, NotImplementedError) as error:
            # An async-only tool or middleware can sit where no inspection finds it.
            if was_async or not hasattr(target, "ainvoke") or not _asks_for_async(error):
                raise
            self._is_async = True
            raise NeedsAsyncError from None

    def _is_bare_message(self, value: Any) -> bool:
        is_message = isinstance(value, dict) and "messages" not in value and read_message(value) is not None
        return self.settings.input_key is None and (is_message or isinstance(value, str | list))

    def _as_messages(self, value: Any) -> Any:
        return [{"role": "user", "content": value}] if isinstance(value, str) else value


def _resume_command(answer: Any, pauses: Mapping[str, Any]) -> Any:
    from langgraph.types import Command

    if not pauses:  # a breakpoint asks nothing
        return None
    # LangGraph takes a bare None or {} for no answer, and refuses a bare answer to several pauses.
    is_by_id = isinstance(answer, dict) and answer and answer.keys() <= pauses.keys()
    return Command(
        resume=answer if is_by_id or (len(pauses) == 1 and answer not in (None, {})) else dict.fromkeys(pauses, answer)
    )


def _asks_for_async(error: Exception) -> bool:
    phrases = ("no synchronous function", "synchronous implementation", "sync invocation", "function synchronously")
    return any(phrase in str(error).lower() for phrase in phrases)
