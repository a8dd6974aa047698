"""`new-eval` in a project whose version of the standard has golden datasets."""

import json

import pytest

from agentme_tools.evals.inputs.golden.folder import check_golden_dataset
from agentme_tools.standard import standard_for
from tests.support.files import write_tree
from tests.support.scaffolds import agentme, new_project, run, snapshot, succeed

SETTING = {"pyproject.toml": '[tool.agentme]\nstandard = "0.33"\n'}
OLD_SCRIPT = """
from agentme_tools.evals import main
EVAL_MIN_ACCURACY = 0.9
main(__file__, target="bot:answer", input_key="text", min_accuracy=EVAL_MIN_ACCURACY, min_f1=0.875, timeout=5)
"""


def rows_in(folder):
    dataset, faults = check_golden_dataset(folder / "golden_dataset", standard_for("0.33"))
    assert faults == []
    return dataset


def test_the_component_is_named_after_the_target_and_each_eval_has_its_own_port(tmp_path):
    root = new_project(tmp_path, "--template", "minimal", "--standard", "0.33")

    succeed("new-eval", "tone", cwd=root)
    succeed("new-eval", "tone", "--component", "spelling", cwd=root)

    makefiles = {path.parent.relative_to(root / "evals").as_posix(): path for path in root.glob("evals/*/*/Makefile")}
    assert {name: path.read_text().partition("MLFLOW_PORT := ")[2][:4] for name, path in makefiles.items()} == {
        "workflow-request-tidying/eval-basic": "5100",
        "workflow-request-tidying/eval-tone": "5101",
        "spelling/eval-tone": "5102",
    }


def test_a_foreign_projects_makefile_gets_eval_and_lint(tmp_path):
    table = "id,input,expected,test_types\nA/1,a,b,smoke functional\na-1,c,d,\n"
    succeed("new-eval", "tone", "--from", "a.csv", cwd=write_tree(tmp_path, {**SETTING, "a.csv": table}))

    folder = tmp_path / "evals/tone/eval-tone"
    assert [(row.id, row.tags) for row in rows_in(folder).rows] == [
        ("A-1", ("smoke", "functional")),
        ("a-1-2", ("functional",)),
    ]
    succeed("lint", "--strict", "--select", "evals", cwd=tmp_path)
    assert "eval.py --type=all" in run("make", "--dry-run", "eval", cwd=tmp_path)
    assert "eval.py --type=smoke" in run("make", "--dry-run", "eval-smoke", cwd=folder)


def test_an_older_eval_is_converted_with_its_files_and_thresholds(tmp_path):
    turns = [{"input": "Hi", "expected": "no"}, {"input": "Bye", "expected": "yes"}]
    rows = [
        {
            "input": "Read data/a.json",
            "expected_label": "yes",
            "expected_tools": [{"name": "read", "args": {}}],
            "n": 1,
        },
        {"id": "chat", "turns": turns},
    ]
    old = {
        "eval-old.py": OLD_SCRIPT,
        "evaluators.yaml": "evaluators:\n  - {name: ours, type: contains}\n",
        "dataset/README.md": "# Old\n\nFrom real tickets.\n\n## How to read it\n\nEach line is one.\n",
        "dataset/dataset.schema.json": '{"properties": {"expected": {"enum": ["yes", "no"]}}}',
        "dataset/rows.jsonl": "\n".join(map(json.dumps, rows)),
        "dataset/data/a.json": "[]",
    }
    before = snapshot(write_tree(write_tree(tmp_path, SETTING) / "evals/eval-old", old))

    printed = succeed("new-eval", "old", "--component", "bot", "--from", "evals/eval-old", cwd=tmp_path)

    folder = tmp_path / "evals/bot/eval-old"
    dataset = rows_in(folder)
    first, chat = dataset.rows
    assert (first.id, first.expected, first.expected_tools, first.fields["n"]) == ("001", "yes", ("read",), 1)
    assert (chat.expectations, dataset.labels) == ([(1, "no"), (2, "yes")], ("yes", "no"))
    script, readme = (folder / "eval.py").read_text(), (folder / "golden_dataset/README.md").read_text()
    assert all(text in script for text in ('"functional": 0.9,', "F1 = 0.875", '"bot:answer"', 'input_key="text"'))
    assert "name: ours" in (folder / "evaluators.yaml").read_text()
    assert ("From real tickets." in readme, "Each line" in readme) == (True, False)
    assert (folder / "golden_dataset/data/a.json").read_text() == "[]"
    assert "to the new script yourself: timeout." in printed
    assert snapshot(tmp_path / "evals/eval-old") == before


@pytest.mark.parametrize(
    ("files", "arguments", "complaint"),
    [
        ({}, ["--component", "bot"], "an eval has no component"),
        (SETTING, ["--component", "My Bot"], "Try `my-bot`"),
        ({**SETTING, "a.jsonl": '{"input": 1, "expected": 2}'}, ["--from", "a.jsonl"], 'the row "001": `input` is 1'),
        ({**SETTING, "a.jsonl": '{"input": "a", "expected": null}'}, ["--from", "a.jsonl"], "is null"),
        ({**SETTING, "notes/a.md": ""}, ["--from", "notes"], "neither a file of rows nor an eval"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(tmp_path, files, arguments, complaint):
    before = snapshot(write_tree(tmp_path, files))
    result = agentme("new-eval", "tone", *arguments, cwd=tmp_path)
    assert result.exit_code == 2
    assert complaint in result.stderr
    assert snapshot(tmp_path) == before
