"""`llm-judge`: a model scores the output by the user's criteria."""

import asyncio
from typing import Any

from agentme_tools.evals.inputs.config.models import LlmJudgeConfig
from agentme_tools.evals.model.faults import describe_error, shorten
from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.row import Row
from agentme_tools.evals.resilience.transient import Backoff, is_transient
from agentme_tools.evals.scorers.base import Result, Unavailable
from agentme_tools.evals.scorers.llm_judge.models import model_name
from agentme_tools.evals.scorers.llm_judge.prompt import opening_messages, reply_schema
from agentme_tools.evals.scorers.llm_judge.reply import BadReplyError, bad_reply_behind, read_reply, text_of
from agentme_tools.runtime.judges.replies import raw_reply, refuses_schema, with_schema


class LlmJudge:
    def __init__(self, config: LlmJudgeConfig, model: Any) -> None:
        self._config, self._plain = config, model
        self.definition = model_name(model)
        self._model = with_schema(model, reply_schema(config))

    async def __call__(self, row: Row, observation: Observation, deadline: float | None) -> Result:
        messages = opening_messages(self._config, row, observation.output)
        backoff = Backoff(deadline)
        problems: list[BadReplyError] = []
        while len(problems) < 2:
            reply = None
            try:
                reply = await self._ask(messages)
                return read_reply(reply, self._config)
            except Exception as error:
                if problem := bad_reply_behind(error):
                    problems.append(problem)
                    again = f"That reply can't be used: {problem}. Answer again, briefly, with only the JSON object."
                    messages = [
                        *messages,
                        ("ai", shorten(text_of(reply), 2000) or "(nothing usable)"),
                        ("human", again),
                    ]
                elif not is_transient(error):
                    return Unavailable(f"The judge's model raised {describe_error(error)}")
                elif (delay := backoff.delay_after(error)) is None:
                    return Unavailable(f"The judge's provider stayed out of reach: {describe_error(error)}")
                else:
                    await asyncio.sleep(delay)
        causes = "; then ".join(dict.fromkeys(map(str, problems)))
        return Unavailable(f"The judge was asked twice and gave no usable reply: {causes}.")

    async def _ask(self, messages: list[tuple[str, str]]) -> Any:
        model = self._model
        try:
            reply = await model.ainvoke(messages)
        except Exception as error:
            if model is self._plain or not refuses_schema(error):
                raise
            self._model = self._plain  # the prompt describes the JSON too
            reply = await self._plain.ainvoke(messages)
        return raw_reply(reply)
