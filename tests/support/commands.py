"""Running `agentme` in-process, in the working folder."""

from click.testing import CliRunner

from agentme_tools.cli import main

HEADER = "from langgraph.graph import END, START, MessagesState, StateGraph\n\n"


def agentme(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def graph_with(*names, variable="review_workflow"):
    """The source of a workflow that runs these nodes in a row."""
    ends = ["START", *map(repr, names), "END"]
    lines = [f"{variable} = StateGraph(MessagesState)"]
    lines += [f"{variable}.add_node({name!r}, lambda state: {{}})" for name in names]
    lines += [f"{variable}.add_edge({ends[index]}, {ends[index + 1]})" for index in range(len(names) + 1)]
    return HEADER + "\n".join(lines) + "\n"
