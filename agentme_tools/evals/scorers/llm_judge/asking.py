"""Asking a judge's model until it gives a reply that can be read."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from agentme_tools.evals.model.faults import describe_error, shorten
from agentme_tools.evals.resilience.transient import Backoff, is_transient
from agentme_tools.evals.scorers.base import Unavailable, unavailable_after
from agentme_tools.evals.scorers.llm_judge.reply import BadReplyError, bad_reply_behind, text_of
from agentme_tools.runtime.judges.replies import refusal_in

T = TypeVar("T")
Messages = list[tuple[str, str]]


async def ask_until_usable(
    ask: Callable[[Messages], Awaitable[Any]],
    messages: Messages,
    read: Callable[[Any], T],
    reminder: str,
    deadline: float | None,
) -> T | Unavailable:
    """What `read` makes of the reply. If it raises `BadReplyError`, the model is asked once more, with `reminder`."""
    backoff = Backoff(deadline)
    problems: list[BadReplyError] = []
    while len(problems) < 2:
        reply = None
        try:
            reply = await ask(messages)
            if refusal := refusal_in(reply):
                raise BadReplyError(refusal)
            return read(reply)
        except Exception as error:
            if problem := bad_reply_behind(error):
                problems.append(problem)
                said = shorten(text_of(reply), 2000) or "(nothing usable)"
                messages = [*messages, ("ai", said), ("human", f"That reply can't be used: {problem}. {reminder}")]
            elif not is_transient(error):
                return unavailable_after(error, "The judge's model")
            elif (delay := backoff.delay_after(error)) is None:
                return Unavailable(f"The judge's provider stayed out of reach: {describe_error(error)}")
            else:
                await asyncio.sleep(delay)
    causes = "; then ".join(dict.fromkeys(map(str, problems)))
    return Unavailable(f"The judge was asked twice and gave no usable reply: {causes}.")
