"""A graph that a LangGraph server runs as the target. No callback reaches it, so its stream is watched instead."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any
from uuid import UUID

from langchain_core.messages import convert_to_messages
from langgraph.pregel.remote import RemoteException, RemoteGraph

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.inputs.settings import Settings
from agentme_tools.evals.model.faults import describe_error
from agentme_tools.evals.model.plain_data import plain_data
from agentme_tools.evals.model.row import Row
from agentme_tools.evals.running.targets.base import Send, Target

if TYPE_CHECKING:
    from agentme_tools.evals.running.capture import Capture

_INTERRUPTS = "__interrupt__"
_STREAM = {"stream_mode": ["tasks", "updates", "values"], "subgraphs": True, "on_disconnect": "cancel"}
# The server names the error of a provider that failed, and keeps its HTTP status to itself.
_STATUS_BY_NAME = {
    "InternalServerError": 500,
    "ServerError": 500,
    "ServiceUnavailableError": 503,
    "OverloadedError": 529,
}


class RemoteTarget(Target):
    def __init__(self, graph: Any, settings: Settings) -> None:
        super().__init__(settings)
        self._graph = graph
        self._read_keys(graph)

    def _read_keys(self, graph: RemoteGraph) -> None:
        """Also proves, before the first case, that the server answers and has the graph."""
        if (client := graph.sync_client) is None:
            self.is_chat = True
            return
        try:
            schemas = client.assistants.get_schemas(_assistant_id(client, graph.assistant_id))
        except Exception as error:
            status = getattr(error, "status_code", None)
            if status == 404 or isinstance(error, IndexError):
                raise AgentmeError(
                    f"The server has no graph `{graph.assistant_id}`. Use a name from its langgraph.json."
                ) from error
            if status != 403:  # a key may be allowed to run a graph, and not to read it
                raise AgentmeError(
                    f"The server of the remote graph `{graph.assistant_id}` didn't answer: {describe_error(error)}"
                ) from error
            self.is_chat = True
            return
        taken, given = (list((schemas[side] or {}).get("properties", ())) for side in ("input_schema", "output_schema"))
        self.input_keys, self.output_keys = taken or None, given or None
        self.is_chat = "messages" in taken or schemas["input_schema"] is None

    def problems_with(self, row: Row) -> Iterator[str]:
        yield from super().problems_with(row)
        if row.given.tools:
            yield (
                "`given.tools` can't be used with a remote graph: its tools run on the server, where the real ones "
                "would be called. Run the graph in this process, or leave `given.tools` out."
            )
        configurable = self._configurable(self.config_for(row))
        for key, value in (plain_data(self.context_for(row)) or {}).items():
            if configurable.get(key, value) != value:
                yield f"`{key}` differs between the context and `configurable`, which a server merges. Set it once."

    def _configurable(self, config: Mapping[str, Any]) -> dict[str, Any]:
        merged = {**(self._graph.config or {}).get("configurable", {}), **config["configurable"]}
        return {key: value for key, value in merged.items() if key != "thread_id"}

    def open_thread(self, row: Row, capture: "Capture") -> Send:
        config, context = self.config_for(row), plain_data(self.context_for(row))
        if context and self._configurable(config):
            # The server refuses to be sent both, and fills each from the other.
            config["configurable"], context = {**context, **config["configurable"]}, None
        options = {"config": config, "context": context, **_STREAM}

        def stream(argument: Any, watcher: _StreamWatcher) -> None:
            with closing(self._graph.stream(argument, **options)) as events:
                for event in events:
                    watcher.take(*event)

        async def send(argument: Any) -> Any:
            watcher = _StreamWatcher(capture)
            try:
                if self._graph.client is None:
                    await asyncio.to_thread(stream, argument, watcher)
                else:
                    async for event in self._graph.astream(argument, **options):
                        watcher.take(*event)
            except RemoteException as error:
                raise _as_named(error) from None
            return _with_message_objects(watcher.state)

        return send


class _StreamWatcher:
    """Tells a `Capture` of one run on the server what callbacks would have told it."""

    def __init__(self, capture: "Capture") -> None:
        self.state: Any = None
        self._capture = capture

    def take(self, namespace: tuple[str, ...], mode: str, data: Any) -> None:
        capture = self._capture
        if mode == "tasks" and "input" in data:
            # The namespace ends in the task that this one runs inside, then perhaps in a count of its subgraphs.
            parent = next((part.partition(":")[2] for part in reversed(namespace) if ":" in part), None)
            metadata = {**(data.get("metadata") or {}), "langgraph_node": data["name"]}
            capture.remote_node_started(data["id"], parent, metadata, data["input"])
        elif mode == "tasks":
            capture.remote_node_ended(data["id"], _with_message_objects(data.get("result")))
        elif mode == "values" and not namespace:
            self.state = data
        elif mode == "updates" and not namespace and isinstance(data, Mapping) and _INTERRUPTS in data:
            capture.paused({pause["id"]: pause["value"] for pause in data[_INTERRUPTS]})


def _assistant_id(client: Any, name_or_id: str) -> str:
    with suppress(ValueError):
        return str(UUID(name_or_id))
    return str(client.assistants.search(graph_id=name_or_id, limit=1)[0]["assistant_id"])


def _with_message_objects(state: Any) -> Any:
    """So that the output is what the same graph gives in this process."""
    if not isinstance(state, Mapping):
        return state
    return {key: _revive(value) for key, value in state.items()}


def _revive(value: Any) -> Any:
    items = value if isinstance(value, list) else [value]
    if items and all(
        isinstance(item, dict) and {"type", "content", "response_metadata"} <= item.keys() for item in items
    ):
        with suppress(ValueError, NotImplementedError):
            messages = convert_to_messages(items)
            for message, item in zip(messages, items, strict=True):
                if item.get("usage_metadata"):
                    setattr(message, "usage_metadata", item["usage_metadata"])  # noqa: B010
            return messages if isinstance(value, list) else messages[0]
    return value


def _as_named(error: RemoteException) -> Exception:
    """An error of the name that the server gave, so that an outage or a limit there is known for one here."""
    about = error.args[0] if error.args else None
    if not isinstance(about, Mapping) or not isinstance(name := about.get("error"), str):
        return error
    named: type[Exception] = type(name, (RemoteException,), {"status_code": _STATUS_BY_NAME.get(name)})
    return named(f"{about.get('message', '')} (on the server)")
