"""Finding the two runs in MLflow."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from agentme_tools.conventions import EVAL_PREFIX
from agentme_tools.errors import AgentmeError, did_you_mean
from agentme_tools.evals.inputs.eval_names import evals_called, list_evals, short_name
from agentme_tools.evals.model.golden import name_of_eval
from agentme_tools.evals.model.results import EvalRun
from agentme_tools.evals.storage.mlflow.reading_store import project_around, reading_store
from agentme_tools.evals.storage.mlflow.saved_runs import RunHeading, list_runs, read_run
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
    root = project_around(folder)
    with reading_store(root) as client:
        name, runs = find_runs(client, root, name)
        before, after = [choose_run(runs, choice) for choice in choices] or _last_two(name, runs)
        if before == after:
            raise AgentmeError(f"Both name the run {before}. Give two different runs.")
        return read_run(client, before), read_run(client, after)


def read_one_run(name: str, choice: str | None, folder: Path) -> EvalRun:
    """The run that is chosen, else the last whole one, else the last."""
    root = project_around(folder)
    with reading_store(root) as client:
        _, runs = find_runs(client, root, name)
        return read_run(client, choose_run(runs, choice) if choice else min(runs, key=lambda run: run.partial).run_id)


def find_runs(client: "MlflowClient", root: Path, name: str) -> tuple[str, list[RunHeading]]:
    """An eval's whole name and its finished runs, the newest first. Its folder need not be in this project."""
    if len(folders := evals_called(root, name)) > 1:
        raise AgentmeError(f"Several evals are called `{name}`. Name one of {', '.join(folders)}.")
    path = Path(name.removesuffix(".py"))
    last = f"{EVAL_PREFIX}{short_name(path.name)}"
    with_component = [f"{path.parent.name}/{last}"] if path.parent.name else []
    for candidate in dict.fromkeys([*map(name_of_eval, folders.values()), *with_component, last, path.name]):
        if runs := list_runs(client, candidate):
            return candidate, runs
    known = [short_name(found.name.replace("_", "-")) for found in client.search_experiments()]
    hint = "" if folders else did_you_mean(short_name(name), {*known, *list_evals(root)} - {short_name(name)})
    store = without_password(client.tracking_uri)
    raise AgentmeError(printable(f"No eval `{name}` has a finished run in {store}.{hint or ' Run it first.'}"))


def _last_two(name: str, runs: Sequence[RunHeading]) -> list[str]:
    """Runs of a golden dataset compare only if they scored the same types."""
    last, *earlier = runs
    if before := next((run for run in earlier if run.test_types == last.test_types), None):
        return [before.run_id, last.run_id]
    of_types = f" of the types {last.test_types}" if earlier else ""
    raise AgentmeError(f"{name} has only one finished run{of_types}. Run it again, and then compare.")


def choose_run(runs: Sequence[RunHeading], choice: str) -> str:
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
