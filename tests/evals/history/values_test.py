import pytest

from agentme_tools.evals.history.values import Measured, Unmeasured, measure
from agentme_tools.evals.inputs.config.metrics import REFERENCES
from agentme_tools.evals.model.labels import Labels
from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.results import CaseScore, ScorerInfo
from tests.support.eval_results import case, eval_run

SCORERS = (
    ScorerInfo(name="tone", type="llm-judge", threshold=0.7),
    ScorerInfo(name="facts", type="llm-judge", threshold=0.7),
    ScorerInfo(name="shape", type="exact-diff", gate=True),
)
LOST = case(9, outcome="inconclusive", observation=Observation(error="429", stop="unavailable"))


def scored(number, output, outcome, *values, **usage):
    scores = tuple(CaseScore(scorer, value, "why") for scorer, value in zip(SCORERS, values, strict=True))
    return case(number, outcome=outcome, scores=scores, observation=Observation(output=output, **usage))


CASES = [
    scored(1, "one two\nthree", "passed", 0.9, 0.7, 1, input_tokens=10, output_tokens=5, cost=0.25),
    scored(2, {"é": 1}, "failed", 0.5, 0.3, 0, input_tokens=20, cost=0.5),
    case(3, outcome="failed", observation=Observation(error="the target raised " * 9, stop="error")),
]
EXPECTED = {
    "$accuracy": 1 / 3,
    "$f1": 0.5,
    "$judge.score": 0.6,
    "$judge.tone.score": 0.7,
    "$scorer.shape.score": 0.5,
    "$assertions.pass_rate": 0.5,
    "$checks.pass_rate": 0.5,
    "$duration": 1.5,
    "$tokens": 35,
    "$cost": 0.75,
    "$stdout.words": 2.5,
    "$stdout.chars": 10.5,
    "$stdout.lines": 1.5,
    7.5: 7.5,
}


@pytest.mark.parametrize("reference", dict.fromkeys([*REFERENCES, *EXPECTED]))
def test_every_reference(reference):
    assert measure(reference, eval_run(CASES), Labels()) == Measured(pytest.approx(EXPECTED[reference]))


def test_assertions_are_the_gates_and_checks_are_all_scorers():
    run = eval_run([scored(1, "", "passed", 0.9, 0.1, 1)])
    assert measure("$assertions.pass_rate", run, Labels()).value == 1
    assert measure("$checks.pass_rate", run, Labels()).value == 2 / 3


def test_totals_are_for_one_pass_over_the_dataset():
    assert measure("$tokens", eval_run(CASES * 3, repeats=3), Labels()).value == 35


def test_what_is_missing_widens_the_bounds():
    run = eval_run([*CASES, scored(4, "", "passed", None, 1, 1), LOST])
    assert measure("$accuracy", run, Labels()) == (0.5, (0.4, 0.6))
    assert measure("$f1", run, Labels()) == (2 / 3, (4 / 7, 6 / 8))
    assert measure("$judge.tone.score", run, Labels()) == (0.7, pytest.approx((1.4 / 4, 3.4 / 4)))


@pytest.mark.parametrize(
    ("reference", "cases", "reason"),
    [
        ("$tokens", [case(1)], "no model reported"),
        ("$cost", [scored(1, "", "passed", 1, 1, 1, input_tokens=1)], "`prices`"),
        ("$duration", [*CASES, LOST], "unavailable for 1 call"),
        ("$judge.tone.score", [scored(1, "", "passed", None, 1, 1)], "no scorer"),
        ("$stdout.words", CASES[2:], "no case gave an output"),
    ],
)
def test_what_was_not_measured_is_never_zero(reference, cases, reason):
    found = measure(reference, eval_run(cases), Labels())
    assert isinstance(found, Unmeasured)
    assert reason in found.reason
