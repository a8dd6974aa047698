from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentme_tools.evals.inputs.config.exact_diff import ExactDiffConfig
from agentme_tools.evals.scorers import Unavailable
from agentme_tools.evals.scorers.exact_diff import ExactDiff, comparison
from agentme_tools.evals.scorers.exact_diff.matching import maximum_matching
from tests.support.scoring import result_of, setup_of

UNORDERED = {"order": "unordered"}
BY_ID = {"order": "unordered", "matchBy": "id"}
A, B, C = {"id": "a", "n": 1}, {"id": "b", "n": 2}, {"id": "c", "n": 3}


def compare(expected, actual, rules=None, **legacy):
    return ExactDiff(ExactDiffConfig.model_validate({"rules": rules, **legacy})).compare(expected, actual)


def differing(*arguments, **legacy):
    result = compare(*arguments, **legacy)
    paths = [each["path"] for each in (result.details or {}).get("differences", ())]
    assert result.value == (0 if paths else 1)
    return " ".join(paths)


@pytest.mark.parametrize(
    ("expected", "actual", "rules", "paths"),
    [
        (10, 10.0, None, ""),
        (10, "10", None, "$"),
        (True, 1, None, "$"),
        (0, False, None, "$"),
        ([], {}, None, "$"),
        ({"a": 1}, "text", None, "$"),
        ({"a": None, "b": None}, {"a": None}, None, ""),
        ({"a": None}, {"a": 0}, None, "a"),
        ({"a": {"b": 1, "c": [1, 2]}}, {"a": {"c": [1, 3], "d": 1}}, None, "a.b a.c[1]"),
        (1_000_000, 1_000_000.5, None, ""),
        (1_000_000, 1_000_002, None, "$"),
        (0.3, 0.1 + 0.2, None, ""),
        (0, 1e-12, None, "$"),
        (1, float("nan"), None, "$"),
        (1, float("inf"), None, "$"),
        (1.5, 10**400, None, "$"),
        (1.0, 1.01, {"$": {"numericTolerance": 0.01}}, ""),
        (1.0, 1.0100001, {"$": {"numericTolerance": 0.01}}, "$"),
        (10**17, 10**17 + 2, {"$": {"numericTolerance": 1}}, "$"),
        (0.3, 0.1 + 0.2, {"$": {"numericTolerance": 0}}, "$"),
        # Selecting
        ({"a": 1, "b": 1}, {"a": 1, "b": 2}, {"a": {}}, ""),
        ({"a": 1, "b": 1}, {"a": 2, "b": 2}, {"$.a": None, "gone": {}}, "a"),
        ({"a": {"b": 1, "c": 1}}, {"a": 5}, {"a.b": {}}, "a"),
        ({"a": [A, B]}, {"a": [{"n": 1}, {"n": 5}]}, {"a[].n": {}}, "a[1].n"),
        ({"a": [A, B]}, {"a": [A]}, {"a[].n": {}}, "a[1]"),
        ({"a": [A]}, {}, {"a[].n": {}}, "a"),
        ([A], [B], {"$[].n": {}}, "[0].n"),
        # Ignoring
        ({"a": 1, "b": 1, "c": 1}, {"a": 2, "b": 2, "c": 1}, {"a": {"ignore": True}}, "b"),
        ({"a": 1}, {"a": 1, "t": 2, "u": 3}, {"$": {"allowExtraFields": False}, "t": {"ignore": True}}, "u"),
        ({"a": [1], "b": 1}, {"a": [], "b": 1}, {"a[]": {"ignore": True}}, ""),
        ([A, B], [{"id": "b"}, {"id": "a"}], {"$": UNORDERED, "[].n": {"ignore": True}}, ""),
        # Inheriting
        ({"a": 1, "b": 1}, {"a": 2, "b": 2}, {"$": {"numericTolerance": 1}, "b": {"numericTolerance": 0}}, "b"),
        ({"a": {"b": 1}}, {"a": {"b": 2}}, {"a": {"numericTolerance": 1}, "a.b": {}}, ""),
        (
            {"a": {}, "b": {}},
            {"a": A, "b": A},
            {"$": {"allowExtraFields": False}, "a": {"allowExtraFields": True}},
            "b.id b.n",
        ),
        ({"a": [[1, 2], [3]]}, {"a": [[3], [2, 1]]}, {"$": UNORDERED}, ""),
        ([{"id": 1, "a": [1, 2]}], [{"id": 1, "a": [2, 1]}], {"$": BY_ID}, ""),
        # Ordered arrays
        ([1, 2], [1, 2, 3], None, ""),
        ([1, 2], [0, 1, 2], None, "[0] [1]"),
        ([1, 2], [1], None, "[1]"),
        ([1, 2], [1], {"$": {"items": "at-most"}}, ""),
        ([1], [1, 2], {"$": {"items": "at-most"}}, "[1]"),
        ([], [1], {"$": {"items": "exactly"}}, "[0]"),
        # Unordered arrays
        ([1, 1], [1], {"$": UNORDERED}, "[1]"),
        ([{"n": 1}, A], [A, {"n": 1}], {"$": UNORDERED}, ""),
        ([A, B], [B, C, {"id": "a", "n": 5}], {"$": BY_ID}, "[0].n"),
        ([A], [{}, C, C, A], {"$": BY_ID}, ""),
        ([A], [A, A], {"$": BY_ID}, "[1]"),
        ([A], [A, {}, B], {"$": BY_ID | {"items": "exactly"}}, "[1] [2]"),
        ([A, {}, B, B], [A], {"$": BY_ID | {"items": "at-most"}}, ""),
        ([{"id": 1}], [{"id": True}], {"$": BY_ID}, "[0]"),
        ([{"id": 1}], [{"id": 1.0}], {"$": BY_ID}, ""),
        (
            [{"k": A}, {"k": A | {"n": 2}}],
            [{"k": A | {"n": 2}}, {"k": A}],
            {"$": UNORDERED | {"matchBy": ["k.id", "k.n"]}},
            "",
        ),
    ],
)
def test_what_differs(expected, actual, rules, paths):
    assert differing(expected, actual, rules) == paths


@pytest.mark.parametrize(
    ("expected", "actual", "legacy", "paths"),
    [
        ({"a": [1, 2], "b": 1}, {"a": [1, 9], "b": 9}, {"paths": ["a[0]"]}, ""),
        ({"a": [A, B]}, {"a": [C, C]}, {"paths": ["a[1].id", "a[].n"]}, "a[0].n a[1].id a[1].n"),
        ({"a": [1, 2]}, {"a": [1]}, {"paths": ["a[1]"]}, "a[1]"),
        ({"a": [1, 2], "b": [1, 2]}, {"a": [2, 1], "b": [2, 1]}, {"unorderedPaths": ["a"]}, "b[0] b[1]"),
        ({"a": [A, B]}, {"a": [{"n": 2}, {"n": 1}]}, {"unorderedPaths": ["a"], "paths": ["a[].n"]}, ""),
        ({"a": 1, "b": 1}, {"a": 1.5, "b": 9}, {"numericTolerance": 0.5, "paths": ["a"]}, ""),
        ({"a": [1]}, {"a": [1, 2], "b": 1}, {"allowExtraFields": False}, "a[1] b"),
        ({"a": [1]}, {"a": [1], "b": 1}, {"allowExtraFields": False, "paths": ["a"]}, ""),
    ],
)
def test_legacy_keys(expected, actual, legacy, paths):
    assert differing(expected, actual, **legacy) == paths


@pytest.mark.parametrize(
    ("expected", "rules", "cause"),
    [
        (A, {"typo": {}}, "select nothing"),
        ("text", {"a": {}}, "select nothing"),
        ({"a": []}, {"a[].b": {}}, "select nothing"),
        ({"a": [A]}, {"a[].b": {}}, "select nothing"),
        ({"a": 1}, {"a": {"ignore": True}}, "select nothing"),
        ([A, A], {"$": BY_ID}, "repeats"),
        ([A, {}], {"$": BY_ID}, "`[1]` lacks `id`"),
        (list(range(1001)), {"$": UNORDERED}, "1,000 items"),
        ([list(range(800))] * 2, {"[]": {}, "$": UNORDERED}, "1,000,000 candidate pairs"),
    ],
)
def test_what_cannot_be_measured_is_unavailable(expected, rules, cause):
    result = compare(expected, expected, rules)
    assert isinstance(result, Unavailable) and cause in result.reason


def test_the_step_limit_is_named(monkeypatch):
    monkeypatch.setattr(comparison, "MAX_STEPS", 100)
    assert "limit of 100 steps" in compare(list(range(20)), list(range(20))[::-1], {"$": UNORDERED}).reason


def test_the_largest_array_allowed_is_matched():
    assert compare(list(range(1000)), [*range(1, 1000), 0], {"$": UNORDERED}).value == 1


def test_a_chain_of_a_thousand_moves_needs_no_recursion():
    def fits(item, other):
        return other == 0 if item == 999 else other in (item, item + 1)

    assert len(maximum_matching(1000, 1000, fits, lambda steps: None)) == 1000


@settings(max_examples=300)
@given(st.lists(st.sets(st.integers(0, 5), max_size=3), max_size=6))
def test_the_matching_is_as_large_as_brute_force_finds(allowed):
    pairs = maximum_matching(len(allowed), 6, lambda item, other: other in allowed[item], lambda steps: None)
    assert all(other in allowed[item] for item, other in pairs.items())
    assert len(set(pairs.values())) == len(pairs)
    assert len(pairs) == max(sum(map(set.__contains__, allowed, order)) for order in permutations(range(6)))


items = st.lists(st.dictionaries(st.sampled_from("xy"), st.integers(0, 3)), max_size=5)


@settings(max_examples=300)
@given(items, items, st.sampled_from(["at-least", "at-most", "exactly"]))
def test_unordered_comparison_agrees_with_brute_force(expected, actual, mode):
    def all_fit(wanted, found):
        pairs = zip(wanted, found, strict=True)
        return all(key in got and abs(got[key] - value) <= 1 for want, got in pairs for key, value in want.items())

    at_least = any(all_fit(expected, order) for order in permutations(actual, len(expected)))
    at_most = any(all_fit(order, actual) for order in permutations(expected, len(actual)))
    truth = {"at-least": at_least, "at-most": at_most, "exactly": at_least and at_most}[mode]
    assert compare(expected, actual, {"$": UNORDERED | {"items": mode, "numericTolerance": 1}}).value == truth


def test_from_the_file_to_a_reason(tmp_path):
    rules = {"lineItems": UNORDERED | {"matchBy": "sku"}, "lineItems[].price": {"numericTolerance": 0.01}}
    setup = setup_of(tmp_path, {"type": "exact-diff", "config": {"rules": rules}})
    expected = {"lineItems": [{"sku": "a", "price": 1.0}, {"sku": "b", "price": 2.0}]}
    result = result_of(setup, expected, {"lineItems": [{"sku": "b", "price": 2.5}, {"sku": "a", "price": 1.01}]})
    assert (result.value, result.reason) == (0, "lineItems[1].price: expected 2.0, got 2.5.")


@pytest.mark.parametrize(("actual", "paths"), [({}, ""), ({"a": None}, ""), ({"a": "Sorry"}, "a"), ("Sorry", "$")])
def test_text_in_place_of_an_object_has_no_null_fields(actual, paths):
    assert differing({"a": {"b": None}}, actual, {"a.b": {}}) == paths


@pytest.mark.parametrize(
    ("expected", "actual", "rules", "value"),
    [
        (48210377, 48210401, None, 0),
        (48210377.0, 48210378, None, 0),
        (10**30, 10**30 + 1, None, 0),
        (48210377, 48210377.0, None, 1),
        (3, 0.1 * 30 + 4e-16, None, 1),
        (48210377, 48210401, {"$": {"numericTolerance": 24}}, 1),
    ],
)
def test_whole_numbers_compare_exactly_unless_a_tolerance_is_set(tmp_path, expected, actual, rules, value):
    setup = setup_of(tmp_path, {"type": "exact-diff", "config": {"rules": rules} if rules else {}})
    assert result_of(setup, expected, actual).value == value
