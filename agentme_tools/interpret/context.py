"""Where evaluation stands: scopes and what is defined in them, conditions in force, and calls under way."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from agentme_tools.files.text import Place, SourceFile
from agentme_tools.interpret import limits
from agentme_tools.interpret.guards import ALWAYS, TRUTHY, Condition, Guard
from agentme_tools.interpret.library import Library
from agentme_tools.interpret.values import NO_ARGUMENTS, Arguments, CutOff, Deferred, Module, Unknown, Value
from agentme_tools.source import syntax
from agentme_tools.source.project import Project

_tuple = tuple.__new__
"""Makes a named tuple in half the time that calling its class takes, which tells where millions are made."""


class Moment(NamedTuple):
    """A statement of a module's top level. What it sets off, however late, sees the names as they were then."""

    module: Scope
    statement: int


class Fault(NamedTuple):
    """An exception of the interpreter's own, and the code that it was following."""

    place: Place
    error: Exception


class Scope:
    owner: Class | None = None
    """The class whose body this is."""
    is_traced = False
    """It belongs to a traced call, so a function defined here can reach that call's stand-ins."""
    postpones_annotations = False
    rebound: frozenset[str] = frozenset()

    def __init__(self, file: SourceFile, parent: Scope | None = None) -> None:
        self.file, self.parent = file, parent
        self.module: Scope = parent.module if parent else self
        self.names: dict[str, Value] = {}
        self.declared_outer: set[str] = set()
        self.star_imports: list[Module | Unknown] = []
        self.replaced: dict[str, list[tuple[int, Value]]] = {}
        """The values of a module's names that were bound again, each with the statement that did so."""
        self.typing_only: set[str] = set()
        """Names that are imported under `if TYPE_CHECKING:`."""

    def value_of(self, name: str, moment: Moment | None) -> Value:
        """What a name that this scope holds is bound to, or was at `moment`."""
        if moment and moment.module is self:
            for replaced_at, value in self.replaced.get(name, ()):
                if replaced_at >= moment.statement:
                    return value
        return self.names[name]

    def holder_of(self, name: str) -> Scope | None:
        scope: Scope | None = self
        while scope is not None and name not in scope.names:
            scope = scope.parent
        return scope


class Function(Value):
    binding = "method"
    """`method`, `static`, `class` or `property`."""
    wraps: Value | None = None
    renamed: Value | None = None
    decorators: tuple[Unknown, ...] = ()
    """Those from outside the project."""
    receiver: Value | None = None
    owner: Class | None = None
    defined_at: Moment | None = None

    def __init__(self, facts: syntax.Function, scope: Scope, find_defaults: Callable[[], dict[str, Value]]) -> None:
        self.facts, self.scope, self._find_defaults = facts, scope, find_defaults
        self.place = Place(scope.file, facts.start, facts.end)

    @cached_property
    def defaults(self) -> dict[str, Value]:
        return self._find_defaults()

    def changed(self, **fields: object) -> Function:
        twin = object.__new__(Function)
        twin.__dict__.update(self.__dict__, **fields)
        return twin


class Declared(NamedTuple):
    """An annotated name in a class's body."""

    place: Place
    annotation: Value
    written: tuple[syntax.Expr, Scope] | None = None
    """The annotation's expression, and where its names are looked up."""


class Class(Value):
    members: Scope | None = None
    """Its body's names; the body is evaluated on first use."""
    lineage: list[Value] | None = None
    setters: dict[str, list[syntax.Function]] | None = None

    def __init__(self, name: str, place: Place, body: list[syntax.Statement], scope: Scope, context: Context) -> None:
        self.name, self.place, self.body, self.scope, self.made_in = name, place, body, scope, context
        self.bases = NO_ARGUMENTS
        self.decorators: list[Value] = []
        self.declared: dict[str, Declared] = {}
        self.views: dict[Hashable, Any] = {}
        """What the layers above have worked out from it, kept for as long as it lives."""


class Run:
    """One evaluation from one starting point: a module's top level, an entry point, or a traced call."""

    def __init__(self, steps: int) -> None:
        self.steps_left = steps
        """Once they are spent, no further call is followed."""
        self.is_paused = False
        """A traced call is over, and each call of it that is asked for now is a query of its own."""
        self.cut_offs: dict[Place, str] = {}
        """Where work was left undone, and why."""
        self.follows_effects = True
        """False where only eager calls matter."""
        self.defined: list[Function | Class] = []
        self.executed: set[syntax.Function] = set()
        self.uses: list[Use] = []

    @property
    def is_overdrawn(self) -> bool:
        """Even the bodies under way took too long: loops and alternatives now give unknown values."""
        return self.steps_left < -limits.OVERDRAFT


class Catch(NamedTuple):
    """An `except` clause, or a `with suppress(...)`."""

    place: Place
    caught: Value | None
    reraises: bool


class Use(NamedTuple):
    """One thing that code does with a value."""

    style: str
    """`attribute`, `item`, `store`, `contains`, `compare`, `operand`, `call`, `await`, `loop`, `unpack`, `discard`,
    `match` against a pattern, or `exit` from its `with`."""
    subject: Value
    result: Value
    place: Place
    context: Context
    name: str = ""
    """That of the attribute or the operator, or the last one before a call's brackets."""
    arguments: Arguments = NO_ARGUMENTS
    """A call's; an item's key; the other side of an operator; the parts that unpacking gives."""
    receiver: Value | None = None
    """What a method is called on."""


class Trace:
    """The calls and returns of a callback, which a library may run at any time or never."""

    def __init__(self) -> None:
        self.calls: list[Use] = []
        self.declared: dict[Hashable, Value] = {}
        """The annotations that variables, fields and returns give to unknown values, by the value's subject."""
        self.returns: list[tuple[int, syntax.Function, Returned]] = []
        """Each with the depth of its call and its function."""


class Activation(NamedTuple):
    function: Function
    arguments: Arguments
    place: Place


class Evaluator(Protocol):
    """What the parts of the interpreter need of the whole, which is a `World`.

    Python's constructs nest in each other freely. Each part evaluates what is nested in it through `rules`, so none
    imports another for that.
    """

    project: Project
    library: Library[Context]
    rules: dict[type, Callable[[Frame, Any], Any]]
    """How each kind of statement and expression is evaluated."""
    objects: list[Unknown]
    faults: list[Fault]
    cut_offs: dict[Place, str]
    module_runs: dict[Path, Run]
    eager_functions: set[syntax.Function]

    def new_context(self) -> Context: ...

    def is_eager(self, callee: Function | Class | Deferred) -> bool: ...

    def may_call(self, function: Function, words: tuple[str, ...]) -> bool: ...

    def run_import(self, scope: Scope, statement: syntax.Import) -> None: ...

    def member_of(self, module: Module, name: str, place: Place) -> Value: ...

    def undefined_name(self, scope: Scope, name: str, place: Place) -> Value: ...


class Context(NamedTuple):
    world: Evaluator
    run: Run
    guard: Guard = ALWAYS
    stack: tuple[Activation, ...] = ()
    catches: tuple[tuple[Catch, ...], ...] = ()
    """The clauses of each enclosing `try`, outermost first."""
    repeated: bool = False
    """Inside a loop that runs an unknown number of times."""
    trace: Trace | None = None
    moment: Moment | None = None

    def under(self, guard: Guard) -> Context:
        return self if guard <= self.guard else self.guarded_by(self.guard | guard)

    def guarded_by(self, guard: Guard) -> Context:
        world, run, own, stack, catches, repeated, trace, moment = self
        return self if guard is own else _tuple(Context, (world, run, guard, stack, catches, repeated, trace, moment))

    def cut_off(self, place: Place, reason: str = "following it takes too many steps") -> CutOff:
        """Note that a budget ran out at `place`. Gives the value that stands for what wasn't followed."""
        if reason not in self.run.cut_offs.values():
            self.run.cut_offs[place] = self.world.cut_offs[place] = reason
        return CutOff(place, reason)

    def record(self, use: Use) -> None:
        if len(self.run.uses) < limits.USES_PER_RUN:
            self.run.uses.append(use)
        else:
            self.cut_off(use.place, "it has too many calls and operations")

    def note_fault(self, place: Place, error: Exception) -> None:
        """An exception of ours costs only what was being followed."""
        self.world.faults.append(Fault(place, error))
        self.cut_off(place, f"agentme failed on it ({type(error).__name__})")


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

    def evaluate(self, expression: syntax.Expr) -> Value:
        context = self.context
        context.run.steps_left -= 1
        value: Value = context.world.rules[type(expression)](self, expression)
        return value

    def execute(self, body: list[syntax.Statement]) -> None:
        rules = self.context.world.rules
        for statement in body:
            if not self.alive:
                return
            rules[type(statement)](self, statement)

    def note(self, style: str, subject: Value, result: Value, place: Place, name: str = "", *given: Value) -> None:
        """Record a `Use` other than a call."""
        arguments = NO_ARGUMENTS.after(*given) if given else NO_ARGUMENTS
        self.context.record(_tuple(Use, (style, subject, result, place, self.context, name, arguments, None)))

    def place(self, span: syntax.Expr | syntax.Jump | syntax.Handler) -> Place:
        return _tuple(Place, (self.scope.file, span.start, span.end))


def fresh_condition(value: Hashable = TRUTHY) -> Condition:
    """A condition that is related to no other."""
    return Condition(object(), value, True)
