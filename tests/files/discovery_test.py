import subprocess

import pytest

from agentme_tools.files.discovery import find_sources
from agentme_tools.files.project_root import find_project_root
from tests.support.files import write_tree
from tests.support.lint import lint_files

SOURCES = ["a.py", "build/b.py", "sub/c.py", "sub/build/d.py", "sub/deep/e.py"]


def git(root, *words):
    return subprocess.run(["git", *words], cwd=root, check=True, capture_output=True, text=True).stdout


def found(root, start=""):
    return sorted(path.relative_to(root).as_posix() for path in find_sources(root, root / start))


@pytest.mark.parametrize(
    "ignores",
    [
        {".gitignore": "*\n!*/\n!*.py\n"},
        {".gitignore": "*\n!*/\n"},
        {".gitignore": "*\n!*.py\n"},
        {".gitignore": "/*\n!/sub/\n/sub/deep\n"},
        {".gitignore": "\ufeffbuild/\r\n# sub\r\n\r\n"},
        {".gitignore": "/build\nsub/**\n!sub/c.py\n"},
        {".gitignore": "sub/\n!sub/c.py\na.py/\n"},
        {".gitignore": "*.py\n", "sub/.gitignore": "!*.py\ndeep\n"},
    ],
)
def test_the_same_files_are_found_as_git_finds_with_or_without_a_repository(tmp_path, ignores):
    write_tree(tmp_path, dict.fromkeys(SOURCES, "") | {name: text.encode() for name, text in ignores.items()})
    without = found(tmp_path)
    git(tmp_path, "init")
    assert without == found(tmp_path) == git(tmp_path, "ls-files", "-o", "--exclude-standard", "*.py").split()


def test_a_tracked_file_counts_though_it_is_ignored(tmp_path):
    write_tree(tmp_path, dict.fromkeys([*SOURCES, "build/generated.py"], "") | {".gitignore": "build/\n"})
    git(tmp_path, "init")
    git(tmp_path, "add", "--force", "build/b.py")
    assert found(tmp_path) == ["a.py", "build/b.py", "sub/c.py", "sub/deep/e.py"]
    assert found(tmp_path, "sub/build") == ["sub/build/d.py"]


def test_a_checkout_within_the_checkout_has_its_own_ignores(tmp_path):
    write_tree(tmp_path, dict.fromkeys(SOURCES, "") | {"sub/.gitignore": "deep\n"})
    git(tmp_path, "init")
    git(tmp_path / "sub", "init")
    assert found(tmp_path) == ["a.py", "build/b.py", "sub/build/d.py", "sub/c.py"]


def test_a_project_in_a_folder_that_its_repository_ignores_is_still_found(tmp_path):
    write_tree(tmp_path, dict.fromkeys(SOURCES, "") | {".gitignore": "sub\n"})
    git(tmp_path, "init")
    assert found(tmp_path / "sub") == ["build/d.py", "c.py", "deep/e.py"]
    assert found(tmp_path / "sub" / "deep") == ["e.py"]


def test_no_program_that_a_repository_names_is_run(tmp_path):
    write_tree(tmp_path, {"a.py": ""})
    git(tmp_path, "init")
    git(tmp_path, "add", "a.py")
    git(tmp_path, "config", "core.fsmonitor", "touch ran; false")
    assert found(tmp_path) == ["a.py"] and not (tmp_path / "ran").exists()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_graph_saved_in_a_wide_encoding_is_refused_by_name(encoding):
    [finding] = lint_files({"flows/graph.py": "StateGraph(dict)\n".encode(encoding)}, "unreadable-file")
    assert finding.place.path.name == "graph.py" and "UTF-8" in finding.message


def test_without_a_root_a_file_belongs_to_its_outermost_package(tmp_path):
    write_tree(tmp_path, {"shop/__init__.py": "", "shop/nodes/pay.py": ""})
    assert find_project_root(tmp_path / "shop/nodes/pay.py") == tmp_path / "shop"
    assert find_project_root(tmp_path / "shop/nodes") == tmp_path / "shop/nodes"
