"""A row of the table: our program against another, and the target for their ratio."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tests.benchmarks.measuring import Job


@dataclass(frozen=True)
class Row:
    work: str
    ours: Job
    against: Job
    target: float | None
    """The largest ratio that holds. None for a row that only informs."""
    scaling: bool = False
    """Whether CPU time and memory are held to the target too."""
    megabytes: int | None = None
    references: Sequence[Job] = ()
    """Measured beside the two, with no target."""

    @property
    def jobs(self) -> list[Job]:
        """In the order to run them. A large job is checked against the small one, which so goes first."""
        return [self.against, self.ours] if self.scaling else [self.ours, self.against, *self.references]

    @property
    def failed(self) -> bool:
        return bool(self.ours.fault or self.against.fault)

    @property
    def ratios(self) -> list[float]:
        """Of wall time and, for a scaling row, of CPU time and memory."""
        pairs = list(zip(self.ours.cost, self.against.cost, strict=True))
        return [ours / theirs for ours, theirs in (pairs if self.scaling else pairs[:1])]

    @property
    def holds(self) -> bool:
        if self.failed:
            return False
        fits = self.megabytes is None or self.ours.cost.megabytes < self.megabytes
        return fits and (self.target is None or max(self.ratios) <= self.target)


@dataclass(frozen=True)
class LimitRow:
    """Counts that one program reports, each of which must stay within a limit."""

    work: str
    ours: Job
    counts: Mapping[str, int]
    """Filled in by the job's check."""
    limit: int

    @property
    def jobs(self) -> list[Job]:
        return [self.ours]

    @property
    def holds(self) -> bool:
        return not self.ours.fault and max(self.counts.values()) <= self.limit
