import json
import re
import shlex
from pathlib import Path

import pytest

from tests.support.commands import agentme, graph_with
from tests.support.files import write_tree

MANY = graph_with(*(f"fetch_{word}" for word in "abcdefghijklmnopqrst"))
BUG = graph_with("load_step", variable="load_workflow") + 'load_workflow.add_edge("load_step", "absent_step")\n'


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(write_tree(tmp_path, {"my app/a_bug.py": BUG, "my app/names.py": MANY}))


def test_conventions_are_counted_and_the_bug_is_the_last_finding():
    result = agentme("lint")
    assert result.exit_code == 1
    assert re.search(r"^20  error +node-role", result.stdout, re.MULTILINE)
    assert re.findall(r"^(?:error|warning)\[(.*?)\]", result.stdout, re.MULTILINE) == ["unknown-node"]
    assert "== 1 bug ==" in result.stdout and "1 of them is a bug" in result.stdout


def test_the_commands_that_it_offers_work():
    show, bugs, accept = (shlex.split(line) for line in re.findall(r"  agentme (.*)", agentme("lint", "my app").stdout))
    assert agentme(*show).stdout.count("error[node-role]") == 20
    assert "node-role" not in agentme(*bugs).stdout
    assert agentme(*accept).exit_code == 0
    assert "Found 1 error (" in agentme("lint", "--baseline", "agentme-baseline.json").stdout


@pytest.mark.parametrize("files", [{"pyproject.toml": "[tool.agentme]"}, {".xdrs/index.md": ""}])
def test_a_project_that_has_adopted_it_sees_each_finding_and_the_bugs_last(files):
    write_tree(Path(), files)
    rules = re.findall(r"^error\[(.*?)\]", agentme("lint").stdout, re.MULTILINE)
    assert (rules.count("node-role"), rules[-1]) == (20, "unknown-node")


def test_other_formats_and_a_few_findings_are_not_folded():
    assert agentme("lint", "--format", "concise").stdout.count("error[node-role]") == 20
    write_tree(Path(), {"my app/a_bug.py": "", "my app/names.py": graph_with("fetch")})
    printed = agentme("lint").stdout
    assert "error[node-role]" in printed and "The rules for bugs found nothing." in printed


def test_statistics():
    result = agentme("lint", "--statistics")
    assert result.exit_code == 1
    first, second = (line.split()[:3] for line in result.stdout.splitlines()[:2])
    assert (first, second) == (["1", "error", "unknown-node"], ["20", "error", "node-role"])
    rows = json.loads(agentme("lint", "--statistics", "--format", "json").stdout)["statistics"]
    assert rows[0] == {"rule": "unknown-node", "group": "wiring", "severity": "error", "count": 1}
    assert agentme("lint", "--statistics", "--format", "sarif").exit_code == 2


@pytest.mark.parametrize("name", ["tests/helpers.py", "unit_tests/helpers.py", "conftest.py", "app_test.py"])
def test_tests_get_bugs_but_no_conventions_and_keep_their_suppressions(name):
    silenced = BUG.replace("MessagesState)", "MessagesState)  # agentme: ignore[state-name]")
    verdict = "from agentme_tools import JudgeVerdict\nJudgeVerdict(verdict='OK', findings=[])\n"
    write_tree(Path(), {name: silenced + MANY + verdict})
    found = json.loads(agentme("lint", "--format", "json").stdout)["findings"]
    assert [finding["rule"] for finding in found if finding["path"] == name] == ["unknown-node"]
