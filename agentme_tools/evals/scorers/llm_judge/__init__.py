"""`llm-judge`: a model scores the output by the user's criteria."""

from functools import partial
from typing import Any

from agentme_tools.evals.inputs.config.models import LlmJudgeConfig
from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.row import Row
from agentme_tools.evals.scorers.base import Result
from agentme_tools.evals.scorers.llm_judge.asking import ask_until_usable
from agentme_tools.evals.scorers.llm_judge.models import model_name
from agentme_tools.evals.scorers.llm_judge.prompt import opening_messages, reply_schema
from agentme_tools.evals.scorers.llm_judge.reply import read_reply
from agentme_tools.evals.scorers.tuning import model_tuning
from agentme_tools.runtime.judges.replies import raw_reply, refuses_schema, with_schema

_REMINDER = "Answer again, briefly, with only the JSON object."


class LlmJudge:
    def __init__(self, config: LlmJudgeConfig, model: Any) -> None:
        self._config, self._plain = config, model
        self.definition, self.tuning = model_name(model), model_tuning(model)
        self._model = with_schema(model, reply_schema(config))

    async def __call__(self, row: Row, observation: Observation, deadline: float | None) -> Result:
        messages = opening_messages(self._config, row, observation)
        read = partial(read_reply, config=self._config)
        return await ask_until_usable(self._ask, messages, read, _REMINDER, deadline)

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
