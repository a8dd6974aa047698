"""Findings depend on the code that they are about, and on nothing else: not on the way that they were worked out."""

import os
import random
import shutil
import sys

import pytest

from agentme_tools.files.cache import CACHE_FOLDER
from agentme_tools.lint import catalogue
from agentme_tools.lint.engine import Linter, LintResult, RuleChoice, batch, lint, linter, workers
from agentme_tools.lint.reporters import render
from agentme_tools.workflow.recovery.exploration import Explorer
from tests.support.applications import EDITS, UNRELATED, application, edited
from tests.support.files import write_tree
from tests.support.lint import fired, lint_files


@pytest.fixture
def root(tmp_path):
    return write_tree(tmp_path, application("orders") | application("billing") | {".git/description": ""})


def report(result):
    result = result if isinstance(result, LintResult) else LintResult([result])
    assert not result.crashes
    return render(result, "json"), render(result, "text"), result.projects[0].checked


def fresh(root):
    return report(Linter(root).check())


def found(findings, rules=None):
    return [
        (finding.place.path, finding.place.start, finding.rule, finding.severity, finding.full_message)
        for finding in findings
        if finding.rule in (rules or [finding.rule])
    ]


def apply(root, changes):
    for name, text in changes.items():
        (root / name).unlink(missing_ok=True)
        write_tree(root, {} if text is None else {name: text.encode()})


@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_every_way_of_checking_agrees_with_a_fresh_one(root, seed):
    chance, editor, watcher, seen = random.Random(seed), Linter(root), Linter(root), set()
    for edit in chance.sample(EDITS, len(EDITS)):
        changes = edited(root, chance.choice(["orders", "billing"]), edit)
        unsaved = {root / name: text.encode() for name, text in changes.items() if text is not None}
        is_typed = len(unsaved) == len(changes) and all(path.exists() for path in unsaved)
        before_saving = report(editor.check(unsaved)) if is_typed else None
        apply(root, changes)
        for long_lived in (editor, watcher):
            long_lived.reread(root / name for name in changes)
        expected = fresh(root)
        assert report(watcher.check()) == report(lint([root])) == expected == (before_saving or expected), edit
        seen.add(expected[0])
    assert len(seen) > len(EDITS) / 2


@pytest.mark.parametrize("seed", range(3))
def test_unrelated_files_the_selection_the_order_and_the_cache_change_nothing(root, seed):
    chance = random.Random(seed)
    for edit in chance.sample(EDITS, 8):
        apply(root, edited(root, "orders", edit))
    expected = Linter(root).check().findings
    assert len({finding.rule for finding in expected}) > 3
    for name in chance.sample(list(UNRELATED), len(UNRELATED)):
        write_tree(root, {name: UNRELATED[name]})
        rules = chance.sample(sorted({finding.rule for finding in expected} - catalogue.expand(["meta"])), 2)
        paths = chance.sample([root / "orders", root / "billing"], 2)
        result = lint(paths, RuleChoice(rules), use_cache=chance.random() < 0.7)
        assert found(result.findings, rules) == found(expected, rules), name


def test_only_the_jobs_that_read_an_edit_are_done_again(root, monkeypatch):
    long_lived, done = Linter(root), []
    long_lived.check(), lint([root])
    for module in (linter, batch):
        run_job = module.run_job
        monkeypatch.setattr(module, "run_job", lambda job, *rest, run=run_job: done.append(job.path) or run(job, *rest))
    path = root / "orders" / "checks.py"
    path.write_text(path.read_text().replace('"total"', '"totl"'))
    long_lived.check({path: path.read_bytes()})
    assert path.with_name("review.py") in done and all(job and job.parent == path.parent for job in done)
    in_memory = {path, *done}
    done.clear()
    lint([root])
    assert set(done) == in_memory
    done.clear()
    lint([root]), long_lived.check({path: path.read_bytes()})
    assert done == []


def test_a_damaged_or_unwritable_cache_only_costs_time(root):
    expected = report(lint([root]))
    for entry in (root / CACHE_FOLDER).iterdir():
        entry.write_bytes(entry.read_bytes().replace(b"load", b"LOAD"))
    assert report(lint([root])) == expected
    shutil.rmtree(root / ".cache")
    (root / ".cache").write_text("no folder")
    assert report(lint([root])) == expected


def test_the_cache_follows_the_settings_and_a_file_that_git_ignores(root):
    write_tree(root, {".gitignore": "names.py\n"})
    for change in ({"orders/names.py": "LOAD = 'fetch'"}, {"pyproject.toml": "[tool.agentme]\nstate-style = 'pascal'"}):
        before = report(lint([root]))
        write_tree(root, change)
        assert before != report(lint([root])) == fresh(root)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux gets workers")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("fate", ["lasts", "is replaced after each job", "dies"])
def test_worker_processes_give_the_same_findings_and_a_cache_that_follows_edits(root, monkeypatch, fate):
    parent, run_job, here = os.getpid(), batch.run_job, []

    def run(job, *rest):
        if fate == "dies" and os.getpid() != parent and job.path and job.path.name == "graph.py":
            os._exit(1)
        return here.append(job) or run_job(job, *rest)

    monkeypatch.setattr(batch, "run_job", run)
    monkeypatch.setattr(batch, "processes_for", lambda seconds: 2 if seconds else 1)
    monkeypatch.setattr(workers, "_OBJECTS_PER_PROCESS", 10**9 if fate == "lasts" else -(10**9))
    assert report(lint([root], use_cache=False)) == fresh(root)
    assert bool(here) == (fate == "dies")
    for edit in random.Random(0).sample(EDITS, 8):
        apply(root, edited(root, "orders", edit))
        assert report(lint([root])) == fresh(root), edit


def test_a_crash_costs_one_file_names_it_and_is_never_cached(root, monkeypatch):
    expected, explore = found(Linter(root).check().findings), Explorer.explore
    broken = root / "orders" / "graph.py"
    monkeypatch.setattr(Explorer, "explore", lambda self: 1 / 0 if self._home == broken else explore(self))
    for _ in range(2):
        result = lint([root])
        assert any("orders/graph.py: ZeroDivisionError" in crash.description for crash in result.crashes)
        assert {one for one in expected if "billing" in one[0].parts} <= set(found(result.findings))


def test_sixty_right_callers_do_not_hide_a_wrong_one():
    caller = "from graph import graph\ndef job():\n    return graph.invoke({{}}{})\n"
    files = {f"job{n}.py": caller.format(', {"configurable": {"thread_id": "1"}}') for n in range(60)}
    files["zz.py"] = caller.format("")
    files["graph.py"] = """
        from langgraph.checkpoint.memory import InMemorySaver
        graph = StateGraph(dict).add_node("a", print).add_edge(START, "a").compile(checkpointer=InMemorySaver())
    """
    assert [finding.place.path.name for finding in lint_files(files, "missing-thread-id")] == ["zz.py"]


def test_a_test_that_wires_part_of_a_router_is_no_fault_of_the_router():
    wiring = 'from routes import route\nStateGraph(dict).add_conditional_edges(START, route, {"a": END})\n'
    files = {"routes.py": 'def route(state):\n    return "a" if state["x"] else "b"\n'}
    assert fired(files | {"tests/test_routes.py": wiring}, "router-label") == []
    assert fired(files | {"graph.py": wiring}, "router-label") == ['"b"']


@pytest.mark.parametrize("broken", ["orders/state.py", "orders/graph.py"])
def test_a_suppression_is_not_called_unused_while_a_file_that_it_shares_code_with_is_broken(root, broken):
    for package in ("orders", "billing"):
        path = root / package / "nodes.py"
        path.write_text(path.read_text() + "x = 1  # agentme: ignore[undeclared-write] kept for old clients\n")
    (root / broken).write_text((root / broken).read_text() + "def (")
    unused = [finding for finding in lint([root]).findings if finding.rule == "unused-suppression"]
    assert [finding.place.path.parent.name for finding in unused] == ["billing"]
