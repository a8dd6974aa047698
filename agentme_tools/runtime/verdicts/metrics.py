"""The metrics that a verdict stands for. Nothing here imports MLflow."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from agentme_tools.conventions import LEVELS, FindingLevel

MAX_NAME_LENGTH = 250
_MAX_NODE_LENGTH = MAX_NAME_LENGTH - len(".verdicts.warning")

ByLevel = tuple[int, ...]
"""A count for each of `LEVELS`."""


class MetricRow(NamedTuple):
    key: str
    value: float
    step: int


@lru_cache(maxsize=4096)
def clean_name(name: str, max_length: int = MAX_NAME_LENGTH, *, keep_colons: bool = False) -> str:
    """A name that MLflow takes for a metric, param or tag. With `keep_colons`, it does so everywhere but on Windows."""
    parts = re.sub(r"[^\w./ :-]" if keep_colons else r"[^\w./ -]", "_", name).split("/")
    cleaned = "/".join(part if part not in ("", ".", "..") else "_" for part in parts)
    cleaned = re.sub(r"^\.\.", "__", cleaned)
    if len(cleaned) > max_length:
        cleaned = f"{cleaned[: max_length - 9]}_{crc32(name.encode(errors='replace')):08x}"
    return cleaned


class CountedVerdict(NamedTuple):
    """One verdict, and its node's totals up to it.

    MLflow merges equal rows and shows the value at the highest step, so each verdict has its own step and the totals
    are cumulative.
    """

    name: str
    level: FindingLevel
    findings: ByLevel
    all_verdicts: ByLevel
    all_findings: ByLevel

    def rows(self) -> list[MetricRow]:
        """The verdict's level and findings, and the verdicts so far."""
        level = MetricRow(f"{self.name}.verdict", LEVELS.index(self.level), sum(self.all_verdicts))
        return [level, *self._rows("findings", self.findings), *self._rows("verdicts", self.all_verdicts)]

    def total_rows(self) -> list[MetricRow]:
        """The findings and the verdicts so far."""
        return [*self._rows("findings", self.all_findings), *self._rows("verdicts", self.all_verdicts)]

    def _rows(self, kind: str, counts: ByLevel) -> list[MetricRow]:
        step = sum(self.all_verdicts)
        return [
            MetricRow(f"{self.name}.{kind}.{level.lower()}", count, step)
            for level, count in zip(LEVELS, counts, strict=True)
        ]


class VerdictCounter:
    """Counts the verdicts of one run, node by node. Not thread-safe.

    `logged` holds the latest metrics of a run that is being continued.
    """

    def __init__(self, logged: Mapping[str, float] | None = None) -> None:
        # Version 0.1.0 kept colons in names. A total that went on under today's name is the larger one.
        self._logged = {clean_name(key): value for key, value in sorted((logged or {}).items(), key=lambda row: row[1])}
        self._totals: dict[str, tuple[list[int], list[int]]] = {}

    def count(self, node: str, level: FindingLevel, finding_levels: Iterable[FindingLevel]) -> CountedVerdict:
        name = clean_name(node, _MAX_NODE_LENGTH)
        if name not in self._totals:
            earlier = [int(self._logged.get(f"{name}.verdicts.{known.lower()}", 0)) for known in LEVELS]
            self._totals[name] = (earlier, [0] * len(LEVELS))
        all_verdicts, all_findings = self._totals[name]
        findings = [0] * len(LEVELS)
        all_verdicts[LEVELS.index(level)] += 1
        for index in map(LEVELS.index, finding_levels):
            findings[index] += 1
            all_findings[index] += 1
        return CountedVerdict(name, level, tuple(findings), tuple(all_verdicts), tuple(all_findings))
