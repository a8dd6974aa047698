"""LangGraph's private parts."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from agentme_tools.runtime.compat import MOVED, warn_moved

if TYPE_CHECKING:
    from langgraph.channels import BaseChannel

Channels = Mapping[str, "BaseChannel[Any, Any, Any]"]


def state_channels(config: Mapping[str, Any]) -> Channels | None:
    """The channels of the graph whose node was given this config, by state key. None if they are out of reach."""
    try:
        found: list[Channels] = list(filter(_is_channels, config["configurable"]["__pregel_read"].args))
        return found[0]
    except MOVED:
        warn_moved("LangGraph", "a judge can't see the state's keys, and writes both <node>_result and <node>_verdict")
        return None


def listen_to_node(
    graph: Any, name: str, on_output: Callable[[Any], None], on_route: Callable[[Sequence[object]], None]
) -> None:
    """Be told what a compiled graph's node returns, and where its routers lead. Raises one of `MOVED`."""
    from langgraph.pregel._write import ChannelWriteTupleEntry

    def listening(write: Callable[..., Any]) -> Callable[..., Any]:
        def listen(destinations: Sequence[object], *args: Any) -> Any:
            on_route(destinations)
            return write(destinations, *args)

        return listen

    output_writer, *other_writers = graph.nodes[name].writers
    output_writer.writes = (*output_writer.writes, ChannelWriteTupleEntry(mapper=on_output))
    for writer in other_writers:
        if "writer" in writer.kwargs:
            writer.kwargs["writer"] = listening(writer.kwargs["writer"])


def listen_to_join(graph: Any, sources: Sequence[str], target: str, on_open: Callable[[], None]) -> None:
    """Be told when all the sources of a join have arrived. Raises one of `MOVED`."""
    barrier = graph.channels[f"join:{'+'.join(sources)}:{target}"]
    original = type(barrier)

    def consume(channel: Any) -> bool:
        opened: bool = original.consume(channel)
        if opened:
            on_open()
        return opened

    # Each run makes its own barrier, of this one's class.
    barrier.__class__ = type(original.__name__, (original,), {"__slots__": (), "consume": consume})


def _is_channels(value: object) -> bool:
    return isinstance(value, Mapping) and hasattr(next(iter(value.values()), None), "from_checkpoint")
