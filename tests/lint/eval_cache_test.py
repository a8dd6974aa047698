"""An eval that was clean is not checked again, until anything that the check reads has changed."""

import shutil

import pytest

from agentme_tools.evals.inputs import checking
from agentme_tools.files import cache
from agentme_tools.lint.engine import RuleChoice, lint
from agentme_tools.lint.eval_folders import EXAMPLE, EXAMPLE_PROJECT
from tests.support.files import write_tree

SCHEMA = "dataset/dataset.schema.json"
ROW = '{"input": "Late", "expected": "refund"}'
WRONG_ROW = '{"input": "Late", "expected": "wait"}'
SCORE = "def score(expected, actual): return 1"


def script_in(path):
    return f"evaluators:\n  - name: own\n    type: custom-script\n    config:\n      path: {path}:score\n"


@pytest.fixture
def root(tmp_path):
    write_tree(tmp_path, {**EXAMPLE_PROJECT, ".git/HEAD": ""})
    return tmp_path


@pytest.fixture
def checks(monkeypatch):
    folders, check_eval = [], checking.check_eval
    monkeypatch.setattr(
        checking, "check_eval", lambda folder, *rest: folders.append(folder) or check_eval(folder, *rest)
    )
    return folders


def messages(root, **options):
    result = lint([root], RuleChoice(["eval-dataset", "eval-config"]), **options)
    assert not result.crashes
    return [finding.message for finding in result.findings]


def change(folder, files):
    for name in [name for name, text in files.items() if text is None]:
        (shutil.rmtree if (folder / name).is_dir() else type(folder).unlink)(folder / name)
    for name, text in files.items():
        if text is not None:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)


def test_a_clean_eval_is_checked_once_for_each_version_of_the_checker(root, checks, monkeypatch):
    assert (messages(root, use_cache=False), (root / ".cache").exists()) == ([], False)
    assert (messages(root), messages(root), len(checks)) == ([], [], 2)
    assert (messages(root, use_cache=False), len(checks)) == ([], 3)
    monkeypatch.setattr(cache, "_installed_code", lambda: b"an upgrade")
    assert (messages(root), len(checks)) == ([], 4)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"dataset/cases.jsonl": WRONG_ROW}),
        ({}, {"dataset/more.jsonl": WRONG_ROW}),
        ({}, {"dataset/cases.jsonl": None, "dataset/cases.txt": ROW}),
        ({}, {SCHEMA: '{"required": ["id"]}'}),
        ({}, {"evaluators.yaml": "evaluators: 3"}),
        ({}, {"evaluators.yml": ""}),
        ({}, {"evaluators.yaml/inside": ""}),
        ({"dataset/cases.jsonl": None, "dataset/data/a.jsonl": ROW}, {"dataset/data/a.jsonl": WRONG_ROW}),
        (
            {SCHEMA: '{"allOf": [{"$ref": "../../row.json"}]}', "../row.json": "{}"},
            {"../row.json": '{"required": ["a"]}'},
        ),
        ({"evaluators.yaml": script_in("own.py"), "own.py": SCORE}, {"own.py": ""}),
        ({"evaluators.yaml": script_in("../own.py"), "../own.py": SCORE}, {"../own.py": ""}),
        ({"evaluators.yaml": script_in("more/own.py"), "more/own.py": SCORE}, {"more/own.py": ""}),
        (
            {"eval-basic.py": "scorers=[own]", "dataset/cases.jsonl": ROW[:-1] + ', "evaluators": ["own"]}'},
            {"eval-basic.py": ""},
        ),
    ],
)
def test_a_fault_that_comes_later_is_found_every_time(root, before, after):
    change(root / EXAMPLE, before)
    assert messages(root) == []
    change(root / EXAMPLE, after)
    assert messages(root) == messages(root) == messages(root, use_cache=False) != []


def test_a_damaged_or_unwritable_cache_only_costs_time(root, checks):
    messages(root)
    for entry in (root / ".cache" / "agentme").iterdir():
        entry.write_bytes(b"")
    assert (messages(root), len(checks)) == ([], 2)
    change(root, {".cache": None})
    change(root, {".cache": "a file in the way"})
    assert (messages(root), len(checks)) == ([], 3)
