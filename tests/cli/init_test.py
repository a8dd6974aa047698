import json
import os
import shutil
import tomllib

import pytest
from ruamel.yaml import YAML

from agentme_tools.installation import install_source
from tests.support.files import write_tree
from tests.support.scaffolds import agentme, assert_clean, new_project, outside_environment, run, snapshot, succeed


def tools_requirement(project):
    dependencies = tomllib.loads((project / "lib/pyproject.toml").read_text())["project"]["dependencies"]
    (requirement,) = [each for each in dependencies if each.startswith("agentme")]
    return requirement


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--package", "a", "--workflow", "ab_test", "--provider", "azure"],
        ["--package", "z" * 40, "--workflow", "z" * 35],
    ],
    ids=["defaults", "shortest names", "longest names"],
)
def test_a_new_project_meets_the_standard_whatever_its_names(tmp_path, options):
    project = new_project(tmp_path, *options)
    assert_clean(project)

    before = snapshot(project)
    succeed("graph", "--write", cwd=project)
    assert snapshot(project) == before


def test_the_workflow_is_fully_recovered_and_has_all_five_roles(tmp_path):
    (workflow,) = json.loads(succeed("graph", "--format", "json", cwd=new_project(tmp_path)))["workflows"]
    assert (workflow["name"], workflow["complete"]) == ("SupportReplyWorkflow", True)
    assert {node["role"] for node in workflow["nodes"]} == {"step", "tool", "llm", "agent", "judge"}


def test_the_next_steps_can_be_pasted(tmp_path):
    printed = succeed("init", "my desk", cwd=tmp_path)
    assert "cd 'my desk'" in printed
    assert (tmp_path / "my desk/lib/src/my_desk").is_dir()


def test_on_a_terminal_it_asks_for_what_the_flags_leave_open(tmp_path, monkeypatch):
    monkeypatch.setattr("agentme_tools.cli.init._has_terminal", lambda: True)
    result = agentme("init", "--workflow", "refund_check", cwd=tmp_path, input="desk\nNot Valid\nshop\nazure\n")

    assert result.exit_code == 0
    assert "Try `not_valid`" in result.stderr
    assert "First workflow" not in result.stderr
    assert (tmp_path / "desk/lib/src/shop/app/workflows/refund_check_workflow/graph.py").is_file()
    assert "\nMODEL_PROVIDER=azure\n" in (tmp_path / "desk/.env.example").read_text()


def test_giving_up_at_a_question_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("agentme_tools.cli.init._has_terminal", lambda: True)
    assert agentme("init", cwd=tmp_path, input="desk\n").exit_code == 130
    assert snapshot(tmp_path) == {}


@pytest.mark.parametrize(("has_terminal", "options"), [(True, ["--no-input"]), (False, [])])
def test_it_asks_nothing_when_told_so_or_without_a_terminal(tmp_path, monkeypatch, has_terminal, options):
    monkeypatch.setattr("agentme_tools.cli.init._has_terminal", lambda: has_terminal)
    result = agentme("init", *options, cwd=tmp_path)
    assert (result.exit_code, result.stderr) == (0, "")
    assert (tmp_path / "Makefile").is_file()


def test_other_files_in_the_folder_stay(tmp_path):
    write_tree(tmp_path, {"desk/LICENSE": "Ours", "desk/.git/HEAD": "ref"})
    assert "git init" not in succeed("init", "desk", cwd=tmp_path)
    assert (tmp_path / "desk/LICENSE").read_text() == "Ours"


@pytest.mark.parametrize(
    ("files", "options", "complaint"),
    [
        ({"desk/README.md": "Ours"}, [], "desk/README.md"),
        ({"desk": "a file"}, [], "overwrite:\n  desk\n"),
        ({}, ["--package", "Help-Desk"], "Try `help_desk`"),
        ({}, ["--package", "langgraph"], "Try `langgraph_app`"),
        ({}, ["--workflow", "main"], "doesn't say what the workflow does"),
        ({}, ["--tools-source", "agentme-tools==1"], "is not a git URL"),
        ({}, ["--tools-source", "missing.whl"], "is not a git URL"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(tmp_path, files, options, complaint):
    before = snapshot(write_tree(tmp_path, files))
    result = agentme("init", "desk", *options, cwd=tmp_path)
    assert result.exit_code == 2
    assert complaint in result.stderr
    assert snapshot(tmp_path) == before


def test_a_second_run_points_to_the_other_commands(tmp_path):
    result = agentme("init", cwd=new_project(tmp_path))
    assert result.exit_code == 2
    assert "agentme new-workflow" in result.stderr


def test_the_project_installs_the_tools_from_where_they_came(tmp_path):
    project = new_project(tmp_path)
    assert tools_requirement(project) == f"agentme-tools[runtime] @ {install_source()}"
    hooks = YAML(typ="safe").load((project / ".pre-commit-config.yaml").read_text())
    assert [each["repo"] for each in hooks["repos"]] == ["local"]


@pytest.mark.parametrize(
    ("given", "url"),
    [
        ("git+https://git.test/team/tools@v1", "git+https://git.test/team/tools@v1"),
        ("https://git.test/team/tools.git", "git+https://git.test/team/tools.git"),
        ("git@git.test:team/tools.git", "git+ssh://git@git.test/team/tools.git"),
        ('https://files.test/a "b".whl', "https://files.test/a%20%22b%22.whl"),
        ("my wheels/tools.whl", "{here}/my%20wheels/tools.whl"),
        ("checkout", "{here}/checkout"),
    ],
)
def test_another_source_can_be_given(tmp_path, given, url):
    write_tree(tmp_path, {"my wheels/tools.whl": "", "checkout/pyproject.toml": ""})
    printed = succeed("init", "desk", "--tools-source", given, cwd=tmp_path)
    assert tools_requirement(tmp_path / "desk") == f"agentme-tools[runtime] @ {url.format(here=tmp_path.as_uri())}"
    assert ("only this machine" in printed) == url.startswith("{here}")


def test_an_unknown_source_is_never_replaced_by_the_bare_name(tmp_path, monkeypatch):
    monkeypatch.setattr("agentme_tools.scaffold.tools_source.install_source", lambda: None)
    result = agentme("init", cwd=tmp_path)
    assert result.exit_code == 2
    assert "--tools-source" in result.stderr


def test_git_ignores_the_key_and_none_of_the_project(tmp_path):
    project = write_tree(new_project(tmp_path), {".env": "OPENAI_API_KEY=secret"})
    run("git", "init", "--quiet", cwd=project)
    env = outside_environment(GIT_CONFIG_GLOBAL=os.devnull)
    assert run("git", "ls-files", "--others", "--ignored", "--exclude-standard", cwd=project, env=env) == ".env\n"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
@pytest.mark.parametrize("provider", ["openai", "azure"])
def test_the_github_workflow_passes_actionlint(tmp_path, provider):
    assert run("actionlint", ".github/workflows/ci.yml", cwd=new_project(tmp_path, "--provider", provider)) == ""
