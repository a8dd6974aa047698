"""Finding the two runs in MLflow."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from agentme_tools.errors import AgentmeError, did_you_mean
from agentme_tools.evals.model.results import EvalRun
from agentme_tools.evals.storage.mlflow.reading_store import project_around, reading_store
from agentme_tools.evals.storage.mlflow.saved_runs import RunHeading, experiment_name, list_runs, read_run
from agentme_tools.files.plain_text import printable
from agentme_tools.runtime.runs.store import without_password

if TYPE_CHECKING:
    from mlflow import MlflowClient

BASELINE = "baseline"
_LISTED = 10


def read_two_runs(name: str, choices: Sequence[str], folder: Path) -> tuple[EvalRun, EvalRun]:
    """The two runs that are chosen, else the last two, the older first. `name` may lack `eval-`, or be a path.

    A choice is a variant's name, `baseline`, or the start of a run's id.
    """
    name = Path(name).name.removesuffix(".py")
    with reading_store(project_around(folder)) as client:
        name, runs = _find_eval(client, name, None if choices else 2)
        if not choices and len(runs) < 2:
            raise AgentmeError(f"{name} has only one finished run. Run it again, and then compare.")
        before, after = [_choose(runs, choice) for choice in choices] or [runs[1].run_id, runs[0].run_id]
        if before == after:
            raise AgentmeError(f"Both name the run {before}. Give two different runs.")
        return read_run(client, before), read_run(client, after)


def _find_eval(client: "MlflowClient", name: str, limit: int | None) -> tuple[str, list[RunHeading]]:
    for candidate in (f"eval-{name}", name):
        if runs := list_runs(client, candidate, limit):
            return candidate, runs
    names = [found.name.replace("_", "-") for found in client.search_experiments()]
    others = [each for each in names if experiment_name(each) not in map(experiment_name, (name, f"eval-{name}"))]
    hint = did_you_mean(name.removeprefix("eval-"), [each[5:] for each in others if each.startswith("eval-")])
    store = without_password(client.tracking_uri)
    raise AgentmeError(printable(f"No eval `{name}` has a finished run in {store}.{hint or ' Run it first.'}"))


def _choose(runs: Sequence[RunHeading], choice: str) -> str:
    """Of a variant, and of the runs that are no trials, the last whole run counts, else the last."""
    named = [run for run in runs if run.variant == choice] or [
        run for run in runs if choice == BASELINE and not run.trial
    ]
    matches = [run for run in runs if run.run_id.startswith(choice.lower())]
    if named or len(matches) == 1:
        return min(named or matches, key=lambda run: run.partial).run_id
    variants = sorted({run.variant for run in runs if run.variant})
    problem = "Several runs of this eval have" if matches else "No finished run of this eval has"
    wanted = "that variant, or an id that starts" if variants and not matches else "an id that starts"
    listed = (
        f"\n  {run.run_id}  {run.started}  {run.result}  {run.variant or ''}" for run in (matches or runs)[:_LISTED]
    )
    hint = did_you_mean(choice, [*variants, BASELINE])
    raise AgentmeError(f"{problem} {wanted} with `{choice}`.{hint} The latest are:{''.join(map(str.rstrip, listed))}")
