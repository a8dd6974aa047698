"""Reading a judge's reply, however it is wrapped."""

import json
import re
from contextlib import suppress
from typing import Any

from agentme_tools.evals.inputs.config.models import LlmJudgeConfig
from agentme_tools.evals.model.faults import show
from agentme_tools.evals.scorers.base import Score
from agentme_tools.runtime.judges.replies import CUT_SHORT, parsing_problem, why_cut_short

_OBJECT_START = re.compile(r'\{\s*(?:"|$)')
_OPEN_ENDED = re.compile(r"[\s\w.+\\-]*(?:```\s*)?")
_DECODER = json.JSONDecoder(strict=False)


class BadReplyError(Exception):
    """A reply that gives no score. The message is a clause that names the cause."""


def bad_reply_behind(error: Exception) -> BadReplyError | None:
    if problem := parsing_problem(error):
        return BadReplyError(problem)
    return error if isinstance(error, BadReplyError) else None


def text_of(reply: Any) -> str:
    if isinstance(reply, dict):
        return json.dumps(reply, default=repr)
    calls = [*getattr(reply, "tool_calls", ()), *getattr(reply, "invalid_tool_calls", ())]
    if calls:
        arguments = calls[-1]["args"]
        return json.dumps(arguments) if isinstance(arguments, dict) else arguments or ""
    return str(getattr(reply, "text", reply) or "").strip()


def read_reply(reply: Any, config: LlmJudgeConfig) -> Score:
    if problem := why_cut_short(getattr(reply, "response_metadata", None) or {}):
        raise BadReplyError(problem)
    key = "label" if config.labels else "score"
    answer = _final_object(text_of(reply), key)
    value, details = _label(answer[key], config.labels) if config.labels else (_number(answer[key]), None)
    reason = next((answer[name] for name in ("reason", "reasoning", "explanation") if answer.get(name)), None)
    if not isinstance(reason, str) or not reason.strip():
        raise BadReplyError("it gives no `reason`")
    return Score(value, reason.strip(), details)


def _final_object(text: str, key: str) -> dict[str, Any]:
    """The last object that has `key`. A draft never stands in for a final one that is broken."""
    final: dict[str, Any] | None = None
    problem = f"it holds no JSON object with a `{key}`" if text else "it is empty"
    position = 0
    while start := _OBJECT_START.search(text, position):
        try:
            found, position = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            if error.msg.startswith("Unterminated") or _OPEN_ENDED.fullmatch(text, error.pos):
                raise BadReplyError(CUT_SHORT) from None
            final, problem, position = None, "its JSON is malformed", max(error.pos, start.end())
        except (RecursionError, ValueError):
            raise BadReplyError("its JSON is malformed") from None
        else:
            final = found if key in found else final
    if final is None:
        raise BadReplyError(problem)
    return final


def _number(value: Any) -> float:
    number = value
    if isinstance(value, str):
        with suppress(ValueError):
            number = float(value)
    if type(number) not in (int, float) or not 0 <= number <= 1:
        raise BadReplyError(f"its score, {show(value)}, is no number from 0 to 1")
    return float(number)


def _label(value: Any, labels: dict[str, float]) -> tuple[float, dict[str, str]]:
    text = value if isinstance(value, str) else json.dumps(value)
    matches = [text] if text in labels else [label for label in labels if label.casefold() == text.strip().casefold()]
    if len(matches) != 1:
        raise BadReplyError(f"its label, {show(value)}, is not one of {show(list(labels), 200)}")
    return labels[matches[0]], {"label": matches[0]}
