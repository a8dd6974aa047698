import pytest
from lsprotocol import types

pytestmark = pytest.mark.asyncio
NODES, GRAPH, STATE = "orders/nodes.py", "orders/graph.py", "orders/state.py"


def shown(editor, locations):
    return [editor.shown(location.uri, location.range) for location in locations or ()]


async def test_a_name_leads_to_its_function_and_a_key_to_its_field(editor):
    await editor.open(GRAPH, NODES)
    function, field = ["nodes.py: def «load»(state: State):"], ["state.py: «total»: int"]
    for name, marked, expected in [
        (GRAPH, 'START, "l|oad"', function),
        (GRAPH, '"again": |"load"', function),
        ("orders/names.py", '"load|"', function),
        (NODES, 'state["|total"]', field),
        (NODES, '{"to|tal"', field),
        (NODES, 'get("tot|al"', field),
        (GRAPH, '"ag|ain": ', function),
        (NODES, 'return "ag|ain"', function),
        (NODES, "|def load", []),
    ]:
        found = await editor.client.text_document_definition_async(types.DefinitionParams(**editor.at(name, marked)))
        assert shown(editor, found) == expected, marked


async def test_references_cross_files_and_the_workflows_that_share_a_state(editor):
    async def references(name, marked, with_declaration):
        params = types.ReferenceParams(types.ReferenceContext(with_declaration), **editor.at(name, marked))
        return shown(editor, await editor.client.text_document_references_async(params))

    await editor.open(STATE)
    assert await references(STATE, "|total: int", False) == [
        'checks.py: return {"«total»": 0}',
        'nodes.py: return {"«total»": state.get("total", 0) + 1, "notes": ["café 🙂"]}',
        'nodes.py: return {"total": state.get("«total»", 0) + 1, "notes": ["café 🙂"]}',
        'nodes.py: return "again" if state["«total»"] < 3 else "done"',
    ]
    assert await references(GRAPH, 'START, "|load"', True) == [
        "graph.py: builder.add_node(«LOAD», load)",
        'graph.py: builder.add_edge(START, "«load»")',
        'graph.py: builder.add_conditional_edges("«load»", route, {"again": "load", "done": END})',
        'graph.py: builder.add_conditional_edges("load", route, {"again": "«load»", "done": END})',
        'names.py: LOAD = "«load»"',
    ]


async def test_hovering_over_a_key_shows_its_reducer_its_writers_and_its_readers(editor):
    async def hover(name, marked):
        found = await editor.client.text_document_hover_async(types.HoverParams(**editor.at(name, marked)))
        return found and found.contents.value.split("\n\n")

    await editor.open(NODES)
    assert await hover(NODES, '"|notes"') == [
        "State key `notes: Annotated[list[str], operator.add]`",
        "Reducer: `operator.add`",
        "Written by: `load`",
        "Read by: none found",
    ]
    assert (await hover(NODES, 'state["|total"]'))[1:] == [
        "Reducer: none, so a write replaces the value",
        "Written by: `load`, `check_step`",
        "Read by: `load`, `route`",
    ]
    assert "Leads to: `load`, `__end__`" in await hover(GRAPH, 'START, "|load"')
    assert await hover(NODES, "|def route") is None


AGENT = """from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import before_model
from langchain.tools import ToolRuntime, tool

class Desk(AgentState):
    user: str

@before_model
def greet(state, runtime):
    return dict(user="Ada")

@tool
def whoami(runtime: ToolRuntime):
    "Name the user."
    return runtime.state["user"]

agent = create_agent("openai:gpt-5", [whoami], state_schema=Desk, middleware=[greet])
"""


async def test_an_agents_keys_are_followed_through_its_hooks_and_tools(editor):
    editor.texts["desk.py"] = AGENT
    await editor.open("desk.py")
    cursor = editor.at("desk.py", 'state["|user"]')
    found = await editor.client.text_document_references_async(
        types.ReferenceParams(types.ReferenceContext(True), **cursor)
    )
    assert shown(editor, found) == [
        "desk.py: «user»: str",
        'desk.py: return dict(«user»="Ada")',
        'desk.py: return runtime.state["«user»"]',
    ]
    hover = await editor.client.text_document_hover_async(types.HoverParams(**cursor))
    assert hover.contents.value.split("\n\n")[2:] == ["Written by: `greet`", "Read by: `whoami`"]
    completions = await editor.client.text_document_completion_async(types.CompletionParams(**cursor))
    assert {"messages", "user"} <= {item.label for item in completions.items}


NODE_NAMES, KEYS = ["load", "pay 😀"], ["total", "notes"]
BUILDING, RUNNING = (GRAPH, "graph = builder"), (NODES, 'return {"total"')
TYPED = [
    (BUILDING, 'builder.add_edge("|', NODE_NAMES),
    (BUILDING, "builder.add_edge('load', 'p|')", NODE_NAMES),
    (BUILDING, 'builder.add_edge(["load", "|"], END)', NODE_NAMES),
    (BUILDING, "builder.set_finish_point(|)", NODE_NAMES),
    (BUILDING, 'builder.add_conditional_edges(\n    "load",\n    route,\n    {"a": "|\n)', NODE_NAMES),
    (BUILDING, 'builder.add_conditional_edges("load", route, ["|"])', NODE_NAMES),
    (BUILDING, 'builder.add_conditional_edges("load", route, {"|"})', []),
    (BUILDING, 'builder.add_conditional_edges("load", |)', []),
    (BUILDING, 'print("|")', []),
    (RUNNING, 'Command(update={"total": 1}, goto="|")', NODE_NAMES),
    (RUNNING, 'Send("|', NODE_NAMES),
    (RUNNING, 'Command(goto="load", update={"|', KEYS),
    (RUNNING, 'x = "😀" + state["|', KEYS),
    (RUNNING, 'if state.get("to|"):', KEYS),
    (RUNNING, "state.|", KEYS),
    (RUNNING, 'return {"total": 1, "|"}', KEYS),
    (RUNNING, 'return {"total": "|"}', []),
    (RUNNING, 'other["|"]', []),
    (RUNNING, 'if "|" in state:', KEYS),
    (RUNNING, "x = f\"Total: {state['|']}\"", KEYS),
    (RUNNING, 'Send("load", {"|"})', KEYS),
    (RUNNING, 'out["|"] = 1\n    return out', KEYS),
    (BUILDING, 'builder.add_edge(\n    "load",\n    "|', NODE_NAMES),
    (BUILDING, 'builder.add_conditional_edges("load", lambda s: s["|"])', KEYS),
    ((NODES, 'return "again"'), 'return "|', ["again", "done"]),
]


async def test_names_and_keys_are_completed_in_unfinished_code(editor):
    await editor.open(GRAPH, NODES)
    await editor.replace(GRAPH, "builder.add_edge(", 'builder.add_node("pay 😀", print)\nbuilder.add_edge(')
    for (name, anchor), typed, expected in TYPED:
        line_end = "\n    " if name == NODES else "\n"
        await editor.replace(name, anchor, typing := typed.replace("|", "") + line_end + anchor)
        params = types.CompletionParams(**editor.at(name, typed + line_end + anchor))
        items = (await editor.client.text_document_completion_async(params)).items
        assert [item.label for item in items] == expected, typed
        if typed.startswith(("builder.add_edge('", "builder.set_")):
            text = editor.edited(types.WorkspaceEdit({editor.uri(name): [items[1].text_edit]}))[name]
            assert "'load', 'pay 😀')" in text or 'point("pay 😀")' in text
        await editor.replace(name, typing, anchor)
