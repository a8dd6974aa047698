"""Choosing the cases of a run from the rows of its dataset."""

from collections.abc import Iterable, Sequence

from agentme_tools.errors import AgentmeError, did_you_mean
from agentme_tools.evals.inputs.dataset import Dataset
from agentme_tools.evals.model.faults import shorten, show
from agentme_tools.evals.model.row import Case, Row


def select_rows(dataset: Dataset, limit: int | None, only: Sequence[str], tags: Sequence[str] = ()) -> list[Row]:
    known = {row.id for row in dataset.rows}
    if unknown := [name for name in only if name not in known]:
        padded = unknown[0].zfill(3)
        hint = f" Did you mean `{padded}`?" if padded in known else did_you_mean(unknown[0], known)
        raise AgentmeError(f"--only: the dataset has no case {', '.join(map(show, unknown))}.{hint}")
    wanted = set(only) or known
    rows = [row for row in dataset.rows if row.id in wanted and (not tags or set(tags) & set(row.tags))]
    if not rows:
        raise AgentmeError(f"No case{' of --only' if only else ''} has the tag {' or '.join(map(show, tags))}.")
    return rows[:limit]


def read_tags(dataset: Dataset, names: str | Iterable[str], option: str) -> list[str]:
    """The tags that are named, alone or with commas between them. Raises `AgentmeError` if no row has one."""
    known = sorted({tag for row in dataset.rows for tag in row.tags})
    listed = [names] if isinstance(names, str) else list(map(str, names))
    tags = {tag.strip() for name in listed for tag in ([name] if name in known else name.split(","))}
    for tag in sorted(tags.difference(known)):
        advice = did_you_mean(tag, known) or f" The tags are {shorten(', '.join(known), 200)}."
        raise AgentmeError(f"{option}: no row has the tag {show(tag)}.{advice if known else ' None has `tags`.'}")
    return sorted(tags)


def list_cases(dataset: Dataset, rows: Sequence[Row], repeats: int) -> list[Case]:
    pairs = ((row, repeat) for row in rows for repeat in range(1, repeats + 1))
    return [
        Case(position, row, repeat, dataset.input_digest(row), dataset.row_digest(row))
        for position, (row, repeat) in enumerate(pairs, 1)
    ]
