"""Where evaluation stands: names in scope, conditions in force, calls under way, and what is being recorded."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple

from agentme_tools.files.text import Place, SourceFile
from agentme_tools.interpret.guards import ALWAYS, TRUTHY, Condition, Guard
from agentme_tools.interpret.values import Arguments, Class, Function, Module, Unknown, Value
from agentme_tools.source import syntax

if TYPE_CHECKING:
    from agentme_tools.interpret.world import World

_OVERDRAFT = 6_000


class Scope:
    owner: Class | None = None
    """The class whose body this is."""
    is_in_node = False
    """It belongs to a node's call, so a function defined here can reach the state."""
    postpones_annotations = False
    rebound: frozenset[str] = frozenset()

    def __init__(self, file: SourceFile, parent: Scope | None = None) -> None:
        self.file, self.parent = file, parent
        self.module: Scope = parent.module if parent else self
        self.names: dict[str, Value] = {}
        self.declared_outer: set[str] = set()
        self.star_imports: list[Module | Unknown] = []
        self.typing_only: set[str] = set()
        """Names that are imported under `if TYPE_CHECKING:`."""

    def holder_of(self, name: str) -> Scope | None:
        scope: Scope | None = self
        while scope is not None and name not in scope.names:
            scope = scope.parent
        return scope


class Run:
    """One evaluation from one starting point: a module's top level, a function that builds a graph, or a node."""

    def __init__(self, steps: int) -> None:
        self.steps_left = steps
        """Once they are spent, no further call is followed."""
        self.follows_effects = True
        """False where only calls that lead to a graph matter."""
        self.defined: list[Function | Class] = []
        self.executed: set[syntax.Function] = set()

    @property
    def is_overdrawn(self) -> bool:
        """Even the bodies under way took too long: loops and alternatives now give unknown values."""
        return self.steps_left < -_OVERDRAFT


class Catch(NamedTuple):
    """An `except` clause, or a `with suppress(...)`."""

    place: Place
    caught: Value | None
    reraises: bool


class Read(NamedTuple):
    path: tuple[str, ...]
    style: str
    """`item`, `get`, `attribute` or `contains`."""
    place: Place
    context: Context
    key: Value | None = None
    direct: bool = False


class Mutation(NamedTuple):
    path: tuple[str, ...]
    style: str
    """`assign`, `delete`, or the name of a method that changes a value in place."""
    place: Place
    context: Context


class CallMade(NamedTuple):
    name: str
    callee: Value
    receiver: Value | None
    arguments: Arguments
    result: Value
    place: Place
    context: Context


class Trace:
    """What a node or a router does, as it is evaluated."""

    def __init__(self) -> None:
        self.reads: list[Read] = []
        self.mutations: list[Mutation] = []
        self.read_back: set[Hashable] = set()
        self.comparisons: list[tuple[tuple[str, ...], Value, Place]] = []
        self.escapes: list[tuple[tuple[str, ...], Place]] = []
        self.calls: list[CallMade] = []
        self.returns: list[tuple[int, syntax.Function, Returned]] = []
        """Each with the depth of its call and its function."""


class Activation(NamedTuple):
    function: Function
    arguments: Arguments
    place: Place


class Context(NamedTuple):
    world: World
    run: Run
    guard: Guard = ALWAYS
    stack: tuple[Activation, ...] = ()
    catches: tuple[tuple[Catch, ...], ...] = ()
    """The clauses of each enclosing `try`, outermost first."""
    repeated: bool = False
    """Inside a loop that runs an unknown number of times."""
    trace: Trace | None = None

    def under(self, guard: Guard) -> Context:
        return self if guard <= self.guard else self._replace(guard=self.guard | guard)


class Returned(NamedTuple):
    value: Value
    place: Place
    guard: Guard
    implicit: bool = False


class Frame:
    """A body being evaluated."""

    def __init__(self, scope: Scope, context: Context) -> None:
        self.scope, self.context = scope, context
        self.alive = True
        self.returns: list[Returned] = []
        self.yields: list[tuple[Value, Context]] = []
        self.loop_exits: list[tuple[str, Guard, dict[str, Value]]] = []

    def place(self, span: syntax.Expr | syntax.Jump | syntax.Handler) -> Place:
        return Place(self.scope.file, span.start, span.end)


def fresh_condition(value: Hashable = TRUTHY) -> Condition:
    """A condition that is related to no other."""
    return Condition(object(), value, True)
