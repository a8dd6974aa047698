"""LangGraph's private parts."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from agentme_tools.runtime.compat import MOVED, warn_moved

if TYPE_CHECKING:
    from langgraph.channels import BaseChannel

Channels = Mapping[str, "BaseChannel[Any, Any, Any]"]


def state_channels(config: Mapping[str, Any]) -> Channels | None:
    """The channels of the graph whose node was given this config, by state key. None if they are out of reach."""
    try:
        return [argument for argument in config["configurable"]["__pregel_read"].args if _is_channels(argument)][0]  # noqa: RUF015
    except MOVED:
        warn_moved("LangGraph", "a judge can't see the state's keys, and writes both <node>_result and <node>_verdict")
        return None


def _is_channels(value: object) -> bool:
    return isinstance(value, Mapping) and hasattr(next(iter(value.values()), None), "from_checkpoint")
