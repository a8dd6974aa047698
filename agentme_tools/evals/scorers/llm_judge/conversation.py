"""A transcript as the judge reads it: a line of JSON for each step, so that no text can pose as another speaker."""

import json
from collections.abc import Iterable
from typing import Any

from agentme_tools.evals.model.transcript import Step, walk

_LONGEST_TOOL_RESULT = 4000
_SPEAKERS = {"user": "user", "reply": "assistant", "pause": "paused_to_ask", "answer": "answer_to_the_pause"}


def conversation_text(transcript: Iterable[Step]) -> str:
    """What happened inside a tool, such as a subagent's work, is indented below the call."""
    said = ((depth, step) for depth, step in walk(transcript) if step.kind != "reply" or step.content)
    return "\n".join("  " * depth + json.dumps(_line(step), ensure_ascii=False) for depth, step in said)


def _line(step: Step) -> dict[str, Any]:
    if step.kind != "tool":
        return {_SPEAKERS[step.kind]: step.content}
    call = {"tool_call": step.name, "arguments": step.arguments}
    if step.status == "unanswered":
        return {**call, "was_run": False}
    result = step.content
    text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
    if (left_out := len(text) - _LONGEST_TOOL_RESULT) > 0:
        result = f"{text[:_LONGEST_TOOL_RESULT]} [{left_out} more characters are left out]"
    return {**call, "error" if step.status == "error" else "result": result}
