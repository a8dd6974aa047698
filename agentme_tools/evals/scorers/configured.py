"""Turning the entries of `evaluators.yaml` into scorers."""

from functools import partial
from pathlib import Path
from typing import Any, assert_never

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.inputs.config.evaluators_file import Config
from agentme_tools.evals.inputs.config.models import Entry
from agentme_tools.evals.model.faults import InvalidFilesError
from agentme_tools.evals.scorers import completion, contains, step_budget, tool_calls, trajectory, verdict
from agentme_tools.evals.scorers.base import Measure, Reads, Scorer, default_threshold
from agentme_tools.evals.scorers.custom_script import CustomScript
from agentme_tools.evals.scorers.exact_diff import ExactDiff
from agentme_tools.evals.scorers.llm_judge import LlmJudge
from agentme_tools.evals.scorers.llm_judge.models import JudgeModels


def configured_scorers(config: Config, judge_model: Any, pass_threshold: float) -> list[Scorer]:
    models = JudgeModels(judge_model)
    scorers, faults = [], []
    for index, entry in enumerate(config.content.evaluators):
        try:
            measure = _measure(entry, config.file.path.parent, models)
        except AgentmeError as error:
            faults.append(config.file.fault(("evaluators", index), str(error)))
            continue
        gate = entry.severity == "gate"
        default = default_threshold(gate=gate, uses_model=entry.type == "llm-judge", pass_threshold=pass_threshold)
        scorers.append(
            Scorer(
                name=entry.name,
                type=entry.type,
                measure=measure,
                description=entry.description,
                weight=entry.resolved_weight,
                gate=gate,
                threshold=default if entry.threshold is None else entry.threshold,
                reads=_reads(entry),
                # A script's file and a judge's model decide the score as much as the settings do.
                definition=entry.config.model_dump_json(exclude_defaults=True) + getattr(measure, "definition", ""),
                tuning=getattr(measure, "tuning", ""),
            )
        )
    if faults:
        raise InvalidFilesError(faults)
    return scorers


def _reads(entry: Entry) -> Reads:
    if entry.type == "llm-judge" or (entry.type == "contains" and entry.config.phrases):
        return "output"
    return "expected" if entry.type in ("exact-diff", "custom-script", "contains") else "run"


def _measure(entry: Entry, folder: Path, models: JudgeModels) -> Measure:
    match entry.type:
        case "exact-diff":
            return ExactDiff(entry.config)
        case "llm-judge":
            return LlmJudge(entry.config, models.model_for(entry.config))
        case "custom-script":
            return CustomScript(entry.config, folder)
        case "trajectory":
            return partial(trajectory.measure, entry.config)
        case "tool-calls":
            return partial(tool_calls.measure, entry.config)
        case "contains":
            return partial(contains.measure, entry.config)
        case "completion":
            return completion.measure
        case "step-budget":
            return partial(step_budget.measure, entry.config)
        case "verdict":
            return partial(verdict.measure, entry.config)
        case _:
            assert_never(entry)
