"""Checking an eval's files, each alone and against the others. The runner and the linter both do it here."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from agentme_tools.errors import did_you_mean
from agentme_tools.evals.inputs.config import CONFIG_FILE
from agentme_tools.evals.inputs.dataset import Dataset, check_dataset
from agentme_tools.evals.inputs.golden.folder import check_golden_dataset
from agentme_tools.evals.inputs.unread import unread_expectations
from agentme_tools.evals.model.faults import Fault, InvalidFilesError, show
from agentme_tools.standard import Standard

if TYPE_CHECKING:
    from agentme_tools.evals.inputs.config.evaluators_file import Config

_MISNAMED_CONFIGS = ("evaluators.yml", "evaluator.yaml", "evaluator.yml")


class CheckedEval(NamedTuple):
    dataset: Dataset
    config: Config | None
    dataset_faults: list[Fault]
    config_faults: list[Fault]


def check_eval(
    folder: Path,
    function_names: Collection[str] | None,
    standard: Standard | None = None,
    *,
    taking_row: Collection[str] = (),
) -> CheckedEval:
    """`function_names` are those of the scorers that the script passes; None if they aren't known.

    `taking_row` are those of them that can read the whole row.
    The dataset is `golden_dataset/` if `standard` has one, else `dataset/`.
    """
    if standard and standard.golden_dataset:
        dataset, dataset_faults = check_golden_dataset(folder / standard.dataset_folder, standard)
    else:
        dataset, dataset_faults = check_dataset(folder / "dataset")
    try:
        config = _find_config(folder)
    except InvalidFilesError as error:
        return CheckedEval(dataset, None, dataset_faults, list(error.faults))
    types = scorer_types(config, function_names or ())
    if function_names is not None:
        dataset_faults += _unknown_scorers(dataset, types)
        unread = unread_expectations(dataset, config.content.evaluators if config else (), function_names, taking_row)
        dataset = replace(dataset, notices=(*dataset.notices, *unread))
    config_faults = list(_config_faults(config, types, function_names)) if config else []
    return CheckedEval(dataset, config, dataset_faults, config_faults)


def scorer_types(config: Config | None, function_names: Collection[str]) -> dict[str, str]:
    """The type of each of an eval's scorers, by name."""
    configured = {entry.name: entry.type for entry in config.content.evaluators} if config else {}
    return {**dict.fromkeys(function_names, "function"), **configured} or {"equals": "equals"}


def _find_config(folder: Path) -> Config | None:
    path = folder / CONFIG_FILE
    if path.exists() or path.is_symlink():
        from agentme_tools.evals.inputs.config.evaluators_file import load_config

        return load_config(path)
    for name in _MISNAMED_CONFIGS:
        if (folder / name).exists():
            raise InvalidFilesError([Fault(folder / name, None, f"This file isn't read. Rename it `{CONFIG_FILE}`.")])
    return None


def _unknown_scorers(dataset: Dataset, known: Collection[str]) -> Iterator[Fault]:
    for row in dataset.rows:
        for name in row.evaluators or ():
            if name not in known:
                advice = did_you_mean(name, known) or f" The eval has {', '.join(known)}."
                yield Fault(row.path, row.line, f"`evaluators` names {show(name)}, which is no scorer.{advice}")


def _config_faults(config: Config, types: dict[str, str], function_names: Collection[str] | None) -> Iterator[Fault]:
    from agentme_tools.evals.inputs.config.metrics import reference_problem

    for index, entry in enumerate(config.content.evaluators):
        if entry.name in (function_names or ()):
            message = f"The script passes a scorer named `{entry.name}` too. Give each its own name."
            yield config.file.fault(("evaluators", index, "name"), message)
    for index, metric in enumerate(config.content.metrics):
        if problem := reference_problem(metric, types, complete=function_names is not None):
            yield config.file.fault(("metrics", index, "value"), problem)
