"""A run's outcome, figures and confusion matrix, ready to be drawn."""

from collections import Counter
from typing import NamedTuple

from agentme_tools.evals.model.results import Confusion, EvalRun, Metric, Summary
from agentme_tools.evals.reports.notes import missed_thresholds
from agentme_tools.evals.wording.values import named_figures
from agentme_tools.files.plain_text import counted

MAX_LABELS = 20


class Matrix(NamedTuple):
    rows: list[str]
    columns: list[str | None]
    counts: dict[tuple[str, str | None], int]
    totals: Counter[str]
    commonest: list[Confusion]
    """The confusions, which are listed in place of rows and columns where there are too many labels to draw."""

    def weight(self, row: str, column: str | None) -> float:
        """Right answers are weighed against their row, and wrong ones against the commonest, so that it stands out."""
        return self.counts[row, column] / (self.totals[row] if row == column else self.commonest[0].count)


def headline(run: EvalRun) -> str:
    """The cause of the result, in a sentence."""
    summary = run.summary
    if missed := missed_thresholds(summary):
        return " ".join(missed)
    return {
        "PASS": "Every threshold holds.",
        "FAIL": "The thresholds hold, but a gated metric regressed.",
        "PARTIAL": f"The thresholds hold on {counted(summary.samples, 'case')}, which is not a whole run.",
        "INCONCLUSIVE": "Too little was measured to say whether this may ship.",
    }[run.result]


def figures(run: EvalRun) -> dict[str, Metric]:
    """Those that say something: accuracy, and the others where they have a value or a threshold."""
    named = named_figures(run.summary, run.repeats) | {"Mean score": run.summary.mean_score}
    return {name: metric for name, metric in named.items() if metric != Metric(None) or name == "Accuracy"}


def confusion_matrix(summary: Summary) -> Matrix | None:
    if not summary.confusion:
        return None
    counts = {(cell.expected, cell.predicted): cell.count for cell in summary.confusion}
    totals: Counter[str] = Counter()
    for cell in summary.confusion:
        totals[cell.expected] += cell.count
    wrong = [cell for cell in summary.confusion if cell.predicted != cell.expected]
    predicted = {cell.predicted for cell in summary.confusion}
    rows = [label for label in summary.labels if label in totals or label in predicted]
    if len(rows) > MAX_LABELS:
        rows = []
    return Matrix(rows, [*rows, None] if None in predicted else [*rows], counts, totals, wrong[:MAX_LABELS])
