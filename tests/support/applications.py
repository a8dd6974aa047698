"""A small application of several files, and edits that each bear on its findings in another way."""

from agentme_tools.lint.rule import tidy

_PADDING = "# Long enough to be parsed piece by piece.\n" * 80
_FILES = {
    "__init__.py": "from PACKAGE.graph import graph\n",
    "names.py": 'LOAD = "load"\n',
    "state.py": """
        import operator
        from typing import Annotated, TypedDict


        class State(TypedDict, total=False):
            total: int
            notes: Annotated[list[str], operator.add]
    """,
    "nodes.py": """
        from .state import State


        def load(state: State):
            return {"total": state.get("total", 0) + 1, "notes": ["café 🙂"]}


        def route(state: State):
            return "again" if state["total"] < 3 else "done"
    """,
    "checks.py": 'def check_step(state):\n    return {"total": 0}\n',
    "review.py": """
        from langgraph.graph import START, StateGraph

        from PACKAGE import checks
        from PACKAGE.state import State

        review = StateGraph(State).add_node(checks.check_step).add_edge(START, "check_step").compile()
    """,
    "graph.py": """
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import END, START, StateGraph

        from PACKAGE.names import LOAD
        from PACKAGE.nodes import load, route
        from PACKAGE.state import State

        builder = StateGraph(State)
        builder.add_node(LOAD, load)
        builder.add_edge(START, "load")
        builder.add_conditional_edges("load", route, {"again": "load", "done": END})
        graph = builder.compile(checkpointer=InMemorySaver())
    """,
    "server.py": """
        from PACKAGE import graph


        def handle(user):
            return graph.invoke({}, {"configurable": {"thread_id": user}})
    """,
}

EDITS = [
    ("state.py", "total: int", "sum: int"),
    ("state.py", "Annotated[list[str], operator.add]", "Annotated[list[str], operator.add] | None"),
    ("nodes.py", '"notes": [', '"note": ['),
    ("nodes.py", '"done"', '"finished"'),
    ("nodes.py", "def load(", "# a line that moves the rest\ndef load("),
    ("nodes.py", "    return {", "    state = = 1\n    return {"),
    ("nodes.py", '🙂"]}', '🙂"], "extra": 1}  # agentme: ignore[undeclared-write]'),
    ("checks.py", '"total"', '"totals"'),
    ("names.py", '"load"', '"load_step"'),
    ("server.py", '"thread_id"', '"user"'),
    (
        "graph.py",
        "builder.add_edge(",
        'from PACKAGE.review import review\nbuilder.add_node("r", review)\nbuilder.add_edge(',
    ),
    ("plugin.py", None, 'from PACKAGE.graph import builder\n\nbuilder.add_node("late", print)\n'),
    ("job.py", None, "import PACKAGE.graph as flow\n\nflow.graph.invoke({})\n"),
    ("names/__init__.py", None, 'LOAD = "shadowing"\n'),
    ("README.md", None, "```mermaid\ngraph TD\nload --> gone\n```\n"),
    ("checks.py", None, None),
]
"""A file, with a text and what to put in its place, or with no text and its whole content (None deletes it)."""

UNRELATED = {
    "notes/shifts.py": "# The handoff at noon: Send the PARENT rota, goto the desk, as_node, resume, interrupt.\n",
    "other/graph.py": 'from langgraph.graph import StateGraph\nStateGraph(dict).add_node("load", print)',
    "other/nodes.py": "def load(state):\n    return graph.invoke({})\n",
    "other/broken.py": "StateGraph(",
    "tests/test_route.py": """
        from langgraph.graph import END, START, StateGraph
        from orders.nodes import route
        StateGraph(dict).add_conditional_edges(START, route, {"done": END, "finished": END})
    """,
}


def application(package):
    files = {f"{package}/{name}": tidy(text).replace("PACKAGE", package) for name, text in _FILES.items()}
    return files | {f"{package}/nodes.py": files[f"{package}/nodes.py"] + _PADDING}


def edited(root, package, edit):
    """The changed file's new text, by its path. An edit that was made before is undone."""
    name, old, new = (part and part.replace("PACKAGE", package) for part in edit)
    path = root / package / name
    if old is None:
        return {f"{package}/{name}": None if path.exists() else new}
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    return {f"{package}/{name}": text.replace(new, old, 1) if new in text else text.replace(old, new, 1)}
