"""Reading and checking all that a run needs, before its first call."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agentme_tools.errors import AgentmeError, did_you_mean
from agentme_tools.evals.dataset import Dataset, Row
from agentme_tools.evals.faults import Fault, InvalidFilesError, shorten, show
from agentme_tools.evals.history.gates import EvalHistory
from agentme_tools.evals.labels import Labels
from agentme_tools.evals.plain_data import plain_data
from agentme_tools.evals.running.loading import extend_import_path, import_target, place_in_script
from agentme_tools.evals.running.target import Target, graph_keys
from agentme_tools.evals.settings import Settings
from agentme_tools.evals.setup import Setup, load_setup
from agentme_tools.files.project_root import find_project_root


@dataclass(frozen=True)
class Plan:
    settings: Settings
    folder: Path
    project_root: Path
    setup: Setup
    labels: Labels
    min_accuracy: float | None
    min_f1: float | None
    history: EvalHistory


def make_plan(settings: Settings) -> Plan:
    folder = settings.folder
    # Where nothing marks a root, it is the folder that holds `evals/`, as it was for `agentme new-eval`.
    project_root = find_project_root(folder.parent.parent if folder.parent.name == "evals" else folder)
    extend_import_path(folder, project_root)
    setup = load_setup(folder, functions=settings.scorers, judge_model=settings.judge_model, metrics=settings.metrics)
    for option, path in (("--junit", settings.junit), ("--html", settings.html)):
        if path is not None and Path(path).is_dir():
            raise AgentmeError(f"{option} needs a file's name, and {path} is a folder.")
    min_accuracy = 1.0 if settings.min_accuracy is None and settings.min_f1 is None else settings.min_accuracy
    labels = _read_labels(settings, setup.dataset)
    history = EvalHistory(folder, project_root, setup.metrics)
    history.require_sound_gates(has_prices=bool(settings.prices))
    return Plan(settings, folder, project_root, setup, labels, min_accuracy, settings.min_f1, history)


def load_target(plan: Plan) -> Target:
    """Import the target and let the script prepare it. A run that calls nothing needs neither."""
    settings = plan.settings
    found = settings.target
    if isinstance(found, str):
        found = import_target(found, plan.folder, plan.project_root)
    target = Target(found, settings.input_key, settings.output_key)
    _require_known_keys(plan, found)
    if settings.prepare:
        try:
            settings.prepare()
        except (Exception, SystemExit) as error:
            raise AgentmeError(str(error) or f"`prepare` raised {type(error).__name__}.") from error
    return target


def select_rows(dataset: Dataset, limit: int | None, only: Sequence[str]) -> list[Row]:
    known = {row.id for row in dataset.rows}
    if unknown := [name for name in only if name not in known]:
        padded = unknown[0].zfill(3)
        hint = f" Did you mean `{padded}`?" if padded in known else did_you_mean(unknown[0], known)
        raise AgentmeError(f"--only: the dataset has no case {', '.join(map(show, unknown))}.{hint}")
    wanted = set(only) or known
    return [row for row in dataset.rows if row.id in wanted][:limit]


def _require_known_keys(plan: Plan, target: object) -> None:
    """A graph drops an input that it doesn't know, and a mistyped output key would cost every answer."""
    for name, known in zip(("input_key", "output_key"), graph_keys(target), strict=True):
        key = getattr(plan.settings, name)
        if key is not None and known is not None and key not in known:
            advice = did_you_mean(key, known) or f" It has {shorten(', '.join(known), 200)}."
            place, side = place_in_script(key, plan.folder), name.removesuffix("_key")
            raise AgentmeError(f"{place}`{name}` is {show(key)}, which is no key of the graph's {side}.{advice}")


def _read_labels(settings: Settings, dataset: Dataset) -> Labels:
    values = [plain_data(value) for value in settings.labels or dataset.labels or ()]
    positive = plain_data(settings.positive_label)
    if not values and positive is not None:
        values = [row.expected for row in dataset.rows]
    labels = Labels(values, positive)
    listed = shorten(", ".join(labels.names), 200)
    if positive is not None and labels.positive is None:
        raise AgentmeError(f"`positive_label` is {show(positive)}, which is none of the labels: {listed}.")
    faults = [
        Fault(row.path, row.line, f"`expected` is {show(row.expected)}, which is none of the labels: {listed}.")
        for row in dataset.rows
        if labels.names and labels.name_of(row.expected) is None
    ]
    if faults:
        raise InvalidFilesError(faults)
    return labels
