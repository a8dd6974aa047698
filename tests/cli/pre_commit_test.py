import os
import shutil
import subprocess
import sys

import pytest

from tests.support.commands import HEADER
from tests.support.files import CHECKOUT, write_tree

GRAPH = f"""{HEADER}from names import LOAD

review_workflow = StateGraph(MessagesState)
review_workflow.add_node("load_step", lambda state: {{}})
review_workflow.add_edge(START, LOAD)
review_workflow.add_edge("load_step", END)
"""


@pytest.fixture
def run(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"PRE_COMMIT_HOME": str(tmp_path / "cache"), "GIT_CONFIG_GLOBAL": os.devnull}
    # The hook's environment is used a few times and thrown away. pip reads `no-compile` the wrong way round.
    environment |= {"PIP_NO_COMPILE": "0", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    environment |= {f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}

    def run(*command, cwd, check=True):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(command, cwd=cwd, env=environment, **options)
        if "No matching distribution found for hatchling" in done.stdout:
            pytest.skip("needs a package index")
        assert not (check and done.returncode), done.stdout
        return done

    return run


def commit(run, folder, files, check=True):
    write_tree(folder, files)
    run("git", "add", "--all", cwd=folder)
    return run("git", "commit", "--message", "change", cwd=folder, check=check)


def test_the_hook_passes_a_good_commit_and_blocks_bad_ones(tmp_path, run):
    hooks, project = tmp_path / "hooks", tmp_path / "project"
    for name in ("agentme_tools", "templates", ".xdrs"):
        shutil.copytree(CHECKOUT / name, hooks / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(CHECKOUT / name, hooks)
    for folder in (hooks, project):
        run("git", "init", folder, cwd=tmp_path)
    commit(run, hooks, {})
    revision = run("git", "rev-parse", "HEAD", cwd=hooks).stdout.strip()
    config = f"repos:\n- repo: {hooks}\n  rev: '{revision}'\n  hooks:\n  - id: agentme-lint\n"
    settings = '[tool.agentme]\nselect = ["wiring", "node-role"]\n'
    run(sys.executable, "-m", "pre_commit", "install", cwd=project)

    files = {".pre-commit-config.yaml": config, "pyproject.toml": settings, "names.py": 'LOAD = "load_step"\n'}
    assert "Passed" in commit(run, project, {**files, "graph.py": GRAPH}).stdout
    installed = {path.name for path in tmp_path.glob("cache/*/py_env*/lib/*/site-packages/*")}
    assert "libcst" in installed and installed.isdisjoint({"langgraph", "mlflow"})

    blocked = commit(run, project, {"graph.py": GRAPH + 'review_workflow.add_node("first", print)\n'}, check=False)
    assert blocked.returncode == 1 and "error[node-role]" in blocked.stdout

    # Only names.py differs from the last commit, and the fault shows in graph.py.
    blocked = commit(run, project, {"graph.py": GRAPH, "names.py": 'LOAD = "lode_step"\n'}, check=False)
    assert blocked.returncode == 1 and "lode_step" in blocked.stdout and "graph.py" in blocked.stdout
    assert run("git", "rev-list", "--count", "HEAD", cwd=project).stdout == "1\n"
