import re

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.support.commands import agentme
from tests.support.editor import editor_on
from tests.support.files import write_tree

pytestmark = pytest.mark.asyncio
NODES, GRAPH = "orders/nodes.py", "orders/graph.py"


async def actions_at(editor, name, marked, only=None):
    where = editor.at(name, marked)
    span, context = types.Range(where["position"], where["position"]), types.CodeActionContext([], only)
    found = await editor.client.text_document_code_action_async(
        types.CodeActionParams(editor.document(name), span, context)
    )
    return {action.title: action for action in found}


async def accept(editor, action):
    for name, text in editor.edited(action.edit).items():
        await editor.replace(name, editor.texts[name], text)


def sources(root):
    return {path.relative_to(root).as_posix(): path.read_bytes().decode() for path in root.glob("orders/*.py")}


async def test_a_finding_can_be_ignored_and_the_comment_removed_once_it_is_unused(editor):
    await editor.open(NODES)
    await editor.replace(NODES, '🙂"]}', '🙂"], "extra": state["gone"]}  # ours')
    for rule in ("undeclared-write", "undeclared-read"):
        await accept(editor, (await actions_at(editor, NODES, '"|extra"'))[f"Ignore `{rule}` on this line"])
    assert editor.marks(NODES) == []
    assert "}  # ours  # agentme: ignore[undeclared-write, undeclared-read]\n" in editor.text(NODES)
    await editor.replace(NODES, ', "extra": state["gone"]', "")
    fix = (await actions_at(editor, NODES, "|# agentme"))["Remove the unused suppression (safe)"]
    [on_save] = (await actions_at(editor, NODES, "|from", ["source.fixAll"])).values()
    assert fix.is_preferred and fix.diagnostics[0].code == "unused-suppression" and on_save.edit == fix.edit
    await accept(editor, fix)
    assert '🙂"]}  # ours\n' in editor.text(NODES) and editor.marks(NODES) == []


async def test_the_comment_goes_where_a_string_or_a_continued_line_ends(editor):
    await editor.open(NODES)
    await editor.replace(NODES, '"notes": [', '"extra": """a\nb""", \\\n"notes": [')
    await accept(editor, (await actions_at(editor, NODES, '"|extra"'))["Ignore `undeclared-write` on this line"])
    assert '"""a\nb""", \\\n' in editor.text(NODES) and editor.marks(NODES) == []


@pytest.mark.parametrize("client", ["visual-studio-code", "neovim@v0.6.1"])
async def test_an_unsafe_fix_is_marked_and_makes_the_edits_of_the_command(root, client):
    write_tree(root, {name: re.sub(r"\bState\b", "OrderState", text) for name, text in sources(root).items()})
    write_tree(root, {"pyproject.toml": '[tool.agentme]\nselect = ["state-name"]\n'})
    async with editor_on(root, client) as editor:
        await editor.open("orders/state.py")
        actions = await actions_at(editor, "orders/state.py", "class |OrderState")
        [fix] = [action for title, action in actions.items() if title.startswith("Rename `OrderState`")]
        assert fix.title.endswith("(unsafe)") and not fix.is_preferred
        fix = fix if fix.edit else await editor.client.code_action_resolve_async(fix)
        expected = sources(root) | editor.edited(fix.edit)
    agentme("lint", "--fix", "--unsafe-fixes")
    assert len(fix.edit.changes) == 4 and sources(root) == expected


async def test_a_node_is_renamed_in_unsaved_text_as_the_command_renames_it(root):
    write_tree(root, {GRAPH: (root / GRAPH).read_bytes().replace(b"\n", b"\r\n")})
    async with editor_on(root) as editor:
        await editor.open(GRAPH)
        await editor.replace(GRAPH, "graph = ", 'print("😀"); builder.set_finish_point("load")\r\ngraph = ')
        where = editor.at(GRAPH, 'START, "lo|ad"')
        offered = await editor.client.text_document_prepare_rename_async(types.PrepareRenameParams(**where))
        assert editor.shown(editor.uri(GRAPH), offered.range) == 'graph.py: builder.add_edge(START, "«load»")'
        edit = await editor.client.text_document_rename_async(types.RenameParams(new_name="count_step", **where))
        assert "checkpointed thread" in editor.client.messages[-1].message
        with pytest.raises(JsonRpcException, match="can't rename `load` to `a:b`"):
            await editor.client.text_document_rename_async(types.RenameParams(new_name="a:b", **where))
        elsewhere = types.PrepareRenameParams(**editor.at(GRAPH, "|InMemorySaver()"))
        assert await editor.client.text_document_prepare_rename_async(elsewhere) is None
        editor.save_all()
        expected = sources(root) | editor.edited(edit)
    assert agentme("rename", "load", "count_step").exit_code == 0
    assert 'set_finish_point("count_step")\r\n' in expected[GRAPH] and sources(root) == expected
