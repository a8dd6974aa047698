"""The versions of the agentme standard, and the one table of what differs between them."""

import re
from typing import Any, NamedTuple

from agentme_tools.errors import AgentmeError

OLDEST, NEWEST = "0.19", "0.33"

_FIRST_TEST_TYPES = (
    *("functional", "smoke", "prompt", "safety", "adversarial", "robustness", "explainability", "groundedness"),
    *("fairness", "bias"),
)


class Standard(NamedTuple):
    """What one version asks of a project. The defaults are 0.19, for a project that names no version."""

    version: str = OLDEST
    declared: bool = False
    """The project sets its version or holds the records. Only then are its files, secrets and prompts checked."""
    eval_depths: tuple[int, ...] = (1,)
    """How far below `evals/` an eval lies: 1 for `eval-<name>`, 2 for `<component>/eval-<name>`."""
    eval_scripts: tuple[str, ...] = ("{folder}.py",)
    """The names that an eval's script may have, the preferred one first."""
    eval_ports: bool = False
    """Each eval's MLflow server has a port of its own."""
    golden_dataset: bool = False
    """Evals have `golden_dataset/`, `--type`, `TEST_TYPES`, a `lint` target and `report-<type>.md`."""
    run_enforces: bool = False
    """An eval's `make run` enforces the thresholds, as `make eval` does."""
    test_types: tuple[str, ...] = ()
    bias_key: str | None = None
    """The field that ties the entries of one bias comparison together."""
    grouped_types: tuple[str, ...] = ()
    """The test types that are scored by comparing the entries which share that field."""
    human_review: bool = False
    """Review is asked for by the field `human_review`. Before, it was the test type `human`."""
    verdict_suffix: str = "_result"
    """Ends the state key of a judge's verdict in generated code and in advice. Both suffixes are always accepted."""
    role_tags: tuple[str, ...] = ("AGENT_ROLE", "ROLE")
    timeless_context: bool = False
    """A prompt's SYSTEM_CONTEXT has no time of day."""
    bounded_output: bool = False
    """Agents answer in typed JSON, and generated text has a length limit."""
    grouped_nodes: bool = False
    """Related nodes share a prefix."""
    matching_names: bool = False
    """Routers, states and folders are named after their nodes and workflows, and fields are specific."""
    spaced_prompts: bool = False
    """A prompt's tags stand on their own lines, with a blank line between sections."""

    @property
    def dataset_folder(self) -> str:
        return "golden_dataset" if self.golden_dataset else "dataset"

    def script_names(self, eval_folder: str) -> list[str]:
        return [name.format(folder=eval_folder) for name in self.eval_scripts]


_CHANGES: dict[str, dict[str, Any]] = {
    "0.20": {"timeless_context": True},
    "0.21": {"eval_depths": (2,)},
    "0.22": {"eval_scripts": ("eval.py",), "eval_ports": True, "bounded_output": True},
    "0.23": {"grouped_nodes": True},
    "0.24": {"matching_names": True, "spaced_prompts": True, "verdict_suffix": "_verdict"},
    "0.25": {"golden_dataset": True, "test_types": (*_FIRST_TEST_TYPES, "human")},
    "0.26": {"role_tags": ("AGENT_ROLE",)},
    "0.27": {"run_enforces": True, "test_types": (*_FIRST_TEST_TYPES, "repeatability", "human")},
    "0.32": {"bias_key": "comparison_group", "grouped_types": ("bias", "fairness")},
    "0.33": {
        "bias_key": "bias_group",
        "grouped_types": ("bias",),
        "human_review": True,
        "test_types": (*_FIRST_TEST_TYPES, "repeatability"),
    },
}

RECORD_PREFIXES = {"156-": "0.32", "141-": "0.29", "040-": "0.28", "031-": "0.27", "030-": "0.25", "029-": "0.24"}
"""The upstream record that first shows a version, newest first. Where it spans several, the oldest counts."""

EARLY_RECORD_PREFIX = "028-"
EARLY_RECORDS = Standard(declared=True, eval_depths=(1, 2), eval_scripts=("{folder}.py", "eval.py"))
"""The records' names don't tell 0.19 to 0.23 apart, so the layouts of all of them pass."""


def first_version_with(field: str) -> str:
    """The version that first asks for a field of `Standard`."""
    return next((version for version, changes in _CHANGES.items() if field in changes), OLDEST)


def standard_for(version: object) -> Standard:
    """What a version such as "0.33" asks. Raises `AgentmeError` for anything that is no supported version."""
    release = re.fullmatch(r"(0\.\d\d)(?:\.\d+)?", version) if isinstance(version, str) else None
    if release is None or not OLDEST <= release[1] <= NEWEST:
        raise AgentmeError(f'the standard must be "{OLDEST}", "{NEWEST}" or a version between them, in quotes.')
    standard = Standard(release[1], declared=True)
    for since, changes in _CHANGES.items():
        if since <= standard.version:
            standard = standard._replace(**changes)
    return standard
