import json

import pytest

from tests.support.files import write_tree
from tests.support.scaffolds import TOOLS, agentme, assert_clean, new_project, run, snapshot, succeed

REFERENCE = "shop.app.workflows.sum_up_workflow.graph:graph"


@pytest.mark.parametrize("name", ["ab_test", "z" * 35])
def test_the_project_still_meets_the_standard(tmp_path, name):
    project = new_project(tmp_path, "--package", "p" * 40)
    before = snapshot(project)

    succeed("new-workflow", name, cwd=project / "lib/tests")
    succeed("new-eval", name.replace("_", "-"), cwd=project)

    after = snapshot(project)
    assert [path for path in before if before[path] != after[path]] == ["langgraph.json"]
    assert f"lib/tests/{name}_workflow_test.py" in after
    assert_clean(project)
    succeed("graph", "--write", cwd=project)
    assert snapshot(project) == after


def test_it_works_in_a_project_of_another_layout(tmp_path):
    write_tree(tmp_path, {"pyproject.toml": "", "src/shop/__init__.py": "", "tests/__init__.py": ""})

    assert "CHAT_MODEL" in succeed("new-workflow", "sum-up", cwd=tmp_path)

    succeed("lint", "--strict", cwd=tmp_path)
    assert "3 passed" in run(TOOLS / "pytest", "-o", "pythonpath=src", cwd=tmp_path)


def test_with_a_version_set_the_model_comes_from_a_connector_that_workflows_share(tmp_path):
    write_tree(tmp_path, {"pyproject.toml": '[tool.agentme]\nstandard = "0.33"', "src/shop/__init__.py": ""})

    succeed("new-workflow", "sum-up", cwd=tmp_path)
    succeed("new-workflow", "spell-check", cwd=tmp_path)

    succeed("lint", "--strict", "--ignore", "setup-secrets,eval-missing", "src", cwd=tmp_path)
    assert "evaluate_draft_verdict" in (tmp_path / "src/shop/app/workflows/sum_up_workflow/states.py").read_text()
    assert "CHAT_MODEL_API_KEY" in (tmp_path / "src/shop/adapters/connectors/default_model/__init__.py").read_text()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"graphs": {}}', '{"graphs": {NEW}}'),
        ('{"graphs":{"a":"é:g"},"env":".env"}', '{"graphs":{"a":"é:g", NEW},"env":".env"}'),
        (
            '\ufeff{"graphs": {\r\n\t"a": {"path": "a:g"}\r\n}}',
            '\ufeff{"graphs": {\r\n\t"a": {"path": "a:g"},\r\n\tNEW\r\n}}',
        ),
        ('{"graphs": {"sum_up_workflow": "other:graph"}}', None),
        ('{"env": {"graphs": "x"}, "auth": {}, "graphs": {"a": "a:g"}}', None),
        ("{broken", None),
        ("[]", None),
    ],
)
def test_langgraph_json_gains_one_entry_or_is_left_alone(tmp_path, before, after):
    write_tree(tmp_path, {"shop/__init__.py": "", "langgraph.json": before.encode()})

    printed = succeed("new-workflow", "sum_up", cwd=tmp_path)

    entry = json.dumps({"sum_up_workflow": REFERENCE})[1:-1]
    assert (tmp_path / "langgraph.json").read_bytes().decode() == (after or before).replace("NEW", entry)
    assert (entry in printed) == (after is None)


def test_one_of_several_packages_can_be_named(tmp_path):
    write_tree(tmp_path, {"shop/__init__.py": "", "bank/__init__.py": ""})
    succeed("new-workflow", "sum_up", "--package", "shop", cwd=tmp_path)
    assert (tmp_path / "shop/app/workflows/sum_up_workflow/graph.py").is_file()


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({}, "agentme init"),
        ({"shop/__init__.py": "", "bank/__init__.py": ""}, "--package which of these gets the workflow: bank, shop"),
        ({"shop/app/workflows/sum_up_workflow/notes.md": ""}, "already exists"),
        ({"shop/__init__.py": "", "tests/sum_up_workflow_test.py": "# ours"}, "tests/sum_up_workflow_test.py"),
        ({"shop/__init__.py": "", "shop/app.py": ""}, "would hide the module shop/app.py"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(tmp_path, files, complaint):
    before = snapshot(write_tree(tmp_path, files))
    result = agentme("new-workflow", "sum_up", cwd=tmp_path)
    assert result.exit_code == 2
    assert complaint in result.stderr
    assert snapshot(tmp_path) == before
