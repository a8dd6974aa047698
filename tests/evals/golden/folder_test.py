import json

import pytest

from agentme_tools.evals.inputs.golden.folder import check_golden_dataset, lone_variants
from agentme_tools.evals.model.golden import entry_of
from agentme_tools.standard import standard_for
from tests.support.golden import entry, write_golden

GOOD = entry("functional")


def check(tmp_path, entries, version="0.33", schema=None):
    return check_golden_dataset(write_golden(tmp_path, entries, schema), standard_for(version))


def without(key):
    return {name: value for name, value in GOOD.items() if name != key}


def test_entries_become_rows_named_after_their_files(tmp_path):
    nested = entry("bias", "smoke", bias_group=7, id="ours", **{"$schema": "../../dataset.schema.json"})
    saved = json.dumps(GOOD, indent=1).replace("\n", "\r\n").encode("utf-16")

    dataset, faults = check(tmp_path, {"a": saved, "more/b": nested, "._a.json": "\0"})

    assert faults == []
    assert [(row.id, row.input, row.expected) for row in dataset.rows] == [("a", "a", "A"), ("b", "a", "A")]
    assert entry_of(dataset.rows[1]) == (("bias", "smoke"), None, "7", None)
    assert dataset.rows[1].fields["id"] == "ours"


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (without("$schema"), 'no `$schema`. Write "../dataset.schema.json"'),
        (GOOD | {"$schema": "dataset.schema.json"}, 'Write "../dataset.schema.json"'),
        (without("test_types"), "no `test_types`"),
        (without("input"), "no `input`"),
        (without("expected_output"), "no `expected_output`"),
        (GOOD | {"test_types": []}, "at least one type"),
        (GOOD | {"test_types": "smoke"}, "at least one type"),
        (entry("smok"), "Did you mean `smoke`?"),
        (entry("human"), '`"human_review": true`'),
        (entry("functional", given=[1]), "an object, or the text"),
        (entry("functional", "bias", expected=None, bias_group="g"), "`functional` is scored against it"),
        (entry("repeatability") | {"expected_output": "A"}, "must be null"),
        (entry("bias"), "needs `bias_group`"),
        (entry("bias", bias_group=True), "a text or a whole number"),
        (entry("bias", comparison_group="g"), "`comparison_group` is not the field of 0.33"),
        (entry("fairness", bias_group="g"), "judged on its own"),
        (entry("smoke", group="a,b"), "without commas"),
        (entry("smoke", mock_fixtures=[]), "a key for each connector"),
        (entry("smoke", human_review="yes"), "true or false"),
        (entry("smoke", human_review=True), "needs `human_instructions`"),
        (entry("smoke", expected_tools="search"), "`expected_tools`"),
        ('{"test_types": ["smoke"],}', "isn't valid JSON"),
        ("[1]", "no entry refers to it"),
    ],
)
def test_each_departure_is_one_fault(tmp_path, content, complaint):
    _, (fault,) = check(tmp_path, {"bad": content, "good": GOOD})
    assert fault.path.name == "bad.json"
    assert complaint in fault.message


def test_all_faults_are_listed_with_their_lines_and_the_schema_applies_too(tmp_path):
    schema = {"required": ["input", "source"], "properties": {"expected_output": {"enum": ["A", "B", None]}}}
    entries = {"a": entry("smoke", expected="C", source=1), "b": without("input"), "c": entry("smoke", source=1)}

    dataset, faults = check(tmp_path, entries, schema=schema)

    assert [(fault.path.stem, fault.line) for fault in faults] == [("a", 7), ("b", 1), ("b", 1)]
    assert dataset.labels == ("A", "B")


def test_files_that_an_entry_refers_to_are_no_entries(tmp_path):
    given = {"file": "./data/order.json", "folder": "data/pages/", "text": "Read data/log.jsonl.", "all": "data/"}
    files = {"a": entry("smoke", given=given), "order": "{", "pages/1": "[]", "log.jsonl": "", "stray": "[]"}

    dataset, faults = check(tmp_path, files)

    assert [row.id for row in dataset.rows] == ["a"]
    assert [fault.path.name for fault in faults] == ["stray.json"]


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({}, "no entries"),
        ({"a": GOOD, "more.jsonl": "{}"}, "would not be run"),
        ({"a": GOOD, "../b.json": GOOD}, "Move it into `data/`"),
        ({"a": GOOD, "sub/a": GOOD | {"$schema": "../../dataset.schema.json"}}, "already that of data/a.json"),
    ],
)
def test_nothing_is_passed_over_in_silence(tmp_path, files, complaint):
    _, (fault,) = check(tmp_path, files)
    assert complaint in fault.message


def test_older_entries_are_accepted_for_their_own_versions_only(tmp_path):
    entries = {
        "a": entry("human", "functional", expected={"human_test": "Read it.", "queue": "billing"}),
        "b": entry("fairness", comparison_group="g"),
    }
    dataset, faults = check(tmp_path, entries, "0.32")

    assert faults == []
    assert (entry_of(dataset.rows[0]).instructions, dataset.rows[0].expected) == ("Read it.", {"queue": "billing"})
    assert entry_of(dataset.rows[1]).bias_group == "g"
    assert len(check(tmp_path, entries, "0.33")[1]) == 2
    assert "no test type in 0.25" in check(tmp_path / "old", {"a": entry("repeatability")}, "0.25")[1][0].message


def test_a_bias_group_needs_two_entries(tmp_path):
    dataset, _ = check(tmp_path, {name: entry("bias", bias_group=name[0]) for name in ("a1", "a2", "b1")})
    assert [fault.path.stem for fault in lone_variants(dataset, standard_for("0.33"))] == ["b1"]
