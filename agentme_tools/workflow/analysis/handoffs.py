"""The `Command(graph=Command.PARENT)`s by which what runs inside a node chooses the graph's next node."""

from collections.abc import Callable, Iterator

from agentme_tools.workflow.model.agents import Host, is_agent
from agentme_tools.workflow.model.effects import Exit, is_command, spread_out
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import INVOKING_METHODS, Behaviour, Workflow


def handoffs_to(workflow: Workflow, tool_nodes: Callable[[Workflow], list[Host]]) -> Iterator[Exit]:
    """Those of the nodes and tools of each graph or agent that a node is, or invokes."""
    for behaviour in (node.behaviour for node in workflow.nodes):
        for shape in _run_by(behaviour):
            if shape.kind != "graph" and not is_agent(shape):
                continue
            # Following tools is dear, and few of them hand off.
            paths = (shape.place.path, *behaviour.project.imports_passed_on(shape.place.path))
            may_hand_off = any(behaviour.project.matches(path, r"\.PARENT\b") for path in paths)
            inner = behaviour.workflow_behind(shape) if may_hand_off else behaviour.subgraph
            hosts = tool_nodes(inner) if inner and may_hand_off and not isinstance(inner, Host) else []
            for graph in filter(None, (inner, *hosts)):
                yield from (way for node in graph.nodes for way in node.behaviour.exits if _surely_leaves(way))


def _surely_leaves(way: Exit) -> bool:
    """`to_parent` also holds where `graph` isn't known, or may be `None`."""
    commands = (shape for shape, _ in spread_out(way.returned.shape) if is_command(shape))
    graphs = filter(None, (command.argument(None, "graph") for command in commands))
    return way.to_parent and all(graph.kind == "constant" for graph in graphs)


def _run_by(node: Behaviour) -> Iterator[Shape]:
    yield node.shape
    for call in node.calls(INVOKING_METHODS, hints=()) if node.names_a_call(INVOKING_METHODS) else ():
        # The command travels as an exception, so a handler may stop it.
        if call.receiver and not call.handlers:
            yield call.receiver.so_far
