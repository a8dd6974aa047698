"""A monorepo checked in parts, with or without the cache, gives the findings of a check of the whole."""

import os

import pytest

from agentme_tools.files.cache import CACHE_FOLDER
from agentme_tools.lint import parts
from agentme_tools.lint.engine import lint
from agentme_tools.lint.reporters import render
from agentme_tools.source.partition import independent_parts
from agentme_tools.source.project import Project
from tests.support.files import write_tree

GRAPH = """
from langgraph.graph import START, StateGraph
from {package}.names import FIRST
from {package}.local import SECOND

builder = StateGraph(dict).add_node(FIRST, print).add_node(SECOND, print)
builder.add_edge(START, "load_step")  # agentme: ignore[node-role]
"""


@pytest.fixture
def root(tmp_path):
    files = {".git/HEAD": "", ".gitignore": "local.py\n"}
    for package in ("orders", "billing"):
        home = f"services/{package}/{package}"
        files |= {f"{home}/filler{number}.py": "" for number in range(15)}
        files |= {f"{home}/__init__.py": "", f"{home}/names.py": "FIRST = 'load'", f"{home}/local.py": "SECOND = 'b'"}
        files[f"{home}/graph.py"] = GRAPH.format(package=package)
    return write_tree(tmp_path, files)


def report(root, **options):
    result = lint([root], **options)
    assert not result.crashes
    return render(result, "json"), render(result, "text"), result.projects[0].workflows


ORDERS = "services/orders/orders"
CHANGES = {
    "an edit": lambda root: write_tree(root, {f"{ORDERS}/names.py": "FIRST = 'load_step'"}),
    "an edit to an ignored file": lambda root: write_tree(root, {f"{ORDERS}/local.py": "SECOND = 'c'"}),
    "a deleted ignored file": lambda root: (root / ORDERS / "local.py").unlink(),
    "a broken file": lambda root: write_tree(root, {f"{ORDERS}/names.py": b"\xff("}),
    "a moved file": lambda root: (root / ORDERS / "graph.py").rename(root / ORDERS / "flow.py"),
    "a package that shadows a module": lambda root: write_tree(root, {f"{ORDERS}/local/__init__.py": "SECOND = 'd'"}),
    "a README": lambda root: write_tree(root, {"services/orders/README.md": "```mermaid\ngraph TD\nload --> x\n```"}),
    "a setting": lambda root: write_tree(root, {"pyproject.toml": "[tool.agentme]\nignore = ['node-role']"}),
    "an import of the other part": lambda root: write_tree(root, {f"{ORDERS}/names.py": "from billing.local import *"}),
}


@pytest.mark.parametrize("is_split", [True, False])
@pytest.mark.parametrize("change", CHANGES)
def test_a_cached_run_follows_every_change(root, change, is_split):
    for filler in () if is_split else root.rglob("filler*.py"):
        filler.unlink()
    before = report(root, in_parts=True)
    assert before == report(root, in_parts=True) == report(root, use_cache=False)
    CHANGES[change](root)
    assert before != report(root, in_parts=True) == report(root, use_cache=False)


def test_only_the_changed_part_is_checked_again(root, monkeypatch):
    report(root, in_parts=True)
    checked, check = [], parts._check
    monkeypatch.setattr(parts, "_check", lambda *given: checked.append(given[2][0].parent.name) or check(*given))
    CHANGES["an edit"](root)
    report(root, in_parts=True)
    assert checked == ["orders"]


def test_a_damaged_or_unwritable_cache_only_costs_time(root):
    expected = report(root, in_parts=True)
    for entry in (root / CACHE_FOLDER).iterdir():
        entry.write_bytes(entry.read_bytes().replace(b"load", b"LOAD")[:-1])
    assert report(root, in_parts=True) == expected
    (root / ".cache").rename(root / ".old")
    (root / ".cache").write_text("no folder")
    assert report(root, in_parts=True) == expected


@pytest.mark.filterwarnings("ignore:.*fork")
def test_worker_processes_give_the_same_findings(root, monkeypatch):
    monkeypatch.setattr(parts, "_BYTES_WORTH_A_PROCESS", 0)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    assert report(root, in_parts=True, use_cache=False) == report(root, use_cache=False)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("from json import billing", 2),
        ("import os, billing.names as names", 1),
        ("if True: from billing import names", 1),
        ("from services.billing.billing import names", 1),
        ("from ...billing.billing import names", 1),
    ],
)
def test_an_import_joins_two_parts(root, text, count):
    write_tree(root, {f"{ORDERS}/filler0.py": text})
    assert len(independent_parts(Project(root))) == count
