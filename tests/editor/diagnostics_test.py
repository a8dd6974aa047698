import json
import random
import subprocess
import sys
from itertools import islice

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from agentme_tools.editor import workspace
from tests.support.applications import EDITS, edited
from tests.support.commands import agentme
from tests.support.editor import SERVER, editor_on, findings_of_lint
from tests.support.files import write_tree

pytestmark = pytest.mark.asyncio
NODES, STATE, GRAPH = "orders/nodes.py", "orders/state.py", "orders/graph.py"
WRONG_WRITE = ("undeclared-write", '"notes"')


async def test_an_unsaved_change_to_the_state_marks_the_nodes_of_other_files(editor):
    await editor.open(NODES, STATE)
    assert editor.all_diagnostics() == []
    await editor.replace(STATE, "notes:", "remarks:")
    assert editor.marks(NODES) == [WRONG_WRITE]
    [diagnostic] = editor.client.diagnostics[editor.uri(NODES)]
    assert (diagnostic.source, diagnostic.severity) == ("agentme", types.DiagnosticSeverity.Error)
    related = [editor.shown(one.location.uri, one.location.range) for one in diagnostic.related_information]
    assert "state.py: class «State»(TypedDict, total=False):" in related
    await editor.close(STATE)
    assert editor.all_diagnostics() == []


@pytest.mark.parametrize("client", ["visual-studio-code", "neovim"])
async def test_positions_are_right_after_astral_text_with_crlf(root, client):
    text = (root / NODES).read_text(encoding="utf-8").replace("from .state", "# \u2028 \f\nfrom .state")
    write_tree(root, {NODES: text.replace("\n", "\r\n").encode()})
    async with editor_on(root, client) as editor:
        await editor.open(NODES)
        await editor.replace(NODES, "]}", '], "größe😀": 1, "size": 2}')
        assert editor.marks(NODES) == [("undeclared-write", '"größe😀"'), ("undeclared-write", '"size"')]


async def test_a_file_is_checked_before_it_is_saved_and_a_bom_shifts_nothing(editor):
    editor.texts["orders/new/keys.py"] = 'from ..state import State\ndef count(state): return {"totl": 1}\n'
    editor.texts["extra.py"] = (
        "\ufefffrom orders.new.keys import *; from langgraph.graph import StateGraph; "
        'StateGraph(State).add_node(count).set_entry_point("cuont").compile()\n'
    )
    await editor.open("extra.py", "orders/new/keys.py")
    assert editor.marks("orders/new/keys.py") == [("undeclared-write", '"totl"')]
    assert ("unknown-node", '"cuont"') in editor.marks("extra.py")
    await editor.close("extra.py")
    assert editor.all_diagnostics() == []


async def test_without_a_projects_root_the_open_folder_is_one(root):
    (root / "pyproject.toml").unlink()
    write_tree(root, {"main.py": "from orders.graph import graph\ngraph.invoke({})\n"})
    async with editor_on(root) as editor:
        await editor.open(NODES)
        assert editor.all_diagnostics() == findings_of_lint()
        assert ("missing-thread-id", "graph.invoke({})") in editor.marks("main.py")


async def test_a_malformed_request_is_answered_and_an_exit_without_shutdown_gives_1():
    messages = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        {"id": 2, "method": "textDocument/hover", "params": {}},
        {"method": "exit"},
    ]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    stream = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
    done = subprocess.run(SERVER, input=stream.encode(), capture_output=True, check=False)
    assert (done.returncode, b"-32602" in done.stdout) == (1, True)


async def test_a_folder_that_was_made_empty_is_watched_for_sources(root):
    project = workspace.OpenProject(root)
    project._opened_at = 0
    (root / "later").mkdir()
    assert project.result.findings == []
    while project.changed_on_disk():
        pass
    write_tree(root, {"later/graph.py": ""})
    assert root / "later" in project.changed_on_disk()


async def test_a_file_that_does_not_parse_gets_one_mark_and_no_others_follow(editor):
    await editor.open(STATE, NODES, GRAPH)
    for name, old, new in [
        (STATE, "total: int", "total: int("),
        (NODES, '"again" if', '"again if'),
        (GRAPH, "ver())", ""),
    ]:
        await editor.replace(name, old, new or "ver(")
        assert [(found[0], found[2]) for found in editor.all_diagnostics()] == [(name, "unreadable-file")]
        await editor.replace(name, new or "ver(\n", old if new else "ver())\n")
    assert editor.all_diagnostics() == []


@pytest.mark.parametrize("client", ["visual-studio-code", "neovim"])
async def test_changes_on_disk_are_noticed_with_the_settings_and_the_baseline(root, client):
    async def after(files, marks):
        write_tree(root, files)
        if client != "neovim":
            editor.tell_of_change(*files)
        await editor.until(lambda: editor.marks(NODES) == marks)

    async with editor_on(root, client) as editor:
        await editor.open(NODES)
        await after({STATE: editor.text(STATE).replace("notes:", "remarks:")}, [WRONG_WRITE])
        agentme("lint", "--write-baseline", "accepted.json")
        await after({"pyproject.toml": '[tool.agentme]\nselect = ["bugs"]\nbaseline = "accepted.json"'}, [])
        await after({"accepted.json": '{"format": "agentme-baseline", "version": 1, "findings": []}'}, [WRONG_WRITE])
        await after({"pyproject.toml": "[tool.agentme]\nselct = []"}, [])
        assert "`selct` in [tool.agentme] is no setting" in editor.client.messages[-1].message
        await after({"pyproject.toml": '[tool.agentme]\nselect = ["undeclared-write"]'}, [WRONG_WRITE])
        await after({"orders/state/__init__.py": "from typing import Any as State"}, [])


async def test_after_a_series_of_edits_the_diagnostics_are_those_of_lint(root):
    write_tree(root, {"pyproject.toml": ""})
    async with editor_on(root) as editor:
        await editor.open(GRAPH, NODES, STATE, "orders/server.py")
        for edit in random.Random(1).choices(EDITS, k=16):
            [(name, text)] = edited(root, "orders", edit).items()
            if name in editor.texts:
                await editor.replace(name, editor.texts[name], text)
            else:
                (root / name).unlink(missing_ok=True)
                write_tree(root, {} if text is None else {name: text.encode()})
                editor.tell_of_change(name)
            editor.save_all()
            await editor.replace(GRAPH, "", "")
            assert editor.all_diagnostics() == findings_of_lint(), edit


async def test_a_crash_in_one_request_is_logged_and_the_server_goes_on(root):
    program = "from agentme_tools.editor import navigation, server; navigation.Navigation.hover = None; server.serve()"
    async with editor_on(root, command=[sys.executable, "-c", program]) as editor:
        await editor.open(NODES)
        with pytest.raises(JsonRpcException, match="TypeError"):
            await editor.client.text_document_hover_async(types.HoverParams(**editor.at(NODES, '"|notes"')))
        assert "textDocument/hover failed" in editor.client.log_messages[-1].message
        untitled = types.TextDocumentItem("untitled:1", "python", 0, "StateGraph(")
        editor.client.text_document_did_open(types.DidOpenTextDocumentParams(untitled))
        await editor.replace(NODES, '"notes"', '"note"')
        assert editor.marks(NODES) == [("undeclared-write", '"note"')]


async def test_where_the_rest_is_slow_news_come_first_and_no_other_mark_flickers(root, monkeypatch):
    def marks(result):
        return {(one.rule, (one.place.start, *(other.place.start for other in one.related))) for one in result.findings}

    monkeypatch.setattr(workspace, "_SECONDS_WORTH_A_PARTIAL_RESULT", -1e9)
    write_tree(root, {"pyproject.toml": "", "orders/server.py": "from orders import graph\ngraph.invoke({})"})
    project, path = workspace.OpenProject(root), root / GRAPH
    text = path.read_text() + "x = 1  # agentme: ignore[endless-loop]\n"
    project.set_text(path, text)
    list(project.check_in_steps([]))
    before = marks(project.result)
    assert {"missing-thread-id", "node-role", "unused-suppression"} <= {rule for rule, _ in before}
    project.set_text(path, f"# moves the rest\n{text}")
    assert not any(project.check_in_steps([path]))
    project.set_text(path, f"# moves it\n# further\n{text}builder.add_edge('lode', END)\n")
    steps = list(project.check_in_steps([path]))
    early = next(filter(None, steps))
    assert steps.index(early) < len(steps) / 2
    news = marks(early) - {mark for mark in marks(early) if mark[0] in dict(before)}
    assert news and news <= marks(project.result)
    assert marks(early) - news == {mark for mark in marks(project.result) if mark[0] in dict(before)}


async def test_a_check_that_is_interrupted_at_any_step_leaves_nothing_behind(root):
    project, path = workspace.OpenProject(root), root / GRAPH
    text = path.read_text()
    for steps in range(0, 60, 7):
        project.set_text(path, text.replace('START, "load"', f'START, "lode{steps}"'))
        list(islice(project.check_in_steps([path]), steps))
        assert f"There is no node `lode{steps}`." in " ".join(finding.message for finding in project.result.findings)
    project.set_text(path, text)
    list(project.check_in_steps([path]))
    assert project.result.findings == []
