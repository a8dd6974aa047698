import gc
import json
import subprocess
import sys
from pathlib import Path

import pytest

from agentme_tools.lint.engine import jobs
from agentme_tools.lint.rule import load_rule
from tests.support.commands import HEADER, agentme, graph_with
from tests.support.files import run_agentme, write_tree

BAD = graph_with("first")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)


def findings(files, *arguments):
    write_tree(Path(), files)
    result = agentme("lint", "--select", "node-role", "--format", "json", *arguments)
    assert result.exit_code in (0, 1), result.stderr
    return [(each["rule"], each["path"], each["line"]) for each in json.loads(result.stdout)["findings"]]


def test_only_errors_fail_unless_strict():
    write_tree(Path(), {"graph.py": graph_with("load_step")})
    warning = ["lint", "--select", "workflow-diagram,node-role"]
    assert [agentme(*warning, *more).exit_code for more in ([], ["--strict"])] == [0, 1]
    write_tree(Path(), {"pyproject.toml": "[tool.agentme]\nstrict = true"})
    assert [agentme(*warning, *more).exit_code for more in ([], ["--no-strict"])] == [1, 0]
    write_tree(Path(), {"graph.py": BAD})
    result = agentme(*warning, "--no-strict")
    assert result.exit_code == 1
    assert "Found 1 error and 1 warning (1 workflow, 1 file)." in result.stdout
    assert gc.isenabled()


def test_an_empty_folder_passes_and_says_that_it_is_empty():
    result = agentme("lint")
    assert (result.exit_code, result.stdout) == (0, "No findings (0 workflows, 0 files).\n")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["missing.py"], "missing.py: no such file or folder"),
        (["x" * 5000], "no such file or folder"),
        (["--select", "wirng"], "Did you mean `wiring`?"),
        (["--ignore", "naming,node-rol"], "Did you mean `node-role`?"),
        (["--select", ""], "names no rule"),
        (["--diff", "--format", "json"], "--diff prints a patch"),
    ],
)
def test_bad_arguments_are_exit_2(arguments, expected):
    result = agentme("lint", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert expected in result.stderr


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (b"x = 1\ndef f(:\n", 2),
        (b"x = 1\ny = '\xe9'\n", 2),
        (b"# coding: klingon\n", 1),
        ("x = 1".encode("utf-16"), 1),
        (b"x = " + b"(" * 5000 + b")" * 5000, 1),
        (b"x = 1\n" * 400_000, 1),
    ],
    ids=["syntax", "encoding", "coding line", "utf-16", "nesting", "size"],
)
def test_an_unusable_file_is_a_finding_if_it_is_named_or_needed(content, line):
    unusable, other = ("unreadable-file", "broken.py", line), ("node-role", "graph.py", 4)
    assert findings({"broken.py": content, "graph.py": BAD}) == [other]
    assert findings({}, "broken.py", "graph.py") == [unusable, other]
    needing = BAD + "from broken import NAME\nreview_workflow.add_node(NAME, print)\n"
    assert findings({"graph.py": needing}, "graph.py") == [unusable, other]
    assert "broken.py" in agentme("lint").stdout


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + BAD.encode(),
        BAD.replace("\n", "\r\n").encode(),
        ("# coding: latin-1\n" + BAD.replace("\n\n", "  # é\n")).encode("latin-1"),
        (BAD + "type A[T = int] = list[T]\nt = t'{A}'\ntry:\n    pass\nexcept A, B:\n    pass\n").encode(),
    ],
    ids=["bom", "crlf", "coding line", "python 3.14"],
)
def test_files_as_people_save_them(content):
    assert findings({"graph.py": content}) == [("node-role", "graph.py", 4)]


def test_import_cycles_and_symlink_loops():
    Path("loop").symlink_to(".")
    Path("self.py").symlink_to("self.py")
    cyclic = BAD + "from a import NAME\nreview_workflow.add_node(NAME, print)\n"
    files = {"graph.py": cyclic, "a.py": "from b import NAME", "b.py": "from a import NAME\nimport graph"}
    assert findings(files) == [("node-role", "graph.py", 4)]


def test_a_chain_of_500_calls():
    calls = "".join(f'    .add_node("n{number}", print)\n' for number in range(500))
    assert len(findings({"graph.py": f"{HEADER}flow = (\n    StateGraph(MessagesState)\n{calls})\n"})) == 500


def test_files_that_are_not_python_may_be_named():
    files = {"Makefile": "all:\n\ttrue\n", "notes.txt": "(", "graph.py": BAD}
    assert findings(files, *files) == [("node-role", "graph.py", 4)]


def test_paths_are_relative_to_the_working_folder(monkeypatch):
    write_tree(Path(), {"app/graph.py": BAD, "docs/empty.py": ""})
    monkeypatch.chdir("docs")
    assert findings({}) == []
    assert findings({}, "..") == [("node-role", "../app/graph.py", 4)]


def test_a_crash_in_one_rule_loses_nothing_else(monkeypatch):
    broken = load_rule("workflow-diagram")._replace(check=lambda path, context: 1 / 0)
    monkeypatch.setattr(f"{broken.module}.check", broken)
    monkeypatch.setattr(jobs, "_rules_of", jobs._rules_of.__wrapped__)
    write_tree(Path(), {"graph.py": BAD + "# agentme: ignore-file[workflow-diagram]\n"})
    result = agentme("lint", "--write-baseline", "accepted.json")
    assert result.exit_code == 2
    assert "error[node-role]" in result.stdout and "unused-suppression" not in result.stdout
    assert (
        "`workflow-diagram` crashed on graph.py: ZeroDivisionError" in result.stderr
        and "Traceback" not in result.stderr
    )
    assert not Path("accepted.json").exists()
    assert "Traceback" in agentme("lint", "--verbose").stderr


def test_diff_previews_and_fix_applies():
    write_tree(Path(), {"graph.py": BAD + "x = 1  # agentme: ignore[node-role]\n"})
    before = Path("graph.py").read_text()
    preview = agentme("lint", "--select", "node-role", "--diff")
    assert (preview.exit_code, "\n+x = 1\n" in preview.stdout) == (1, True)
    assert Path("graph.py").read_text() == before
    assert findings({}, "--fix") == [("node-role", "graph.py", 4)]
    assert Path("graph.py").read_text() == BAD + "x = 1\n"
    assert agentme("lint", "--select", "node-role", "--diff").exit_code == 0


def test_a_cached_run_imports_nothing_heavy_and_finds_the_same():
    write_tree(Path(), {"graph.py": BAD})
    uncached = run_agentme("lint", cwd=".")
    command = [sys.executable, "-X", "importtime", "-m", "agentme_tools", "lint"]
    cached = subprocess.run(command, capture_output=True, text=True)
    assert (cached.returncode, cached.stdout) == (1, uncached.stdout)
    imported = {line.rpartition("|")[2].strip() for line in cached.stderr.splitlines()}
    assert "click" in imported
    assert imported.isdisjoint({"libcst", "pydantic", "rich", "jinja2", "jsonschema", "yaml", "langgraph", "mlflow"})
