"""`contains`: the share of the required phrases that are in the output."""

import json
import unicodedata
from collections.abc import Iterator
from typing import Any

from agentme_tools.evals.inputs.config.models import ContainsConfig
from agentme_tools.evals.model.faults import show
from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.row import Row
from agentme_tools.evals.scorers.base import Result, Score, Unavailable


def measure(config: ContainsConfig, row: Row, observation: Observation, deadline: float | None) -> Result:
    phrases = config.phrases or (row.expected if isinstance(row.expected, list) else [row.expected])
    if not phrases or not all(isinstance(phrase, str) and phrase.strip() for phrase in phrases):
        return Unavailable("There is nothing to look for. Set `phrases`, or make `expected` a text or a list of texts.")
    texts = [_normal(text, config) for text in _texts(observation.output)]
    wanted = {phrase: _normal(phrase, config) for phrase in phrases}
    missing = [phrase for phrase, normal in wanted.items() if not any(normal in text for text in texts)]
    if not missing:
        return Score(1, "Every required phrase is there.")
    reason = f"{len(missing)} of {len(wanted)} required phrases not found: {show(missing, 200)}."
    return Score((len(wanted) - len(missing)) / len(wanted), reason, {"missing": missing})


def _texts(value: Any) -> Iterator[str]:
    """The values in an output. Its keys are left out, since they are no part of the answer."""
    if isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
    elif value is not None:
        yield value if isinstance(value, str) else json.dumps(value)


def _normal(text: str, config: ContainsConfig) -> str:
    return " ".join(unicodedata.normalize("NFC", text if config.case_sensitive else text.casefold()).split())
