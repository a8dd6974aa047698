"""A golden eval's thresholds and scoring parameters: its script's arguments, and the standard's constants."""

import inspect
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentme_tools.errors import AgentmeError, did_you_mean
from agentme_tools.evals.inputs.settings import Settings, is_share
from agentme_tools.standard import Standard

DEFAULT_REPEAT_COUNT = 3
DEFAULT = "default"
"""In a setting by type, the key for the types that it doesn't list."""
APPROACHES = ("llm_judge", "semantic_similarity", "exact_match")
_BY_TYPE = ("min_accuracy", "min_f1", "min_similarity", "agreement", "scorers")


@dataclass(frozen=True)
class Criteria:
    settings: Settings
    constants: Mapping[str, Any]

    def thresholds(self, test_type: str) -> tuple[float | None, float | None]:
        """The least accuracy and F1. A type that nothing gives a threshold must pass in every entry."""
        by_tag = (self.settings.min_accuracy_by_tag or {}).get(test_type)
        accuracy = self._threshold("accuracy", test_type) if by_tag is None else by_tag
        f1 = self._threshold("f1", test_type)
        was_left_out = bool(self._by_type("accuracy"))
        return 1.0 if accuracy is None and (f1 is None or was_left_out) else accuracy, f1

    def idle_thresholds(self, standard: Standard, types: Collection[str]) -> Iterator[str]:
        """A sentence on each threshold that holds nothing, in a dataset with these types."""
        for name in sorted({*self._by_type("accuracy"), *self._by_type("f1")} - {DEFAULT, *types}):
            if name in standard.test_types:
                yield f"`{name}` has a threshold and no entry, so nothing is known about it."
            elif hint := did_you_mean(name, standard.test_types):
                yield f"A constant sets a threshold for `{name}`, which is no test type.{hint}"
        for name in self.constants:
            if name.startswith(("EVAL_MIN_PRECISION", "EVAL_MIN_RECALL")):
                yield f"{name} is not enforced: only accuracy and F1 have thresholds."

    @property
    def repeat_count(self) -> int:
        count = self.settings.repeats or self.constants.get("REPEAT_COUNT", DEFAULT_REPEAT_COUNT)
        if type(count) is not int or count < 2:
            raise AgentmeError(f"Repeatability needs `repeats` (REPEAT_COUNT) of 2 or more, not {count!r}.")
        return count

    def approach(self, test_type: str) -> str:
        """How the outputs of a type are found to agree: as the script says, else by the best means that it passes."""
        settings = self.settings
        implied = "llm_judge" if settings.judge_model is not None else "exact_match"
        implied = "semantic_similarity" if settings.embeddings is not None else implied
        approach = for_type(settings.agreement, test_type) or implied
        if approach not in APPROACHES:
            raise AgentmeError(f"`agreement` must be one of {', '.join(APPROACHES)}, not {approach!r}.")
        return str(approach)

    def min_similarity(self, test_type: str) -> float:
        least = for_type(self.settings.min_similarity, test_type)
        least = self.constants.get("REPEAT_SEMANTIC_SIMILARITY_SCORE") if least is None else least
        if self.settings.embeddings is None or not is_share(least):
            raise AgentmeError(
                f"To compare `{test_type}` outputs by similarity, pass `embeddings`, and a `min_similarity` "
                "(REPEAT_SEMANTIC_SIMILARITY_SCORE) from 0 to 1."
            )
        return float(least)

    def _threshold(self, metric: str, test_type: str) -> float | None:
        """One that names the type wins over one for all, and then an argument over a constant."""
        general = (getattr(self.settings, f"min_{metric}"), self.constants.get(f"EVAL_MIN_{metric.upper()}"))
        found = (self._by_type(metric).get(test_type), *(for_type(value, DEFAULT) for value in general))
        least = next((value for value in found if value is not None), None)
        if least is not None and not is_share(least):
            raise AgentmeError(f"The least {metric} of `{test_type}` must be a number from 0 to 1, not {least!r}.")
        return least

    def _by_type(self, metric: str) -> dict[str, Any]:
        name = f"EVAL_MIN_{metric.upper()}"
        named = {
            key.removeprefix(f"{name}_").lower(): value
            for key, value in self.constants.items()
            if key.startswith(f"{name}_")
        }
        tables = (self.constants.get(name), named, getattr(self.settings, f"min_{metric}"))
        return {key: value for table in tables if isinstance(table, Mapping) for key, value in table.items()}


def read_criteria(settings: Settings, standard: Standard) -> Criteria:
    criteria = Criteria(settings, _constants_of(Path(settings.script)))
    tables = {f"`{name}`": getattr(settings, name) for name in _BY_TYPE} | {
        name: value for name, value in criteria.constants.items() if name in ("EVAL_MIN_ACCURACY", "EVAL_MIN_F1")
    }
    for name, table in tables.items():
        for key in table if isinstance(table, Mapping) else ():
            if key not in (*standard.test_types, DEFAULT):
                advice = did_you_mean(str(key), standard.test_types) or f" Write {', '.join(standard.test_types)}."
                raise AgentmeError(f"{name} has the key {key!r}, which is no test type.{advice}")
    return criteria


def for_type(setting: Any, test_type: str) -> Any:
    """A type's value of a setting that is either one value or a dict by type. None if it has none."""
    return setting.get(test_type, setting.get(DEFAULT)) if isinstance(setting, Mapping) else setting


def _constants_of(script: Path) -> dict[str, Any]:
    """Those of the running script. A threshold that it wrote down and didn't pass must not be passed over."""
    frame = inspect.currentframe()
    while frame is not None:
        file = frame.f_globals.get("__file__")
        if isinstance(file, str) and Path(file).name == script.name and Path(file).resolve() == script.resolve():
            return {name: value for name, value in frame.f_globals.items() if name.startswith(("EVAL_MIN_", "REPEAT_"))}
        frame = frame.f_back
    return {}
