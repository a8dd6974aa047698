"""The metrics that a verdict stands for. Nothing here imports MLflow."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from agentme_tools.conventions import LEVELS, FindingLevel

MAX_NAME_LENGTH = 250
_MAX_NODE_LENGTH = MAX_NAME_LENGTH - len(".verdicts.warning")


class MetricRow(NamedTuple):
    key: str
    value: float
    step: int


@lru_cache(maxsize=4096)
def clean_name(name: str, max_length: int = MAX_NAME_LENGTH) -> str:
    """A name that MLflow takes for a metric, param or tag. One that it takes already stays as it is."""
    parts = re.sub(r"[^\w./: -]", "_", name).split("/")
    cleaned = "/".join(part if part not in ("", ".", "..") else "_" for part in parts)
    cleaned = re.sub(r"^\.\.", "__", cleaned)
    if len(cleaned) > max_length:
        cleaned = f"{cleaned[: max_length - 9]}_{crc32(name.encode(errors='replace')):08x}"
    return cleaned


class VerdictCounter:
    """Numbers the verdicts of one run, node by node. Not thread-safe.

    MLflow merges equal rows and shows the value at the highest step, so each verdict has its own step and the
    totals are cumulative. `logged` holds the latest metrics of a run that is being continued.
    """

    def __init__(self, logged: Mapping[str, float] | None = None) -> None:
        self._logged = dict(logged or {})
        self._totals: dict[str, dict[FindingLevel, int]] = {}

    def rows(self, node: str, level: FindingLevel, finding_levels: Iterable[FindingLevel]) -> list[MetricRow]:
        """Count one more verdict of `node`, and return its nine rows."""
        name = clean_name(node, _MAX_NODE_LENGTH)
        if name not in self._totals:
            self._totals[name] = {each: int(self._logged.get(f"{name}.verdicts.{each.lower()}", 0)) for each in LEVELS}
        totals, findings = self._totals[name], Counter(finding_levels)
        totals[level] += 1
        step = sum(totals.values())
        return [
            MetricRow(f"{name}.verdict", LEVELS.index(level), step),
            *(MetricRow(f"{name}.findings.{each.lower()}", findings[each], step) for each in LEVELS),
            *(MetricRow(f"{name}.verdicts.{each.lower()}", totals[each], step) for each in LEVELS),
        ]
