"""What the user sees during a run: notices, and on a terminal a progress bar."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from agentme_tools.evals.model.results import CaseResult
from agentme_tools.files.plain_text import printable_lines

_COUNTS = (
    "[green]{task.fields[passed]} passed[/], [red]{task.fields[failed]} failed[/], "
    "[yellow]{task.fields[inconclusive]} inconclusive[/]"
)


@contextmanager
def show_progress(total: int, finished: Sequence[CaseResult]) -> Iterator[Callable[[CaseResult], None]]:
    """Yields the function to call with each further result."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    counts: Counter[str] = Counter({"passed": 0, "failed": 0, "inconclusive": 0})
    counts.update(case.outcome for case in finished)
    columns = (BarColumn(20), MofNCompleteColumn(), TextColumn(_COUNTS), TimeRemainingColumn(), TextColumn("left"))
    bar = Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        # Calls to a model can take minutes, and the estimate needs two of them within this period.
        speed_estimate_period=1800,
        refresh_per_second=4,
    )
    task = bar.add_task("", total=total, completed=len(finished))
    bar.tasks[0].fields.update(counts)

    def advance(case: CaseResult) -> None:
        counts[case.outcome] += 1
        bar.tasks[0].fields.update(counts)
        bar.advance(task)

    with bar:
        yield advance


def tell(message: str) -> None:
    print(printable_lines(message), file=sys.stderr, flush=True)
