"""Choosing the cases of a run from the rows of its dataset."""

from collections.abc import Sequence

from agentme_tools.errors import AgentmeError, did_you_mean
from agentme_tools.evals.inputs.dataset import Dataset
from agentme_tools.evals.model.faults import show
from agentme_tools.evals.model.row import Case, Row


def select_rows(dataset: Dataset, limit: int | None, only: Sequence[str]) -> list[Row]:
    known = {row.id for row in dataset.rows}
    if unknown := [name for name in only if name not in known]:
        padded = unknown[0].zfill(3)
        hint = f" Did you mean `{padded}`?" if padded in known else did_you_mean(unknown[0], known)
        raise AgentmeError(f"--only: the dataset has no case {', '.join(map(show, unknown))}.{hint}")
    wanted = set(only) or known
    return [row for row in dataset.rows if row.id in wanted][:limit]


def list_cases(dataset: Dataset, rows: Sequence[Row], repeats: int) -> list[Case]:
    pairs = ((row, repeat) for row in rows for repeat in range(1, repeats + 1))
    return [
        Case(position, row, repeat, dataset.input_digest(row), dataset.row_digest(row))
        for position, (row, repeat) in enumerate(pairs, 1)
    ]
