from itertools import pairwise, permutations, product

import pytest

from agentme_tools.evals import Unavailable
from agentme_tools.evals.model.observation import ToolCall
from tests.support.scoring import result_of, setup_of

ANY, EXTRA = {"order": "any"}, {"allowExtra": True}


def score(setup, expected, calls):
    """An entry is a tool's name, or its name and arguments."""
    expected, calls = (
        [(entry, None) if isinstance(entry, str) else entry for entry in side] for side in (expected, calls)
    )
    row = {
        "expected_tools": tuple(entry[0] for entry in expected),
        "expected_arguments": tuple(entry[1] for entry in expected),
    }
    return result_of(setup, row=row, tools=tuple(ToolCall(*call) for call in calls))


def scorer_of(folder, config):
    return setup_of(folder, {"type": "tool-calls", "config": config})


@pytest.mark.parametrize(
    ("config", "expected", "calls", "reason"),
    [
        ({}, "ab", "ba", "Call 1 is `b`, where `a` was expected."),
        ({}, "ab", "a", "`b` was not called as call 2."),
        ({}, "", [("a", {"id": 1})], 'Call 1, `a` with {"id": 1}, was not expected.'),
        ({}, [("a", {"id": 48210377})], [("a", {"id": 48210401})], "id: expected 48210377, got 48210401."),
        ({}, [("a", {"id": 1})], [("a", {"id": "1"})], 'Call 1, `a`, has a wrong argument. id: expected 1, got "1".'),
        (EXTRA, "ab", "bxa", "`b` was not called after call 3, `a`."),
        (EXTRA, [("a", {"id": 1})], ["x", ("a", {"id": 2})], "Call 2, `a`, has a wrong argument."),
        (EXTRA | {"order": "exact"}, "ab", "xaxb", "Call 3 is `x`, where `b` was expected."),
        (ANY, "aab", "ba", "`a` was not called again."),
        (ANY, "ab", "bxa", "Call 2, `x` with null, was not expected."),
        (EXTRA | {"forbidden": ["x"]}, "a", "ax", "Call 2 is `x`, which is forbidden."),
    ],
)
def test_the_reason_names_the_first_difference(tmp_path, config, expected, calls, reason):
    result = score(scorer_of(tmp_path, config), expected, calls)
    assert result.value == 0
    assert reason in result.reason


@pytest.mark.parametrize("allow_extra", [False, True])
@pytest.mark.parametrize("order", ["exact", "in-order", "any"])
def test_it_agrees_with_trying_every_pairing(tmp_path, order, allow_extra):
    setup = scorer_of(tmp_path, {"order": order, "allowExtra": allow_extra})
    wanted, made = (
        [("a", None), ("a", {"id": 1}), ("b", None)],
        [("a", {"id": 1, "more": 0}), ("a", {"id": 2}), ("b", {})],
    )
    is_allowed = {
        "exact": lambda places: all(after == before + 1 for before, after in pairwise(places)),
        "in-order": lambda places: list(places) == sorted(places),
        "any": lambda places: True,
    }[order]
    sequences = [
        [found for length in range(most + 1) for found in product(side, repeat=length)]
        for side, most in ((wanted, 2), (made, 3))
    ]
    for expected, calls in product(*sequences):
        fits = (allow_extra or len(calls) == len(expected)) and any(
            is_allowed(places)
            and all(
                calls[place][0] == name and (arguments or {}).items() <= calls[place][1].items()
                for (name, arguments), place in zip(expected, places, strict=True)
            )
            for places in permutations(range(len(calls)), len(expected))
        )
        assert score(setup, expected, calls).value == fits, (expected, calls)


@pytest.mark.parametrize(("config", "value"), [({}, 0), ({"includeSubagents": False}, 1)])
def test_a_subagents_calls_count_unless_they_are_left_out(tmp_path, config, value):
    assert score(scorer_of(tmp_path, config), ["task"], ["task", ("search", {}, True)]).value == value


def test_a_row_that_expects_nothing_is_checked_only_for_forbidden_tools(tmp_path):
    assert isinstance(result_of(scorer_of(tmp_path, {})), Unavailable)
    forbidding = scorer_of(tmp_path, {"forbidden": ["x"]})
    assert [result_of(forbidding, tools=(ToolCall(name),)).value for name in "ax"] == [1, 0]
