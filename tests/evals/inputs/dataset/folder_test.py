import json

import pytest

from agentme_tools.evals.inputs.dataset import check_dataset, load_dataset
from agentme_tools.evals.inputs.dataset.limits import MAX_DEPTH, MAX_ROW_CHARACTERS
from agentme_tools.evals.model.faults import InvalidFilesError
from tests.support.files import write_tree
from tests.support.provider_server import ProviderServer

ROW = '{"input": "a", "expected": "b"}'


def dataset(folder, files, schema=True):
    text = schema if isinstance(schema, str) else json.dumps(schema, indent=1)
    return write_tree(folder, {"dataset.schema.json": text, **files})


def faults(folder, rows, schema=True):
    return [(fault.line, fault.message) for fault in check_dataset(dataset(folder, {"a.jsonl": rows}, schema))[1]]


def test_rows_come_in_file_name_order_and_are_numbered_across_files(tmp_path):
    files = {
        "b.jsonl": '{"input": 2, "expected_label": "x", "note": "kept"}\n{"id": 7, "input": 3, "expected": null}',
        "a.jsonl": '{"input": 1, "expected_output": [], "expected_tools": ["t"], "evaluators": ["e"]}',
        "._a.jsonl": b"\0\5\26\7",
    }
    first, second, third = load_dataset(dataset(tmp_path, files)).rows
    assert (first.id, first.expected, first.expected_tools, first.evaluators) == ("001", [], ("t",), ("e",))
    assert (second.id, second.expected, second.fields) == ("002", "x", {"note": "kept"})
    assert (third.id, third.path.name, third.line) == ("7", "b.jsonl", 2)


OTHER_ROWS = {
    "regressions.csv": "input,expected\nc,d",
    "regressions.TSV": "Input\tExpected Output\nc\td",
    "more.json": '[{"input": "c", "expected": "d"}]',
    "one.json": '{\n"input": "c",\n"expected": "d"}',
    "more.ndjson": '{"input": "c", "expected": "d"}',
}


@pytest.mark.parametrize("name", OTHER_ROWS)
def test_every_file_of_rows_is_run_or_refused(name, tmp_path):
    found = load_dataset(dataset(tmp_path / "beside", {"cases.jsonl": ROW, name: OTHER_ROWS[name]}))
    assert ([row.input for row in found.rows], found.notices) == (["a", "c"], ())
    for folder in ("data", "old"):
        files = {"cases.jsonl": ROW, f"{folder}/{name}": OTHER_ROWS[name]}
        [fault] = check_dataset(dataset(tmp_path / folder, files))[1]
        assert fault.path.name == name and "would be left out" in fault.message


def test_a_second_file_of_rows_that_is_broken_is_refused(tmp_path):
    files = {"a.jsonl": ROW, "b.json": f"[{ROW},]", "c.csv": "input,expected\nc,d,e"}
    assert [fault.path.name for fault in check_dataset(dataset(tmp_path, files))[1]] == ["b.json", "c.csv"]


def test_other_files_are_no_rows_and_are_named_if_they_could_have_been(tmp_path):
    files = {
        "a.jsonl": ROW + '\n{"input": "Learn from examples.jsonl", "expected": 1}',
        "export.csv": "input,expected\na,b",
        "more.yaml": "- input: c",
        "prices.csv": "sku,price\n1,2",
        "README.md": "input,expected",
        "data/examples.jsonl": '{"input": "c", "expected": "d"}',
        "data/orders.json": '[{"expected": "Monday"}]',
    }
    found = load_dataset(dataset(tmp_path, files))
    assert len(found.rows) == 2
    assert [notice.path.name for notice in found.notices] == ["export.csv", "more.yaml", "prices.csv"]


def test_rows_may_be_in_the_data_folder_alone(tmp_path):
    assert load_dataset(dataset(tmp_path, {"data/a.jsonl": ROW})).rows[0].input == "a"


@pytest.mark.parametrize("files", [{}, {"a.jsonl": b""}, {"a.jsonl": b" \r\n\n"}, {"a.csv": "input,expected\n,\n"}])
def test_an_empty_dataset_is_an_error(files, tmp_path):
    with pytest.raises(InvalidFilesError, match="has no rows"):
        load_dataset(dataset(tmp_path, files))


def test_a_missing_folder_or_schema_is_an_error(tmp_path):
    with pytest.raises(InvalidFilesError, match="doesn't exist"):
        load_dataset(tmp_path / "dataset")
    with pytest.raises(InvalidFilesError, match="schema is missing"):
        load_dataset(write_tree(tmp_path, {"a.jsonl": ROW}))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('{"input": 1', "cut short"),
        ("{'input': 1}", "double quotes"),
        ('{"input": True}', "lower case"),
        ('{"input": 1,}', "comma"),
        ("[1]", "Write an object"),
        ('{"inptu": 1, "expected": 1}', "`inptu`"),
        ('{"input": 1}', "no `expected`"),
        ('{"input": 1, "expected": 1, "expected_label": 1}', "Keep one"),
        ('{"input": 1, "expected": 1, "expected": 2}', "appears twice"),
        ('{"input": 1, "expected": NaN}', "NaN is no number"),
        ('{"input": 1, "expected": 1e999}', "1e999 is no number"),
        ('{"input": 1, "expected": ' + "9" * 5000 + "}", "too many digits"),
        ('{"input": "\\ud83d", "expected": 1}', "half of a character"),
        ('{"id": true, "input": 1, "expected": 1}', "`id` is true"),
        ('{"id": "001", "input": 1, "expected": 1}', "already that of line 1"),
        ('{"input": 1, "expected": 1, "expected_tools": "a"}', "list of names"),
        ('{"input": "' + "x" * MAX_ROW_CHARACTERS + '"}', "over the limit"),
        ('{"expected": 1, "input": ' + "[" * MAX_DEPTH + "]" * MAX_DEPTH + "}", "nested deeper"),
        ('{"input": ' + "[" * 200_000, "nested deeper"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_row_is_named_and_the_rest_are_still_read(row, cause, tmp_path):
    found, [fault] = check_dataset(dataset(tmp_path, {"a.jsonl": f"{ROW}\n\n{row}\n{ROW}"}))
    assert (fault.path.name, fault.line) == ("a.jsonl", 3)
    assert cause in fault.message and len(fault.message) < 300
    assert found.rows[-1].id == "003"


def test_the_deepest_row_allowed_passes_a_recursive_schema(tmp_path):
    schema = {"anyOf": [{"type": "array", "items": {"$ref": "#"}}, {"additionalProperties": {"$ref": "#"}}]}
    row = '{"expected": 1, "input": ' + "[" * (MAX_DEPTH - 1) + "]" * (MAX_DEPTH - 1) + "}"
    assert faults(tmp_path, row, schema) == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps([json.loads(ROW)] * 2, indent=1), "one JSON array"),
        (json.dumps(json.loads(ROW), indent=1), "several lines"),
        (f'{ROW}\n{{"input": "é"}}'.encode("cp1252"), "0xE9"),
        (b"PK\x03\x04", "workbook"),
        ("version https://git-lfs.github.com/spec/v1", "git lfs pull"),
    ],
)
def test_a_file_of_another_kind_gets_one_message(content, cause, tmp_path):
    [(_, message)] = faults(tmp_path, content)
    assert cause in message


def test_every_breach_of_the_schema_is_listed(tmp_path):
    schema = {
        "required": ["input", "expected", "topic"],
        "additionalProperties": False,
        "properties": {
            "input": {"properties": {"items": {"items": {"type": "integer", "minimum": 0}}}},
            "expected": {"enum": ["refund", "exchange"]},
            "topic": {},
        },
    }
    rows = '{"input": {"items": ["1", -1]}, "expected_label": "refnd", "topic": 1}\n{"input": 1, "topik": 1}'
    assert faults(tmp_path, rows, schema) == [
        (1, '`input.items[0]` is "1" (string), but must be of type integer.'),
        (1, "`input.items[1]` breaks the rule `minimum`: -1 is less than the minimum of 0."),
        (1, '`expected` is "refnd", which is not one of ["refund", "exchange"]. Did you mean `refund`?'),
        (2, "The row has no `expected`. Add the right answer, or null if no scorer needs one."),
        (2, "The row has no `topic`, which the schema requires."),
        (2, 'The row has the key "topik", which the schema doesn\'t allow. Did you mean `topic`?'),
    ]


@pytest.mark.parametrize(
    ("schema", "line", "cause"),
    [
        ('{\n"type": "object",\n}', (2, 3), "valid JSON"),
        ({"properties": {"a": {}, "input": {"type": "strng"}}}, (5,), "Did you mean `string`?"),
        ({"properties": {"input": {"pattern": "("}}}, (4,), "regex"),
        ({"type": "array"}, (2,), "one row"),
        ([], (1,), "Write a JSON Schema"),
        ({"$schema": 4}, (2,), "must be of type string"),
        ({"$ref": "#"}, (1,), "without end"),
        ({"not": {"$ref": "#"}}, (1,), "without end"),
        ({"properties": {"unused": {"if": {"$ref": "#/properties/unused"}}}}, (1,), "without end"),
        ({"properties": {"unused": {"$ref": "#/$defs/gone"}}}, (4,), "leads nowhere"),
        ({"$ref": "absent.json"}, (2,), "leads nowhere"),
        ({"x": {"type": 5, "properties": 3}, "$ref": "#/x"}, (1,), "can't be applied"),
        ({"required": ["input"], "$ref": "#/required"}, (1,), "can't be applied"),
    ],
)
def test_a_bad_schema_is_named_with_its_line(schema, line, cause, tmp_path):
    [(found, message)] = faults(tmp_path, f"{ROW}\n{ROW}", schema)
    assert found in line and cause in message


def test_a_reference_is_never_fetched(tmp_path, monkeypatch):
    with ProviderServer() as server:
        connections = []
        monkeypatch.setattr("socket.socket.connect", lambda _, address: connections.append(address))
        for keyword in ("$ref", "$dynamicRef"):
            assert faults(tmp_path, ROW, {keyword: f"{server.base_url}/row.json"})
        assert faults(tmp_path, ROW, {"$schema": f"{server.base_url}/meta.json"}) == []
    assert connections == []


def test_a_schema_may_refer_to_its_neighbour_whose_faults_are_its_own(tmp_path):
    schema = {"properties": {"expected": {"$ref": "shared.json#/$defs/label"}}}
    dataset(tmp_path, {"a.jsonl": ROW, "shared.json": '{"$defs": {"label": {"enum": ["b", "c"]}}}'}, schema)
    assert load_dataset(tmp_path).labels == ("b", "c")
    [fault] = check_dataset(write_tree(tmp_path, {"shared.json": '{\n"type": 1}'}))[1]
    assert (fault.path.name, fault.line) == ("shared.json", 2)


@pytest.mark.parametrize(
    ("expected", "labels"),
    [
        ({"enum": ["b", 1, True]}, ("b", 1, True)),
        ({"$ref": "#/$defs/label"}, ("b", "c")),
        ({"oneOf": [{"const": "b"}, {"const": "c"}]}, ("b", "c")),
        ({"anyOf": [{"const": "none"}, {"type": "string"}]}, None),
        ({"type": "string"}, None),
    ],
)
def test_labels_come_from_an_enum(expected, labels, tmp_path):
    schema = {"properties": {"expected_label": expected}, "$defs": {"label": {"enum": ["b", "c"]}}}
    assert load_dataset(dataset(tmp_path, {"a.jsonl": ROW}, schema)).labels == labels


def test_an_older_draft_is_read_by_its_own_rules(tmp_path):
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"input": {"items": [{"const": 1}]}}}
    assert [
        line for line, _ in faults(tmp_path, '{"input": [1, 5], "expected": 1}\n{"input": [5], "expected": 1}', schema)
    ] == [2]


def test_the_digest_follows_what_the_rows_say(tmp_path):
    def digest(rows):
        return load_dataset(dataset(tmp_path, {"a.jsonl": rows})).digest

    assert digest(ROW) == digest('{ "expected_label":"b","input":"\\u0061", "id": "001" }')
    assert len({digest(ROW), digest(ROW.replace('"b"', '"c"')), digest(f"{ROW}\n{ROW}")}) == 3


def test_an_error_lists_file_and_line_and_cannot_steer_a_terminal(tmp_path, monkeypatch):
    monkeypatch.chdir(dataset(tmp_path, {"a.jsonl": '{"input": 1, "expected\\u001b": 1}\n{'}))
    with pytest.raises(InvalidFilesError) as raised:
        load_dataset(tmp_path)
    assert [line.split()[0] for line in str(raised.value).splitlines()] == ["2", "a.jsonl:1:", "a.jsonl:2:"]
    assert "\x1b" not in str(raised.value)
