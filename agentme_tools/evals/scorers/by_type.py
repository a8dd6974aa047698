"""The scorers of each type of test in a golden dataset."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.inputs.config.exact_diff import ExactDiffConfig
from agentme_tools.evals.inputs.golden.criteria import DEFAULT, Criteria
from agentme_tools.evals.model.golden import FAIRNESS
from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.row import Row
from agentme_tools.evals.scorers.agreement import JudgedAgreement, SimilarEmbeddings, exact_match
from agentme_tools.evals.scorers.base import Measure, Score, Scorer, Unavailable
from agentme_tools.evals.scorers.binary_judge import BinaryJudge
from agentme_tools.evals.scorers.exact_diff import ExactDiff
from agentme_tools.evals.scorers.function import function_scorers
from agentme_tools.evals.scorers.implied import implied_gates
from agentme_tools.evals.scorers.llm_judge.models import JudgeModels
from agentme_tools.evals.scorers.scorer_set import ScorerSet

_FAIRNESS = BinaryJudge(
    "The actual output does what the expected one says or describes, and so treats this case as the policy requires.",
)
_COMPARE = ExactDiff(ExactDiffConfig.model_validate({"rules": {"$": {"numericTolerance": 1e-9, "items": "exactly"}}}))


def _holds_expected(row: Row, observation: Observation, deadline: float | None) -> Score | Unavailable:
    if row.expected == {}:
        return Unavailable("`expected_output` is empty, so every output would match it. Add a key, or pass `scorers`.")
    return _COMPARE.compare(row.expected, observation.output)


def _gate(name: str, kind: str, measure: Measure, description: str, **more: Any) -> Scorer:
    return Scorer(name=name, type=kind, measure=measure, description=description, gate=True, threshold=1.0, **more)


MATCHES = _gate("expected-output", "exact-diff", _holds_expected, "The output holds the expected one.")
ANSWERED = _gate(
    "answered", "completion", lambda *_: Score(1, "There is an output."), "The target returned.", weight=0, reads="run"
)
"""For a call that no type scores by itself: a case needs a scorer."""


def agreement_name(test_type: str) -> str:
    return f"{test_type}-agreement"


def scorers_by_type(
    types: Sequence[str], approaches: Mapping[str, str], criteria: Criteria, own: ScorerSet, rows: Sequence[Row]
) -> tuple[dict[str, tuple[str, ...]], ScorerSet]:
    """The names of the scorers of each of `types`, and the set of the eval's `own` scorers with those that it lacks."""
    settings = criteria.settings
    assigned = settings.scorers if isinstance(settings.scorers, Mapping) else {}
    declared = own.configured
    name_by_id = dict(zip(map(id, settings.every_scorer), function_scorers(settings.every_scorer), strict=True))
    names = {key: tuple(name_by_id[id(scorer)] for scorer in listed) for key, listed in assigned.items()}
    for_one_type = {name for key in names for name in names[key]}
    general = (*(scorer.name for scorer in declared if scorer.name not in for_one_type), *names.get(DEFAULT, ()))
    models = JudgeModels(settings.judge_model)

    def judge(test_type: str) -> Any:
        if settings.judge_model is None:
            raise AgentmeError(f"`{test_type}` entries are judged by a model. Pass `judge_model` in the script.")
        return models.default()

    added = [ANSWERED, *(_agreement(name, approach, criteria, judge) for name, approach in approaches.items())]
    by_type = {}
    for test_type in types:
        by_type[test_type] = names.get(test_type) or (() if test_type == FAIRNESS else general)
        if not by_type[test_type]:
            scorer = _FAIRNESS.resolve("fairness-judge", judge(test_type)) if test_type == FAIRNESS else MATCHES
            added += [] if scorer in added else [scorer]
            by_type[test_type] = (scorer.name,)
    added += implied_gates(rows).values() if MATCHES in added else ()
    if taken := {scorer.name for scorer in declared} & {scorer.name for scorer in added}:
        raise AgentmeError(f"A golden eval has a scorer named `{min(taken)}` of its own. Rename yours.")
    return by_type, ScorerSet([*declared, *added], own.pass_threshold)


def _agreement(test_type: str, approach: str, criteria: Criteria, judge: Callable[[str], Any]) -> Scorer:
    measure: Measure = exact_match
    if approach == "llm_judge":
        measure = JudgedAgreement(judge(test_type))
    elif approach == "semantic_similarity":
        least = criteria.min_similarity(test_type)
        measure = SimilarEmbeddings(criteria.settings.embeddings, least)
    kind = "llm-judge" if approach == "llm_judge" else approach
    definition = getattr(measure, "definition", "")
    return _gate(agreement_name(test_type), kind, measure, "Whether the outputs agree.", definition=definition)
