import json

import pytest

from agentme_tools.evals.inputs.dataset import check_dataset
from agentme_tools.evals.model.row import Given, Turn
from tests.support.files import run_agentme, write_tree

PLAIN = {"input": "a", "expected": "b"}
HELLO = {"input": "Hello"}


def checked(folder, *rows, schema=None):
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    return check_dataset(write_tree(folder, {"rows.jsonl": lines, "dataset.schema.json": json.dumps(schema or {})}))


def giving(result):
    return {**PLAIN, "given": {"tools": {"find": result}}}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"turns": []}, "`turns` is []"),
        ({"turns": "Hello"}, '`turns` is "Hello"'),
        ({"turns": [HELLO, "Bye"]}, '`turns[1]` is "Bye"'),
        ({"turns": [{"expected": "a"}]}, "neither `input` nor `resume`"),
        ({"turns": [{**HELLO, "resume": 1}]}, "both `input` and `resume`"),
        ({"turns": [{**HELLO, "expect": "a"}]}, "Did you mean `expected`"),
        ({"turns": [HELLO], **PLAIN}, "both `turns` and `input`"),
        ({"turns": [HELLO], "expected": "a"}, "both `turns` and `expected`"),
        ({"turn": [HELLO]}, "If `turn` is meant"),
        ({**PLAIN, "given": "a user"}, '`given` is "a user"'),
        ({**PLAIN, "given": {"tool": {}}}, "Did you mean `tools`"),
        ({**PLAIN, "given": {"tools": ["find"]}}, '`given.tools` is ["find"]'),
        ({**PLAIN, "given": {"config": {"configurable": 1}}}, "`given.config.configurable` is 1"),
        ({**PLAIN, "given": {"config": {"configurable": {"thread_id": "1"}}}}, "a thread of its own"),
        (giving({"$results": "a"}), '`given.tools.find.$results` is "a"'),
        (giving({"$results": [{"$raises": 1}]}), "`given.tools.find.$results[0].$raises` is 1"),
        (giving({"$raises": "a", "status": 1}), "stands alone"),
        (giving({"$raise": "a"}), "Write `$results` or `$raises`"),
        ({**PLAIN, "expected_tools": [{"args": {}}]}, "`expected_tools[0]` has no `name`"),
        ({**PLAIN, "expected_tools": [{"name": "a", "arguments": {}}]}, 'has the key "arguments"'),
        ({**PLAIN, "expected_tools": [{"name": "a", "args": [1]}]}, "`expected_tools[0].args` is [1]"),
    ],
)
def test_a_malformed_row_is_listed_with_its_line(tmp_path, row, message):
    _, faults = checked(tmp_path, PLAIN, row)
    assert {fault.line for fault in faults} == {2}
    assert message in faults[0].message


def test_lint_lists_every_malformed_row(tmp_path):
    checked(tmp_path / "evals/eval-chat/dataset", {"turns": []}, PLAIN, {**PLAIN, "given": []})
    write_tree(tmp_path, {"pyproject.toml": ""})
    found = run_agentme("lint", "--select", "eval-dataset", "--format", "json", "--no-cache", cwd=tmp_path)
    assert [finding["line"] for finding in json.loads(found.stdout)["findings"]] == [1, 3]


def test_the_schemas_rules_for_input_and_expected_apply_to_each_turn(tmp_path):
    schema = {"required": ["input", "expected"], "properties": {"expected": {"enum": ["yes", "no"]}}}
    rows = [{"turns": [HELLO, {"resume": None, "expected": label}]} for label in ("yes", "maybe")]
    dataset, [fault] = checked(tmp_path, *rows, schema=schema)
    assert dataset.rows[0].turns[1] == Turn(input=None, resumes=True, expected="yes", has_expected=True)
    assert (fault.line, fault.message[:36]) == (2, 'In `turns[1]`, `expected` is "maybe"')


def test_fields_of_the_users_own_may_have_these_names(tmp_path):
    own = {"turns": 3, "given": "a customer with an order", "tags": {"area": "billing"}}
    dataset, faults = checked(tmp_path, PLAIN | own, schema={"properties": {"given": {"type": "string"}}})
    [row] = dataset.rows
    assert (faults, row.fields, row.turns, row.given, row.tags) == ([], own, (), Given(), ())


@pytest.mark.parametrize("own", ["a customer with an order", ["logged in"], {"plan": "free"}])
def test_an_undeclared_column_named_given_loads_with_a_notice_unless_a_row_uses_ours(tmp_path, own):
    rows = [PLAIN, *[PLAIN | {"given": own}] * 2]
    dataset, faults = checked(tmp_path, *rows)
    assert (faults, dataset.rows[1].fields, dataset.rows[1].given) == ([], {"given": own}, Given())
    assert [(notice.line, "a field of your own" in notice.message) for notice in dataset.notices] == [(2, True)]
    assert [fault.line for fault in checked(tmp_path, *rows, giving("found"))[1]] == [2, 3]


def test_a_csv_file_holds_conversations_beside_plain_rows(tmp_path):
    lines = ["input,expected,turns,tags", 'a,b,,"x, y"', ',,"[{""input"": ""Hello""}]","[""z""]"']
    dataset, faults = check_dataset(write_tree(tmp_path, {"rows.csv": "\n".join(lines), "dataset.schema.json": "{}"}))
    assert (faults, [(row.input, row.tags) for row in dataset.rows]) == ([], [("a", ("x", "y")), (["Hello"], ("z",))])
