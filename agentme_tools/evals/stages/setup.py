"""All that an eval needs before its first call: its rows, its scorers and its metrics."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.inputs.checking import check_eval, scorer_types
from agentme_tools.evals.inputs.dataset import Dataset
from agentme_tools.evals.model.faults import InvalidFilesError, show_path
from agentme_tools.evals.scorers.base import DEFAULT_PASS_THRESHOLD, Scorer
from agentme_tools.evals.scorers.binary_judge import BinaryJudge
from agentme_tools.evals.scorers.function import FunctionScorer, function_scorers
from agentme_tools.evals.scorers.scorer_set import ScorerSet
from agentme_tools.standard import Standard

if TYPE_CHECKING:
    from agentme_tools.evals.inputs.config.metrics import Metric


class Setup(NamedTuple):
    dataset: Dataset
    scorers: ScorerSet
    metrics: tuple[Metric, ...]


def load_setup(
    folder: Path,
    *,
    functions: Sequence[object] = (),
    judge_model: Any = None,
    metrics: Sequence[Metric | Mapping[str, Any]] = (),
    standard: Standard | None = None,
) -> Setup:
    """Read an eval's folder, and add what its script passes. Raises `InvalidFilesError` with every fault."""
    unresolved = function_scorers(functions)
    taking_row = [name for name, given in unresolved.items() if isinstance(given, FunctionScorer) and given.takes_row]
    dataset, config, dataset_faults, config_faults = check_eval(folder, unresolved, standard, taking_row=taking_row)
    if dataset_faults or config_faults:
        raise InvalidFilesError([*dataset_faults, *config_faults])
    stated = config.content.stated_pass_threshold if config else None
    pass_threshold = DEFAULT_PASS_THRESHOLD if stated is None else stated
    declared = _merge_metrics(config.content.metrics if config else (), metrics, scorer_types(config, unresolved))
    scorers = [_resolve(name, given, pass_threshold, judge_model) for name, given in unresolved.items()]
    if config:
        from agentme_tools.evals.scorers.configured import configured_scorers

        scorers = [*configured_scorers(config, judge_model, pass_threshold), *scorers]
    return Setup(dataset, ScorerSet(scorers, pass_threshold, dataset.rows), declared)


def _resolve(name: str, given: FunctionScorer | BinaryJudge, pass_threshold: float, judge_model: Any) -> Scorer:
    if isinstance(given, FunctionScorer):
        return given.resolve(name, pass_threshold)
    from agentme_tools.evals.scorers.llm_judge.models import JudgeModels

    return given.resolve(name, JudgeModels(judge_model).default())


def _merge_metrics(
    from_file: Iterable[Metric], from_script: Sequence[Metric | Mapping[str, Any]], types: Mapping[str, str]
) -> tuple[Metric, ...]:
    if not from_script:
        return tuple(from_file)
    from pydantic import ValidationError

    from agentme_tools.evals.inputs.config.metrics import Metric, reference_problem

    by_name = {metric.name.casefold(): metric for metric in from_file}
    for declared in from_script:
        try:
            metric = Metric.model_validate(dict(declared) if isinstance(declared, Mapping) else declared)
        except ValidationError as error:
            problems = (f"`{show_path(found['loc'])}`: {found['msg']}" for found in error.errors())
            raise AgentmeError(f"A metric in the script is invalid. {'; '.join(problems)}") from error
        if problem := reference_problem(metric, types):
            raise AgentmeError(problem)
        if metric.name.casefold() in by_name:
            raise AgentmeError(f"The metric `{metric.name}` is declared twice. Keep one, in the script or the file.")
        by_name[metric.name.casefold()] = metric
    return tuple(by_name.values())
