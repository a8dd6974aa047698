"""Telling LangGraph's checkpointers apart."""

from typing import Literal

from agentme_tools.workflow.libraries.running import SYNC_SAVERS
from agentme_tools.workflow.model.shapes import Shape


def flavour_of(saver: Shape) -> tuple[str, Literal["sync", "async"] | None]:
    """The class of a checkpointer from LangGraph's packages, and its flavour unless it serves both."""
    made = saver
    while made.step in ("with", "await") and made.parent:
        made = made.parent
    if made.step == "()" and made.parent and made.parent.step in ("enter_context", "enter_async_context"):
        made = made.argument(0) or made
    dotted = (made.name or "").removesuffix(".__enter__()").removesuffix(".__aenter__()")
    name = dotted.removesuffix(".from_conn_string()").removesuffix("()").rpartition(".")[2]
    if not dotted.startswith("langgraph.checkpoint.") or name.removeprefix("Async") not in SYNC_SAVERS:
        return name, None
    return name, "sync" if name in SYNC_SAVERS else "async"


def is_saver(checkpointer: Shape) -> bool:
    """One of the alternatives is surely a saver, and none is surely absent."""
    options = checkpointer.options
    is_made = any(
        option.kind == "object" or any("Saver" in (origin.name or "") for origin in option.ancestry())
        for option in options
    )
    return is_made and all(option.kind != "constant" for option in options)
