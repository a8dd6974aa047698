"""A metric history, made without running an eval."""

import itertools
import json
from dataclasses import dataclass, replace
from pathlib import Path

from agentme_tools.evals.history.gates import EvalHistory
from agentme_tools.evals.history.series import read_series, series_path
from agentme_tools.evals.inputs.config.metrics import Metric
from agentme_tools.evals.model.labels import Labels
from tests.support.eval_results import case, eval_run

_ids = itertools.count(1)


def run_with(passed, failed=0, inconclusive=0, **fields):
    outcomes = ["passed"] * passed + ["failed"] * failed + ["inconclusive"] * inconclusive
    cases = [case(number, outcome=outcome) for number, outcome in enumerate(outcomes, 1)]
    return eval_run(cases, **{"min_accuracy": 0.0, "dataset_hash": "d1", "run_id": f"run{next(_ids):05}"} | fields)


@dataclass(frozen=True)
class History:
    root: Path
    name: str = "eval-basic"

    def path(self, metric="score"):
        return series_path(self.root / "evals" / "_metrics", self.name, metric)

    def series(self, metric="score"):
        return read_series(self.path(metric))

    def lines(self, metric="score"):
        return [json.loads(line) for line in self.path(metric).read_text().splitlines()]

    def of(self, *metrics):
        folder = self.root / "evals" / self.name
        folder.mkdir(parents=True, exist_ok=True)
        return EvalHistory(folder, self.root, [Metric(**metric) for metric in metrics])

    def apply(self, run, *metrics):
        return self.of(*metrics).apply(replace(run, name=self.name), Labels(run.summary.labels))

    def record(self, *values, dataset="d1", **declaration):
        """A run for each value of a gated metric called `score`."""
        metrics = [{"name": "score", "value": value, "gate": True} | declaration for value in values]
        return [self.apply(run_with(1, dataset_hash=dataset), metric) for metric in metrics]

    def results(self, *values, **declaration):
        return [run.result for run in self.record(*values, **declaration)]
