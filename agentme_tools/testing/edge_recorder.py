"""Watching which edges the graphs of this process take, by listening to the writers that LangGraph compiles."""

import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send

from agentme_tools.runtime.compat import MOVED, warn_moved
from agentme_tools.runtime.compat.langgraph import listen_to_join, listen_to_node
from agentme_tools.testing.edge_coverage import GraphRecord, Site

_SITES = "_agentme_sites"


@dataclass
class EdgeRecorder:
    """`is_own` tells the project's files from those of libraries, whose graphs are not measured."""

    is_own: Callable[[str], bool]
    records: dict[object, GraphRecord] = field(default_factory=dict)

    @contextmanager
    def recording(self) -> Iterator[None]:
        construct, compile_graph = StateGraph.__init__, StateGraph.compile

        @functools.wraps(construct)
        def construct_and_locate(builder: Any, *args: Any, **kwargs: Any) -> None:
            construct(builder, *args, **kwargs)
            setattr(builder, _SITES, self._construction_sites(builder))

        @functools.wraps(compile_graph)
        def compile_and_listen(builder: Any, *args: Any, **kwargs: Any) -> Any:
            graph = compile_graph(builder, *args, **kwargs)
            if sites := getattr(builder, _SITES, None):
                shape = (sites, frozenset(builder.nodes), frozenset(builder.edges))
                try:
                    _listen(graph, builder, self.records.setdefault(shape, GraphRecord(sites)))
                except MOVED:
                    warn_moved("LangGraph", "the edges that tests take are not seen, and count as missed")
            return graph

        StateGraph.__init__, StateGraph.compile = construct_and_locate, compile_and_listen  # type: ignore[method-assign,assignment]
        try:
            yield
        finally:
            StateGraph.__init__, StateGraph.compile = construct, compile_graph  # type: ignore[method-assign]

    def _construction_sites(self, builder: object) -> tuple[Site, ...]:
        """The project's calls that led here, innermost first; none if a library made the builder."""
        sites: list[Site] = []
        frame = inspect.currentframe()
        while frame := frame and frame.f_back:
            code, module = frame.f_code, frame.f_globals.get("__name__")
            in_constructor = code.co_name == "__init__" and frame.f_locals.get("self") is builder
            if not sites and (module in (__name__, "typing") or in_constructor):
                continue
            if not self.is_own(code.co_filename):
                break
            sites.append(Site(code.co_filename, frame.f_lineno, code.co_qualname))
        return tuple(sites)


def _listen(graph: Any, builder: Any, record: GraphRecord) -> None:
    record.nodes.update(builder.nodes)
    record.declare(builder.edges, "static")
    for sources, target in builder.waiting_edges:
        record.declare([(source, target) for source in sources], "static")
    for name, node in builder.nodes.items():
        record.declare(((name, target) for target in node.ends or ()), "goto")
    for source, branches in builder.branches.items():
        for branch in branches.values():
            record.declare(((source, target) for target in (branch.ends or {}).values()), "conditional")
            if not branch.ends:
                record.open_routers.add(source)

    for name in (START, *builder.nodes):
        on_route = functools.partial(_take, record, name, kind="conditional")
        listen_to_node(graph, name, _output_listener(name, builder, record), on_route)
    for sources, target in builder.waiting_edges:
        if target != END:
            edges = [(source, target) for source in sources]
            listen_to_join(graph, sources, target, functools.partial(record.take, edges, "static"))


def _output_listener(name: str, builder: Any, record: GraphRecord) -> Callable[[Any], None]:
    """Called when the node has returned. A `Command` for the parent graph arrives at the parent's node."""
    targets = [target for source, target in builder.edges if source == name]
    targets += [END for sources, target in builder.waiting_edges if target == END and name in sources]

    def listen(output: Any) -> None:
        record.take(((name, target) for target in targets), "static")
        if isinstance(output, Send):
            _take(record, name, [output], "goto")
        for part in output if isinstance(output, list | tuple) else [output]:
            if isinstance(part, Command) and part.graph != Command.PARENT:
                _take(record, name, [part.goto] if isinstance(part.goto, str | Send) else part.goto, "goto")

    return listen


def _take(record: GraphRecord, source: str, destinations: Sequence[object], kind: str) -> None:
    for destination in destinations:
        target = destination.node if isinstance(destination, Send) else destination
        if isinstance(target, str) and record.has_node(target):
            record.take([(source, target)], "send" if isinstance(destination, Send) else kind)
