"""A case's transcript, turn by turn with each turn's scores, as the data that the page's script shows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby, islice, takewhile
from typing import Any

from agentme_tools.evals.model.results import CaseResult, TurnResult
from agentme_tools.evals.model.transcript import Step, walk
from agentme_tools.evals.reports.html.scores import expected_and_actual, score_data, shown_text, without_empty
from agentme_tools.evals.wording.messages import approvals_in, decisions_in, text_of, words_sent
from agentme_tools.files.plain_text import counted, printable_lines

MAX_STEPS = 1000
_ONE_LINE = 100


def transcript_data(case: CaseResult) -> dict[str, Any]:
    """`turns`, and in `moreSteps` the number of steps past the limit. Empty for a case without a transcript."""
    seen = case.observation
    if not seen.transcript:
        return {}
    transcript = _in_order_of_events(seen.transcript)
    if len({step.agent for step in transcript if step.agent}) == 1:  # its name would only repeat the eval's
        transcript = [replace(step, agent=None) if step.kind == "reply" else step for step in transcript]
    every = (step for _, step in walk(transcript))
    kept = {id(step) for step in islice(every, MAX_STEPS)}
    judged = {turn.number: turn for turn in case.turns}
    is_conversation = bool(seen.turns) or transcript[-1].turn > 1
    turns = []
    for number, found in groupby(transcript, key=lambda step: step.turn):
        steps = list(found)
        turn = _judgement(judged.get(number), steps)
        if is_conversation:
            duration = seen.turns[number - 1].duration if number <= len(seen.turns) else None
            own = (step for _, step in walk(seen.transcript) if step.turn == number)
            turn |= {"title": f"Turn {number}", "cost": _cost(own, duration)}
        turns.append({**without_empty(turn), "steps": _steps(steps, kept)})
    return {"turns": turns, "moreSteps": sum(1 for _ in every) or None}


def _in_order_of_events(transcript: Sequence[Step]) -> list[Step]:
    """A call is recorded where it was asked for. One that waited for an answer is shown after that answer."""
    ordered: list[Step] = []
    for step in transcript:
        waiting = []
        if step.kind == "answer":
            since_reply = takewhile(lambda earlier: earlier.kind in ("tool", "pause", "answer"), reversed(ordered))
            waiting = [call for call in since_reply if _waited_for(call, step)][::-1]
            ordered = [earlier for earlier in ordered if not any(earlier is call for call in waiting)]
        ordered += [step, *(replace(call, turn=step.turn) for call in waiting)]
    return ordered


def _waited_for(call: Step, answer: Step) -> bool:
    """It started after the answer, or has a result without having run, as a rejected call does."""
    has_result = call.kind == "tool" and call.status != "unanswered"
    return has_result and (call.duration is None or call.started >= answer.started)


def _judgement(turn: TurnResult | None, steps: Sequence[Step]) -> dict[str, Any]:
    """The output is shown again only if it isn't the reply above, or if its words are to be marked."""
    if turn is None:
        return {}
    scores = [score_data(score) for score in turn.scores]
    sides = expected_and_actual(turn.expected, turn.output)
    is_reply = any(step.kind == "reply" and shown_text(step.content) == sides["actual"] for step in steps)
    if not is_reply or any("differs" in score for score in scores):
        return {"outcome": turn.outcome, "scores": scores, **sides, "showsActual": True}
    return {"outcome": turn.outcome, "scores": scores, "expected": None if turn.expected is None else sides["expected"]}


def _steps(steps: Sequence[Step], kept: set[int]) -> list[dict[str, Any]]:
    return [_step(step, steps[index + 1 :], kept) for index, step in enumerate(steps) if id(step) in kept]


def _step(step: Step, later: Sequence[Step], kept: set[int]) -> dict[str, Any]:
    content = words_sent(step.content) if step.kind == "user" else step.content
    if isinstance(content, list) and content and all(isinstance(block, dict) and "text" in block for block in content):
        content = text_of(content)
    summary = {"pause": approvals_in, "answer": decisions_in}.get(step.kind, lambda _: None)(content)
    fields: dict[str, Any] = {
        "kind": step.kind,
        "content": None if content is None and step.kind in ("tool", "reply") else _compact(content),
        "isData": not isinstance(content, str) or None,
        "cost": _cost([step], step.duration),
    }
    if summary:
        fields |= {"content": shown_text(summary), "isData": None, "whole": shown_text(content)}
    if step.kind == "reply":
        fields["agent"] = step.agent and printable_lines(step.agent)
        fields["calls"] = None if content else _what_it_calls(later)
    if step.kind == "tool":
        subagent = next((inner.agent for inner in step.steps if inner.agent not in (None, step.agent)), None)
        fields |= {
            "name": printable_lines(step.name or ""),
            "arguments": shown_text(step.arguments, indent=None),
            "status": "refused" if step.status == "error" and step.duration is None else step.status,
            "steps": _steps(step.steps, kept),
            "subagent": subagent and printable_lines(subagent),
            "size": counted(len(step.steps), "step") if step.steps else None,
        }
    return without_empty(fields)


def _what_it_calls(later: Sequence[Step]) -> str:
    """Stands in for a reply that has no text."""
    if names := [tool.name or "" for tool in takewhile(lambda step: step.kind == "tool", later)]:
        return printable_lines(f"calls {', '.join(names)}")
    return "asks for a call" if later and later[0].kind == "pause" else "gives no text"


def _compact(value: Any) -> str:
    line = shown_text(value, indent=None)
    return line if len(line) <= _ONE_LINE else shown_text(value)


def _cost(steps: Iterable[Step], seconds: float | None) -> str | None:
    used = [(step.input_tokens or 0, step.output_tokens or 0) for step in steps if step.input_tokens is not None]
    parts = ["{:,} → {:,} tokens".format(*map(sum, zip(*used, strict=True)))] if used else []
    if seconds is not None:
        parts.append(f"{seconds:,.1f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms")
    return " · ".join(parts) or None
