import pytest

from agentme_tools.lint.engine import Linter, RuleChoice, lint
from tests.support.lint import fired, lint_files, write_project

NODE = 'builder = StateGraph(MessagesState)\nbuilder.add_node("{}", print)\n'
TREE = {path: NODE.format(path) for path in ("app/a.py", "app/old/b.py", "tools/c.py")}
IMPORTS = "from langgraph.graph import *\n"


def reported(settings="", paths=(), **more):
    files = {**TREE, "pyproject.toml": f"[tool.agentme]\n{settings}", **more}
    return [text.strip('"') for text in fired(files, "node-role", paths=paths)]


@pytest.mark.parametrize(
    ("settings", "paths", "expected"),
    [
        ("", [], ["app/a.py", "app/old/b.py", "tools/c.py"]),
        ("", ["app", "app/a.py"], ["app/a.py", "app/old/b.py"]),
        ('exclude = ["old"]', [], ["app/a.py", "tools/c.py"]),
        ('exclude = ["./app/old/"]', ["app"], ["app/a.py"]),
        ('exclude = ["old"]', ["app/old/b.py"], ["app/old/b.py"]),
        ('per-file-ignores = { "tools/*" = ["naming"], "b.py" = ["node-role"] }', [], ["app/a.py"]),
        ('per-file-ignores = { "app/**/*.py" = ["naming"] }', ["app/a.py", "tools"], ["tools/c.py"]),
        ('per-file-ignores = { "!app/" = ["all"] }', [], ["app/a.py", "app/old/b.py"]),
        ('per-file-ignores = { "app" = ["judge"] }', ["app/old"], ["app/old/b.py"]),
    ],
)
def test_paths_and_settings_decide_what_is_reported(settings, paths, expected):
    assert reported(settings, paths) == expected


def test_what_git_ignores_is_left_out():
    assert reported(**{".gitignore": "old/\nc.py\n"}) == ["app/a.py"]


def test_a_fault_in_shared_code_is_reported_once_and_never_in_an_excluded_file():
    user = "from common import add\nbuilder = StateGraph(MessagesState)\nadd(builder)\n"
    files = {"common.py": 'def add(builder):\n    builder.add_node("a", print)\n', "one.py": user, "two.py": user}
    assert fired(files, "node-role") == ['"a"']
    assert fired({**files, "pyproject.toml": '[tool.agentme]\nexclude = ["common.py"]'}, "node-role") == []


def test_a_file_that_only_holds_a_state_is_checked_as_part_of_its_workflow():
    files = {
        "states.py": "class Data(TypedDict): ...",
        "graph.py": "from states import Data\nStateGraph(Data).add_node(print)",
    }
    assert fired(files, "state-name", paths=["states.py"]) == ["Data"]


def test_a_finding_in_a_readme_is_reported_for_the_readme_and_for_the_code():
    files = {
        "flow/graph.py": NODE.format("load_step"),
        "flow/README.md": "```mermaid\ngraph TD\nload_step --> gone_step\n```",
        "other.py": "",
    }
    for path, count in {"flow": 1, "flow/graph.py": 1, "flow/README.md": 1, "other.py": 0}.items():
        assert len(lint_files(files, "workflow-diagram", paths=[path])) == count, path
    assert lint_files({**files, "pyproject.toml": '[tool.agentme]\nexclude = ["*.md"]'}, "workflow-diagram") == []


def test_each_project_has_its_own_settings(tmp_path):
    code = IMPORTS + NODE.format("a")
    first = write_project(tmp_path / "a", {"g.py": code, "pyproject.toml": '[tool.agentme]\nselect = ["judge"]'})
    second = write_project(tmp_path / "b", {"g.py": code, "pyproject.toml": '[tool.agentme]\nselect = ["node-role"]'})
    assert [finding.place.path for finding in lint([first, second]).findings] == [second / "g.py"]


def test_an_overlay_is_checked_in_place_of_the_file(tmp_path):
    write_project(tmp_path, {"g.py": IMPORTS + NODE.format("a")})
    overlay = {tmp_path / "g.py": (IMPORTS + NODE.format("b")).encode()}
    assert [each.place.text for each in Linter(tmp_path, [], RuleChoice(["node-role"])).check(overlay).findings] == [
        '"b"'
    ]
