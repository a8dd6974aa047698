"""What a reader wants to see of a chat's input and output: the words, not the messages around them."""

from typing import Any

from agentme_tools.evals.model.results import CaseResult
from agentme_tools.evals.wording.values import as_text

_AGENT_ROLES = ("ai", "assistant", "AIMessageChunk")


def shown_input(case: CaseResult) -> Any:
    """The input, with messages as their text, and the turns of a conversation joined by arrows."""
    if case.observation.turns and isinstance(case.input, list):
        return " → ".join(_turn_text(sent) for sent in case.input)
    return words_sent(case.input)


def _turn_text(sent: Any) -> str:
    if isinstance(sent, dict) and list(sent) == ["resume"]:
        return f"[{decisions_in(sent['resume']) or as_text(sent['resume'])}]"
    return as_text(words_sent(sent))


def decisions_in(answer: Any) -> str | None:
    """The answer to LangChain's request for approval in a few words, such as `approve, reject: Too late`."""
    decisions = _entries(answer, "decisions", "type")
    words = (": ".join(map(as_text, {"type": None, **decision}.values())) for decision in decisions)
    return ", ".join(words) or None


def approvals_in(question: Any) -> str | None:
    """What LangChain's request for approval asks, in a sentence."""
    requests = _entries(question, "action_requests", "name")
    calls = ", ".join(f"{request['name']} {as_text(request.get('args', {}))}" for request in requests)
    return f"May it call {calls}?" if calls else None


def _entries(value: Any, key: str, needed: str) -> list[dict[str, Any]]:
    entries = value.get(key) if isinstance(value, dict) else None
    is_valid = isinstance(entries, list) and all(isinstance(entry, dict) and needed in entry for entry in entries)
    return list(entries or ()) if is_valid else []


def words_sent(sent: Any) -> Any:
    """The text of an input that is nothing but one message. Any other input stays as it is."""
    inner = sent["messages"] if isinstance(sent, dict) and list(sent) == ["messages"] else sent
    if isinstance(inner, list) and len(inner) == 1 and _is_message(inner[0]):
        return text_of(inner[0]["content"]) or sent
    return inner if isinstance(inner, str) else sent


def shown_output(output: Any, expected: Any) -> Any:
    """The agent's last reply where an output is a list of messages, or a state with one. Else the output itself."""
    is_state = isinstance(output, dict) and "messages" in output
    messages = output["messages"] if is_state else output
    if not (isinstance(messages, list) and messages and all(map(_is_message, messages))):
        return output
    if isinstance(expected, dict) and is_state:
        return {key: value for key, value in output.items() if key != "messages" or key in expected}
    if isinstance(expected, list) and any(map(_is_message, expected)):
        return output
    last = next((message for message in reversed(messages) if _role(message) in _AGENT_ROLES), None)
    if last is None:
        return "(no reply)"
    calls = ", ".join(str(call.get("name")) for call in last.get("tool_calls") or () if isinstance(call, dict))
    return text_of(last["content"]) or (f"(calls {calls})" if calls else "")


def shown_actual(case: CaseResult) -> Any:
    return shown_output(case.actual, case.expected)


def text_of(content: Any) -> str:
    """The text of a message's content, which may be a list of blocks."""
    if not isinstance(content, list):
        return as_text(content or "")
    return "".join(as_text(block.get("text", "") if isinstance(block, dict) else block) for block in content)


def _role(message: dict[str, Any]) -> Any:
    return message.get("role") or message.get("type")


def _is_message(value: Any) -> bool:
    roles = (*_AGENT_ROLES, "human", "user", "system", "developer", "tool")
    return isinstance(value, dict) and "content" in value and _role(value) in roles
