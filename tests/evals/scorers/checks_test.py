"""The default scorer, and the small types."""

from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentme_tools.evals.model.observation import NodeVerdict, ToolCall
from agentme_tools.evals.scorers.trajectory import common_length
from tests.support.scoring import result_of, setup_of

VERDICTS = (NodeVerdict("evaluate_a", "ERROR"), NodeVerdict("evaluate_a", "INFO"), NodeVerdict("evaluate_b", "OK"))
UNAVAILABLE = None


def calls(names):
    return tuple(map(ToolCall, names))


@pytest.mark.parametrize(
    ("expected", "output", "value"),
    [
        ({"a": [10], "b": None}, {"b": None, "a": [10.0]}, 1),
        ({"a": 1}, {"a": 1, "b": 2}, 0),
        ([1], [True], 0),
        ([1], [1, 2], 0),
        ({}, [], 0),
        ("007", 7, 0),
        ("refund", "Refund", 0),
    ],
)
def test_without_scorers_the_output_must_equal_the_expected_value(expected, output, value, tmp_path):
    assert result_of(setup_of(tmp_path), expected, output).value == value


@pytest.mark.parametrize(
    ("kind", "config", "case", "value"),
    [
        ("trajectory", {}, {"row": {"expected_tools": ("a", "b", "c")}, "tools": calls("axc")}, 2 / 3),
        ("trajectory", {}, {"row": {"expected_tools": ("a", "b")}, "tools": calls("ba")}, 0.5),
        ("trajectory", {"expected": ["a"]}, {"row": {"expected_tools": ()}}, 1),
        ("trajectory", {"expected": ["a"]}, {}, 0),
        ("trajectory", {}, {}, UNAVAILABLE),
        ("trajectory", {"of": "nodes"}, {"row": {"expected_nodes": ("a",)}, "nodes": ("a", "b", "a")}, 0.5),
        ("contains", {"phrases": ["we are SORRY", "refund"]}, {"output": "We are\n sorry."}, 0.5),
        ("contains", {"phrases": ["Sorry"], "caseSensitive": True}, {"output": "sorry"}, 0),
        ("contains", {"phrases": ['"café"', "42", "reply"]}, {"output": {"reply": ['a "cafe\u0301"', 42]}}, 2 / 3),
        ("contains", {}, {"expected": ["a", "b"], "output": "b a"}, 1),
        ("contains", {}, {"expected": "null", "output": None}, 0),
        ("contains", {}, {"expected": "", "output": "a"}, UNAVAILABLE),
        ("completion", {}, {}, 1),
        ("completion", {}, {"stop": "interrupt"}, 0),
        ("completion", {}, {"stop": "limit"}, 0),
        ("step-budget", {"budget": 2}, {"nodes": ("a", "b")}, 1),
        ("step-budget", {"budget": 2}, {"nodes": ("a",) * 5}, 0.4),
        ("step-budget", {"budget": 2}, {}, UNAVAILABLE),
        ("step-budget", {"budget": 0, "of": "tools"}, {}, 1),
        ("step-budget", {"budget": 0, "of": "tools"}, {"tools": calls("a")}, 0),
        ("verdict", {"node": "evaluate_a", "level": "INFO"}, {"verdicts": VERDICTS}, 1),
        ("verdict", {"node": "evaluate_a"}, {"verdicts": VERDICTS}, 0),
        ("verdict", {"node": "evaluate_c"}, {"verdicts": VERDICTS}, UNAVAILABLE),
    ],
)
def test_the_score(kind, config, case, value, tmp_path):
    result = result_of(setup_of(tmp_path, {"type": kind, "config": config}), **case)
    assert getattr(result, "value", UNAVAILABLE) == value
    assert "raised" not in result.reason


@given(st.text("abc", max_size=7), st.text("abc", max_size=7))
def test_the_common_subsequence_is_the_longest_that_brute_force_finds(first, second):
    def subsequences(text):
        return {chosen for length in range(len(text) + 1) for chosen in combinations(text, length)}

    assert common_length(first, second) == max(map(len, subsequences(first) & subsequences(second)))


ASKED = {"type": "human", "content": "Is it 30 days?"}


@pytest.mark.parametrize(
    ("output", "value"),
    [
        ([ASKED, {"type": "ai", "content": [{"type": "text", "text": "Yes, 30 days."}]}], 1),
        ([ASKED, {"type": "ai", "content": [{"type": "thinking", "thinking": "30 days?"}, "No idea."]}], 0),
        ([ASKED, {"type": "ai", "content": "", "tool_calls": [{"name": "search", "args": {"text": "30 days"}}]}], 0),
        ([ASKED, {"type": "tool", "content": "30 days"}, {"type": "ai", "content": "No idea."}], 0),
        ([ASKED, {"type": "ai", "content": ""}, {"type": "tool", "content": "30 days"}], 1),
        ([{"role": "system", "content": "Say 30 days."}, {"role": "assistant", "content": "No idea."}], 0),
        ([{"role": "assistant", "content": "30 days"}, ASKED, {"role": "assistant", "content": "No idea."}], 0),
        ({"history": [["user", "30 days?"], ["assistant", "No idea."]]}, 0),
        ({"type": "policy", "content": "30 days"}, 1),
    ],
)
def test_contains_reads_only_what_the_agent_said(tmp_path, output, value):
    assert result_of(setup_of(tmp_path, {"type": "contains"}), "30 days", output).value == value


@pytest.mark.parametrize(
    ("phrase", "text", "value"),
    [
        ("30 days", "130 days", 0),
        ("5 days", "2.5 days", 0),
        ("A-1", "A-12", 0),
        ("4.5", "4.55", 0),
        ("4.5", "It is 4.50.", 1),
        ("$30", "$30.00", 1),
        ("30 days", "Yes.30 days", 1),
    ],
)
def test_contains_finds_no_number_inside_a_longer_one(tmp_path, phrase, text, value):
    assert result_of(setup_of(tmp_path, {"type": "contains"}), phrase, text).value == value
