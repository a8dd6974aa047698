import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from agentme_tools.evals.inputs.dataset import infer_schema

scalars = st.none() | st.booleans() | st.integers(0, 2) | st.just(1.5) | st.sampled_from("ab")
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("xy"), inner)
)


@given(st.lists(st.fixed_dictionaries({"input": values, "expected": values}, optional={"note": values}), max_size=5))
def test_the_rows_meet_the_schema_inferred_from_them(rows):
    schema = infer_schema(rows)
    Draft202012Validator.check_schema(schema)
    for row in rows:
        Draft202012Validator(schema).validate(row)


def test_types_and_required_keys_are_those_of_the_rows():
    schema = infer_schema([{"input": {"n": 1}, "expected": ["a"], "note": None}, {"input": {"n": 1.5}, "expected": []}])
    assert schema["required"] == ["input", "expected"]
    assert schema["properties"]["input"]["properties"] == {"n": {"type": "number"}}
    assert schema["properties"]["expected"] == {"type": "array", "items": {"type": "string"}}


@pytest.mark.parametrize(
    ("answers", "labels"),
    [
        (["yes", "no", "yes"], ["no", "yes"]),
        ([True, False, True, False], [False, True]),
        (["a", "b", "c", "a"], None),
        (["same"] * 5, None),
        ([1, 0, 1, 0], [0, 1]),
        ([10, 20, 10, 20], None),
        ([1, True, 0, 1], None),
        (["long " * 20, "longer " * 20] * 3, None),
    ],
)
def test_a_few_repeating_answers_are_labels(answers, labels):
    schema = infer_schema([{"input": "x", "expected": answer} for answer in answers])
    assert schema["properties"]["expected"].get("enum") == labels
    assert "enum" not in schema["properties"]["input"]
