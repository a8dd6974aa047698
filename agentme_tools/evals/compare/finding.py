"""Finding the two runs in MLflow."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from agentme_tools.errors import AgentmeError, did_you_mean
from agentme_tools.evals.model.faults import describe_error
from agentme_tools.evals.model.results import EvalRun
from agentme_tools.evals.storage.mlflow.saved_runs import RunHeading, experiment_name, list_runs, read_run
from agentme_tools.files.plain_text import printable
from agentme_tools.runtime.runs.store import open_client, sqlite_path, tracking_uri, without_password

if TYPE_CHECKING:
    from mlflow import MlflowClient

_LISTED = 10


def read_two_runs(name: str, run_ids: Sequence[str], folder: Path) -> tuple[EvalRun, EvalRun]:
    """The runs whose ids start so, else the last two, the older first. `name` may lack `eval-`, or be a path."""
    name = Path(name).name.removesuffix(".py")
    uri = _store_around(folder)
    if (database := sqlite_path(uri)) and not database.exists():
        raise AgentmeError(f"There is no MLflow store at {database}. Run the eval twice, or set MLFLOW_TRACKING_URI.")
    try:
        client = open_client(uri)
        name, runs = _find_eval(client, name, None if run_ids else 2)
        if not run_ids and len(runs) < 2:
            raise AgentmeError(f"{name} has only one finished run. Run it again, and then compare.")
        before, after = [_choose(runs, start) for start in run_ids] or [runs[1].run_id, runs[0].run_id]
        if before == after:
            raise AgentmeError(f"Both ids name the run {before}. Give two different runs.")
        return read_run(client, before), read_run(client, after)
    except AgentmeError:
        raise
    except Exception as error:  # each kind of store has errors of its own
        raise AgentmeError(without_password(f"MLflow at {uri} can't be read: {describe_error(error)}")) from error


def _store_around(folder: Path) -> str:
    """In a project that nothing marks, an eval's store is beside the `evals/` that holds it."""
    if folder.parent.name == "evals":
        folder = folder.parent
    return tracking_uri(folder.parent if folder.name == "evals" else folder)


def _find_eval(client: "MlflowClient", name: str, limit: int | None) -> tuple[str, list[RunHeading]]:
    for candidate in (f"eval-{name}", name):
        if runs := list_runs(client, candidate, limit):
            return candidate, runs
    names = [found.name.replace("_", "-") for found in client.search_experiments()]
    others = [each for each in names if experiment_name(each) not in map(experiment_name, (name, f"eval-{name}"))]
    hint = did_you_mean(name.removeprefix("eval-"), [each[5:] for each in others if each.startswith("eval-")])
    store = without_password(client.tracking_uri)
    raise AgentmeError(printable(f"No eval `{name}` has a finished run in {store}.{hint or ' Run it first.'}"))


def _choose(runs: Sequence[RunHeading], start: str) -> str:
    matches = [run for run in runs if run.run_id.startswith(start.lower())]
    if len(matches) == 1:
        return matches[0].run_id
    problem = "Several runs of this eval have" if matches else "No finished run of this eval has"
    lines = (f"\n  {run.run_id}  {run.started}  {printable(run.result)}" for run in (matches or runs)[:_LISTED])
    raise AgentmeError(f"{problem} an id that starts with `{printable(start)}`. The latest are:{''.join(lines)}")
