"""Reading and checking all that a run needs, before its first call."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.history.gates import Coverage, EvalHistory
from agentme_tools.evals.inputs.dataset import Dataset
from agentme_tools.evals.inputs.settings import Settings
from agentme_tools.evals.model.faults import Fault, InvalidFilesError, shorten, show
from agentme_tools.evals.model.golden import name_of_eval
from agentme_tools.evals.model.labels import Labels
from agentme_tools.evals.model.plain_data import plain_data
from agentme_tools.evals.model.row import is_unfilled
from agentme_tools.evals.running.importing import extend_import_path
from agentme_tools.evals.stages.golden_plan import GoldenPlan, golden_standard, plan_golden
from agentme_tools.evals.stages.selection import read_tags
from agentme_tools.evals.stages.setup import Setup, load_setup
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
    golden: GoldenPlan | None = None

    @property
    def name(self) -> str:
        return name_of_eval(self.folder)


def make_plan(settings: Settings) -> Plan:
    folder = settings.folder
    # Where nothing marks a root, it is the folder that holds `evals/`, as it was for `agentme new-eval`.
    evals = folder.parents[name_of_eval(folder).count("/")]
    project_root = find_project_root(evals.parent if evals.name == "evals" else folder)
    extend_import_path(folder, project_root)
    standard = golden_standard(settings, project_root)
    setup = load_setup(
        folder,
        functions=settings.every_scorer,
        judge_model=settings.judge_model,
        metrics=settings.metrics,
        standard=standard,
    )
    golden, setup = plan_golden(settings, standard, setup) if standard else (None, setup)
    for option, path in (("--junit", settings.junit), ("--html", settings.html)):
        if path is not None and Path(path).is_dir():
            raise AgentmeError(f"{option} needs a file's name, and {path} is a folder.")
    by_tag = settings.min_accuracy_by_tag or {}
    if read_tags(setup.dataset, by_tag, "`min_accuracy_by_tag`") != sorted(by_tag):
        raise AgentmeError("`min_accuracy_by_tag` takes one tag in each key, without blanks around it.")
    labels = _read_labels(settings, golden.labelled if golden else setup.dataset)
    coverage = Coverage(golden.types, golden.has_every_type) if golden else None
    history = EvalHistory(folder, project_root, setup.metrics, coverage)
    history.require_sound_gates(has_prices=bool(settings.prices))
    return Plan(settings, folder, project_root, setup, labels, *_thresholds(settings, golden), history, golden)


def _thresholds(settings: Settings, golden: GoldenPlan | None) -> tuple[float | None, float | None]:
    """Those of the run as a whole. In a golden eval, only its types have any."""
    accuracy, f1 = settings.min_accuracy, settings.min_f1
    if golden or isinstance(accuracy, Mapping) or isinstance(f1, Mapping):
        return None, None
    return 1.0 if accuracy is None and f1 is None else accuracy, f1


def _read_labels(settings: Settings, dataset: Dataset) -> Labels:
    values = [plain_data(value) for value in settings.labels or dataset.labels or ()]
    positive = plain_data(settings.positive_label)
    if not values and positive is not None:
        values = [expected for row in dataset.rows for _, expected in row.expectations if not is_unfilled(expected)]
    labels = Labels(values, positive)
    listed = shorten(", ".join(labels.names), 200)
    if positive is not None and labels.positive is None:
        raise AgentmeError(f"`positive_label` is {show(positive)}, which is none of the labels: {listed}.")
    faults = [
        Fault(row.path, row.line, f"`expected` is {show(expected)}, which is none of the labels: {listed}.")
        for row in dataset.rows
        for _, expected in row.expectations
        if labels.names and labels.name_of(expected) is None and not is_unfilled(expected)
    ]
    if faults:
        raise InvalidFilesError(faults)
    return labels
