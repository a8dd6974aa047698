"""`contains`: the share of the required phrases that are in what the target said."""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from agentme_tools.evals.inputs.config.models import ContainsConfig
from agentme_tools.evals.model.faults import show
from agentme_tools.evals.model.messages import Said, read_message
from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.row import Row
from agentme_tools.evals.scorers.base import Result, Score, Unavailable


def measure(config: ContainsConfig, row: Row, observation: Observation, deadline: float | None) -> Result:
    phrases = config.phrases or (row.expected if isinstance(row.expected, list) else [row.expected])
    if not phrases or not all(isinstance(phrase, str) and phrase.strip() for phrase in phrases):
        return Unavailable("There is nothing to look for. Set `phrases`, or make `expected` a text or a list of texts.")
    output = observation.output
    if observation.echoed:
        output = {key: value for key, value in output.items() if key not in observation.echoed}
    texts = [_normal(text, config) for text in _texts(output, has_ended=observation.stop == "completed")]
    wanted = {phrase: _pattern(_normal(phrase, config)) for phrase in phrases}
    missing = [phrase for phrase, pattern in wanted.items() if not any(map(pattern.search, texts))]
    if not missing:
        return Score(1, "Every required phrase is there.")
    reason = f"{len(missing)} of {len(wanted)} required phrases not found: {show(missing, 200)}."
    return Score((len(wanted) - len(missing)) / len(wanted), reason, {"missing": missing})


def _texts(value: Any, *, has_ended: bool) -> Iterator[str]:
    """The values in an output. Its keys are no part of the answer, nor is what others say in a conversation."""
    if isinstance(value, dict) and (message := read_message(value)):
        yield from _replies([message], has_ended=has_ended)
    elif isinstance(value, list) and value and all(messages := [read_message(item) for item in value]):
        yield from _replies([message for message in messages if message], has_ended=has_ended)
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item, has_ended=has_ended)
    elif value is not None:
        yield value if isinstance(value, str) else json.dumps(value)


def _replies(messages: list[Said], *, has_ended: bool) -> Iterator[str]:
    """What the agent has said since the user last spoke. A tool's result that ends the run is its reply."""
    if has_ended and messages[-1].role == "tool":
        yield messages[-1].text
    for message in reversed(messages):
        if message.role == "human":
            return
        if message.role == "ai":
            yield message.text


def _pattern(phrase: str) -> re.Pattern[str]:
    """A number is not found inside a longer one: "30 days" is not in "130 days". "4.5" is still in "4.50"."""
    before = r"(?<![0-9])(?<![0-9]\.)" if re.match("[0-9]", phrase) else ""
    after = r"0*(?![0-9])" if re.search(r"[0-9]\.[0-9]+$", phrase) else r"(?![0-9])" if phrase[-1].isdigit() else ""
    return re.compile(before + re.escape(phrase) + after)


def _normal(text: str, config: ContainsConfig) -> str:
    return " ".join(unicodedata.normalize("NFC", text if config.case_sensitive else text.casefold()).split())
