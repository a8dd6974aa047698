"""Chat messages as plain data: whose a message is, and what it says."""

from typing import Any, NamedTuple

_ROLES = {
    **dict.fromkeys(("ai", "assistant", "AIMessageChunk"), "ai"),
    **dict.fromkeys(("human", "user", "HumanMessageChunk"), "human"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function"), "tool"),
}


class Said(NamedTuple):
    role: str
    """`ai`, `human`, `system` or `tool`."""
    text: str


def read_message(value: Any) -> Said | None:
    """None unless it is a message as LangChain or OpenAI write one. Reasoning and tool calls are not its text."""
    if isinstance(value, dict) and "content" in value:
        role, content = value.get("role", value.get("type")), value["content"]
    elif isinstance(value, list | tuple) and len(value) == 2 and value[0] in ("ai", "assistant", "human", "user"):
        role, content = value
    else:
        return None
    if not isinstance(role, str) or role not in _ROLES or not isinstance(content, str | list | None):
        return None
    return Said(_ROLES[role], "".join(map(_text_of_block, content)) if isinstance(content, list) else content or "")


def _text_of_block(block: Any) -> str:
    if isinstance(block, dict) and block.get("type") in ("text", "output_text"):
        return str(block.get("text", ""))
    return block if isinstance(block, str) else ""
