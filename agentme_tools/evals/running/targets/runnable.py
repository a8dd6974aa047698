"""A graph, an agent or any other LangChain runnable in this process as the target."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, get_origin

from langchain_core.language_models import BaseLanguageModel
from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableSequence, RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.config import merge_configs
from langgraph.channels import LastValue
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph.state import CompiledStateGraph
from langgraph.pregel import Pregel
from pydantic import BaseModel

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.inputs.settings import Settings
from agentme_tools.evals.model.faults import describe_error
from agentme_tools.evals.model.row import Row
from agentme_tools.evals.running.targets.base import Send, Target

if TYPE_CHECKING:
    from agentme_tools.evals.running.capture import Capture


class RunnableTarget(Target):
    def __init__(self, runnable: Any, settings: Settings, *, is_async: bool = False) -> None:
        super().__init__(settings)
        self._runnable = self._core = runnable
        while isinstance(self._core, RunnableBindingBase):
            self._core = self._core.bound
        self._is_async = is_async or any(map(_is_async_only, _parts(runnable)))
        self.lists_its_tools = any(map(_tools_of, _parts(runnable)))
        if type(self._core) is CompiledStateGraph:
            self._read_keys(self._core)
        if settings.context is not None and not isinstance(self._core, Pregel):
            raise AgentmeError("`context` is set, but only a graph takes one.")

    def _read_keys(self, graph: CompiledStateGraph[Any, Any, Any, Any]) -> None:
        taken, given = graph.builder.schemas[graph.builder.input_schema], graph.output_channels
        self.input_keys = None if "__root__" in taken else list(taken)
        self.output_keys = None if isinstance(given, str) else list(given)
        if (channel := taken.get("messages")) is not None:
            kind = channel.ValueType if isinstance(channel, LastValue) else list  # any other has a reducer
            self.is_chat = (get_origin(kind) or kind) in (list, Sequence)

    def problems_with(self, row: Row) -> Iterator[str]:
        yield from super().problems_with(row)
        if len(row.turns) > 1 and isinstance(self._core, BaseLanguageModel):
            yield "A model alone remembers no earlier turn. Make the target `create_agent(model)`."
        if row.given.context is None:
            return
        if not isinstance(self._core, Pregel):
            yield "`given.context` would reach nothing: only a graph takes a context."
            return
        schema = self._core.context_schema
        try:
            context = self.context_for(row)
            is_record = isinstance(schema, type) and (issubclass(schema, BaseModel) or dataclasses.is_dataclass(schema))
            if schema and is_record and isinstance(context, dict):
                schema(**context)
        except (TypeError, ValueError) as error:
            yield f"`given.context` doesn't fit the graph's context: {describe_error(error)}."

    def open_thread(self, row: Row, capture: "Capture") -> Send:
        runnable = _with_checkpointer(self._runnable) if row.turns else self._runnable
        config: Any = self.config_for(row)
        watched: Any = {"callbacks": [capture]}
        config = merge_configs(config, watched) if "callbacks" in config else config | watched
        context = self.context_for(row)
        keywords = {} if context is None else {"context": context}
        return lambda argument: self._call(runnable, argument, config, **keywords)

    def _as_messages(self, value: Any) -> Any:
        """`add_messages` would convert text itself, but no other reducer does."""
        return [HumanMessage(value)] if isinstance(value, str) else value


def _with_checkpointer(runnable: Any) -> Any:
    """A copy in which each graph has a checkpointer, also one that is wrapped or is a step of a pipe."""
    if type(runnable) is RunnableSequence:
        return RunnableSequence(*map(_with_checkpointer, runnable.steps), name=runnable.name)
    if isinstance(runnable, RunnableWithFallbacks):
        first, *others = map(_with_checkpointer, runnable.runnables)
        return runnable.model_copy(update={"runnable": first, "fallbacks": others})
    if isinstance(runnable, RunnableBindingBase):
        return runnable.model_copy(update={"bound": _with_checkpointer(runnable.bound)})
    if isinstance(runnable, Pregel) and not isinstance(runnable.checkpointer, BaseCheckpointSaver):
        return runnable.copy({"checkpointer": InMemorySaver()})
    return runnable


def _parts(runnable: object) -> Iterator[object]:
    """The runnable, and every node, router, tool and subgraph that can be seen inside it."""
    yield runnable
    nodes = getattr(runnable, "nodes", None)
    parts = [*(nodes.values() if isinstance(nodes, dict) else ()), *_tools_of(runnable).values()]
    if type(runnable).__module__.startswith(("langgraph", "langchain")):
        branches = getattr(getattr(runnable, "builder", None), "branches", {})
        parts += [branch.path for of_node in branches.values() for branch in of_node.values()]
        parts += [runnable.bound] if hasattr(runnable, "bound") else getattr(runnable, "steps", ())
    for part in parts:
        yield from _parts(part)


def _tools_of(part: object) -> dict[str, object]:
    tools = getattr(part, "tools_by_name", None)
    return tools if isinstance(tools, dict) else {}


def _is_async_only(part: object) -> bool:
    return getattr(part, "func", None) is None and any(getattr(part, name, None) for name in ("afunc", "coroutine"))
