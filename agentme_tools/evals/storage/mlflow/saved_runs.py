"""How an eval's runs are laid out in MLflow, and reading them back."""

import json
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.model.results import EvalRun
from agentme_tools.runtime.runs.store import without_password

if TYPE_CHECKING:
    from mlflow import MlflowClient

VERSION = 2
"""Version 1 had no conversations, transcripts or tags, and is read with those empty."""
ARTIFACT = "eval-run.json"
EVAL_TAG = "agentme.eval"
RESULT_TAG = "agentme.result"
TYPES_TAG = "test_types"
VARIANT_TAG = "agentme.variant"
FLAG_TAGS = {name: f"agentme.{name}" for name in ("partial", "rescored", "stand_in", "reused", "trial")}
FIGURES = ("accuracy", "f1", "precision", "recall", "mean_score")
COUNTS = ("samples", "passed", "failed", "inconclusive")
_EXPERIMENTS_PER_SEARCH = 100  # the most that Databricks takes


@dataclass(frozen=True, kw_only=True)
class RunHeading:
    run_id: str
    started: str
    result: str
    partial: bool
    rescored: bool
    stand_in: bool
    reused: bool
    trial: bool
    variant: str | None
    test_types: str | None


def experiment_name(eval_name: str) -> str:
    return eval_name if "/" in eval_name else eval_name.replace("-", "_")


def list_runs(client: "MlflowClient", eval_name: str, limit: int | None = None) -> list[RunHeading]:
    """The eval's finished runs, in whichever experiments, newest first."""
    experiments = [found.experiment_id for found in _pages(client.search_experiments)]
    # In a pattern an underscore stands for any one character, so `eval_basic` finds `eval-basic`.
    pattern = re.sub(r"\W", "_", eval_name)
    wanted = f"attributes.status = 'FINISHED' and tags.`{EVAL_TAG}` LIKE '{pattern}'"
    found: list[Any] = []
    for start in range(0, len(experiments), _EXPERIMENTS_PER_SEARCH):
        some = experiments[start : start + _EXPERIMENTS_PER_SEARCH]
        runs = _pages(partial(client.search_runs, some, wanted, max_results=min(limit or 1000, 1000)))
        own = (run for run in runs if experiment_name(run.data.tags[EVAL_TAG]) == experiment_name(eval_name))
        found += islice(own, limit)
    return [_heading(run) for run in sorted(found, key=lambda run: -run.info.start_time)[:limit]]


def _pages(search: Callable[..., Any]) -> Iterator[Any]:
    """All that a search finds. MLflow gives runs newest first."""
    yield from (page := search())
    while page.token:
        yield from (page := search(page_token=page.token))


def read_run(client: "MlflowClient", run_id: str) -> EvalRun:
    """The cases come from the run's artifact, and the totals from its metrics."""
    from mlflow.exceptions import MlflowException

    store = without_password(client.tracking_uri)
    try:
        logged = client.get_run(run_id)
    except MlflowException as error:
        raise AgentmeError(f"Run {run_id} can't be read from {store}: {without_password(error.message)}") from error
    try:
        with tempfile.TemporaryDirectory() as folder:
            document = json.loads(Path(client.download_artifacts(run_id, ARTIFACT, folder)).read_bytes())
        if (version := document.pop("version")) not in (1, VERSION):
            raise AgentmeError(f"Run {run_id} has format {version}, not {VERSION}. Upgrade agentme-tools.")
        run = run_adapter().validate_python(document)
        metrics = logged.data.metrics
        totals: dict[str, Any] = {name: int(metrics[name]) for name in COUNTS}
    except (MlflowException, OSError, ValueError, LookupError) as error:
        raise AgentmeError(
            f"Run {run_id} in {store} holds no readable {ARTIFACT}: it is no eval's run, it never finished, "
            f"or its artifacts have moved from {without_password(logged.info.artifact_uri or '')}."
        ) from error
    totals |= {name: replace(getattr(run.summary, name), value=metrics.get(name)) for name in FIGURES}
    ids = {"run_id": run_id, "experiment_id": str(logged.info.experiment_id), "tracking_uri": store}
    return replace(run, summary=replace(run.summary, **totals), **ids)  # type: ignore[arg-type]


def write_document(run: EvalRun) -> str:
    return json.dumps({"version": VERSION, **run_adapter().dump_python(run, warnings=False)})


@cache
def run_adapter() -> TypeAdapter[EvalRun]:
    return TypeAdapter(EvalRun)


def _heading(run: Any) -> RunHeading:
    tags = run.data.tags
    return RunHeading(
        run_id=run.info.run_id,
        started=datetime.fromtimestamp(run.info.start_time / 1000, UTC).isoformat(timespec="seconds"),
        result=tags.get(RESULT_TAG, ""),
        variant=tags.get(VARIANT_TAG),
        test_types=tags.get(TYPES_TAG),
        **{name: tags.get(tag) == "true" for name, tag in FLAG_TAGS.items()},
    )
