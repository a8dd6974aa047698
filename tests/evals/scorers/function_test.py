import asyncio
import sys
import threading
from functools import partial

import pytest

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.scorers import Score, Unavailable, scorer
from agentme_tools.evals.scorers.scorer_set import apply_checks
from tests.support.case_clock import TIMEOUT
from tests.support.scoring import result_of, setup_of


def run(folder, function, *arguments, **options):
    return result_of(setup_of(folder, functions=[function]), *arguments, **options)


async def later(actual, expected):
    await asyncio.sleep(0)
    return expected / actual


class Ratio:
    async def __call__(self, expected, output):
        return expected / output


@pytest.mark.parametrize(
    "function",
    [
        later,
        Ratio(),
        lambda want, got: want / got,
        lambda *pair: pair[0] / pair[1],
        lambda actual, /, *, expected, scale=1: scale * expected / actual,
        lambda row, observation, input: input == "the question" and row.expected / observation.output,
        partial(lambda expected, actual, scale: scale * expected / actual, scale=1),
    ],
)
def test_a_function_gets_what_its_parameters_name(function, tmp_path):
    assert run(tmp_path, function, 1, 4).value == 0.25


@pytest.mark.parametrize(
    ("returned", "result"),
    [
        (True, Score(1, "The function returned True.")),
        ((0.5, "Half."), Score(0.5, "Half.")),
        ({"score": 0, "reason": "No.", "details": {"seen": {1}}}, Score(0, "No.", {"seen": "{1}"})),
        (Score(1, "Yes.", {"n": float("nan")}), Score(1, "Yes.", {"value": "{'n': nan}"})),
        (Unavailable("No reference."), Unavailable("No reference.")),
    ],
)
def test_what_a_function_may_return(returned, result, tmp_path):
    assert run(tmp_path, lambda actual: returned) == result


@pytest.mark.parametrize("returned", [None, "1", float("nan"), 1.01, -1, 10**400, [1, 1], {"value": 1}], ids=type)
def test_anything_else_is_unavailable(returned, tmp_path):
    assert isinstance(run(tmp_path, lambda actual: returned), Unavailable)


async def exits(actual):
    sys.exit(1)


async def cancels(actual):
    raise asyncio.CancelledError


@pytest.mark.parametrize(
    "function",
    [
        lambda actual: 1 / 0,
        lambda actual: next(iter([])),
        lambda actual: Score(1, " "),
        lambda actual: sys.exit(),
        exits,
        cancels,
    ],
)
def test_a_function_that_raises_is_unavailable(function, tmp_path):
    assert isinstance(run(tmp_path, function), Unavailable)


def test_hung_scorers_end_at_the_deadline_and_spare_the_others(tmp_path, clock):
    release = threading.Event()

    async def hangs(actual):
        await asyncio.Event().wait()

    setup = setup_of(tmp_path, functions=[lambda actual: release.wait(), hangs, later])
    results = []

    def take(check, result):
        results.append(result)
        clock.pass_time()

    asyncio.run(apply_checks(setup.scorers.checks(setup.dataset.rows[0], Observation(output=1)), TIMEOUT, take))
    fine, blocked, waiting = results
    release.set()
    assert blocked == waiting == Unavailable("The case's time ran out before this scorer finished.")
    assert fine.value == 1


def test_a_function_cannot_change_what_others_score(tmp_path):
    output = [1]
    assert run(tmp_path, lambda actual: actual.pop(), None, output).value == 1
    assert output == [1]


def test_a_decorated_function_keeps_working_and_describes_itself(tmp_path):
    @scorer(weight=2, threshold=0.9)
    def is_short(actual):
        """The reply fits on a line."""
        return len(actual) < 80

    [resolved] = setup_of(tmp_path, functions=[is_short]).scorers.all
    assert is_short("yes") is True
    assert (resolved.name, resolved.description) == ("is_short", "The reply fits on a line.")
    assert (resolved.weight, resolved.threshold) == (2, 0.9)


@pytest.mark.parametrize(
    ("functions", "cause"),
    [
        ([lambda output, reference: 1], "takes `reference`"),
        ([lambda: 1], "takes nothing"),
        (["exact-diff"], "no function"),
        ([later, later], "Two scorers"),
        ([scorer(later, name="a b")], "can't name"),
        ([scorer(later, severity="hard")], "severity"),
        ([scorer(later, weight=float("nan"))], "weight"),
        ([scorer(later, threshold=70)], "threshold"),
    ],
)
def test_a_function_that_cannot_be_used_is_refused_before_the_run(functions, cause, tmp_path):
    with pytest.raises(AgentmeError, match=cause):
        setup_of(tmp_path, functions=functions)
