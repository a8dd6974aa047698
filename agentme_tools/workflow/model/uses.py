"""What code does with a value, and then with what that gives: calls, reads, loops and awaits."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property

from agentme_tools.files.text import Place
from agentme_tools.interpret import context, stand_ins
from agentme_tools.interpret.choices import resolve
from agentme_tools.interpret.context import Function, Run
from agentme_tools.interpret.objects import RecordedCall, Sequence, StandIn
from agentme_tools.interpret.values import OPEN, Choice, Const, Deferred, Unknown, Value
from agentme_tools.workflow.libraries.langgraph import Compiled
from agentme_tools.workflow.model.schema import field_default
from agentme_tools.workflow.model.shapes import Shape

_CALLBACK_DECORATOR = re.compile(r"(?:\w+\.)*(?:tool|task|entrypoint)\b")
_ASYNC_FOR = re.compile(r"async\s+for[\s(]*$")


class Use:
    def __init__(self, made: context.Use, log: UseLog, *, is_passed: bool = False) -> None:
        self._made, self._log = made, log
        self.is_passed = is_passed
        """It is a call, found by a value that is one of its arguments."""
        self.style, self.name, self.place = made.style, made.name, made.place
        """See `interpret.context.Use`."""
        self.guard = made.context.guard
        self.in_try = bool(made.context.catches)
        self.complete = made.arguments.complete
        """False after a `*` or `**` of something unknown."""

    @cached_property
    def subject(self) -> Shape:
        return Shape(self._made.subject, self.guard)

    @cached_property
    def result(self) -> Shape:
        return Shape(self._made.result, self.guard)

    @cached_property
    def receiver(self) -> Shape | None:
        return self._made.receiver and Shape(self._made.receiver, self.guard)

    def argument(self, position: int | None, *names: str) -> Shape | None:
        found = self._made.arguments.value(position, *names)
        return found and Shape(found, self.guard)

    def argument_place(self, position: int | None, *names: str) -> Place:
        found = self._made.arguments.get(position, *names)
        return found.place if found else self.place

    @cached_property
    def positional(self) -> list[Shape]:
        return [Shape(given.value, self.guard) for given in self._made.arguments.positional]

    @cached_property
    def keywords(self) -> dict[str, Shape]:
        return {name: Shape(given.value, self.guard) for name, given in self._made.arguments.keywords.items()}

    def keyword_place(self, name: str) -> Place:
        """Where a keyword's name is written, or the `**` argument that holds it."""
        value = self.argument_place(None, name)
        written = re.compile(rf"\b{re.escape(name)}(?=\s*=[\s(]*$)").search(
            value.file.text, self.place.start, value.start
        )
        return Place(value.file, *written.span()) if written else value

    @property
    def is_async_loop(self) -> bool:
        return _ASYNC_FOR.search(self.place.file.text, max(0, self.place.start - 40), self.place.start) is not None

    @property
    def is_discarded(self) -> bool:
        """Whether this call stands as a statement."""
        return any(use.place == self.place for use in self._log.named("discard"))

    @property
    def expects_error(self) -> bool:
        """Whether a handler around it names one of the errors that a wrong key, attribute or type gives."""
        caught = (Shape(catch.caught) for catches in self._made.context.catches for catch in catches if catch.caught)
        kinds = (kind for shape in caught for kind in (shape, *(element.shape for element in shape.so_far.elements)))
        return any(kind.so_far.is_from("builtins", "KeyError", "AttributeError", "TypeError") for kind in kinds)

    @property
    def functions(self) -> list[Function]:
        """Those whose calls are under way, outermost first."""
        return [activation.function for activation in self._made.context.stack]

    @property
    def callers(self) -> list[Place]:
        """The calls that lead here from where evaluation started, outermost first."""
        stack = self._made.context.stack
        return [activation.place for activation in stack if activation.place != activation.function.place]

    @property
    def in_async_function(self) -> bool:
        return any(function.facts.is_async for function in self.functions[-1:])

    @property
    def async_function(self) -> Function | None:
        """The innermost async function that is under way."""
        return next((function for function in reversed(self.functions) if function.facts.is_async), None)

    @property
    def at_top_level(self) -> bool:
        return not self._made.context.stack

    @property
    def in_script(self) -> bool:
        """It stands at a module's top level or in `main`, which no callback calls."""
        return all(function.facts.name == "main" for function in self.functions[-1:])

    @property
    def may_be_in_callback(self) -> bool:
        """It is `in_callback`, or in a function whose name, parameters or decorators are those of a callback."""
        return self.in_callback or any(map(_is_like_callback, self.functions))

    @property
    def in_callback(self) -> bool:
        """It was reached by following a node, a tool or a hook."""
        return self._made.context.trace is not None

    @property
    def function(self) -> Function | None:
        """The project's function that it calls, if no other file has to be read to tell."""
        return self._made.subject if isinstance(self._made.subject, Function) else None

    @property
    def receivers_default(self) -> Shape | None:
        """For a method of `settings.prompt`: the default that the class of `settings` declares for that field."""
        read = self._log.giving(self._made.receiver) if self._made.receiver else None
        return field_default(read.subject, read.name) if read else None

    @property
    def calls_task(self) -> bool:
        """Whether it calls a `@task`. Another file is read to tell only if it names one."""
        callee = self._made.subject
        if isinstance(callee, Deferred):
            home, project = callee.home, self._made.context.world.project
            if not (home and callee.name and project.mentions(home, ["langgraph.func"])):
                return False
        return self.subject.kind == "task"

    def follow(self) -> None:
        """Enter the project's function that it calls, so that the uses in there are logged too."""
        resolve(self._made.result)

    @property
    def is_given_state(self) -> bool:
        """Whether its first argument is the state or a part of it, or a list that holds one."""
        first = self._made.arguments.value(0, "input")
        items = [item.value for item in first.items] if isinstance(first, Sequence) else []
        return any(stand_ins.parts_in(value) for value in (first, *items) if value)

    @property
    def has_known_argument(self) -> bool:
        """Whether it passes anything but unknown parameters and what is derived from them."""
        return any(not isinstance(value, Unknown) or value.name for value in self._made.arguments.values)

    @property
    def passes_graph(self) -> bool:
        """Whether it gives a compiled graph to the project's own code. No other file is read to tell."""
        is_own = isinstance(self._made.subject, Function | Deferred)
        return is_own and any(isinstance(value, Compiled) for value in self._made.arguments.values)

    @property
    def calls_graph(self) -> bool:
        """Whether what it calls is a compiled graph. No other file is read to tell."""
        return isinstance(self._made.subject, Compiled)

    @property
    def outside_callee(self) -> str | None:
        """The dotted name of what it calls, if that is from outside the project. No other file is read to tell."""
        return self._made.subject.name if isinstance(self._made.subject, Unknown) else None

    def is_on(self, parameter: Place) -> bool:
        """Whether its subject is the unknown parameter whose name stands there."""
        return self._made.subject.place == parameter

    def follows_exit_of(self, bound: Shape) -> bool:
        """Whether the `with` block that gave a value has ended before this use."""
        return self._log.has_exited(bound.value, self._made)

    def of(self, shape: Shape) -> list[Use]:
        """What the same run does with a value, such as this use's result. Calls that are given it are among them."""
        return self._log.of(shape)


class UseLog:
    """The uses of one run. It grows whenever something that the run deferred is resolved."""

    def __init__(self, run: Run) -> None:
        self._made = run.uses
        self._by_value: dict[Value, list[tuple[context.Use, Value]]] = defaultdict(list)
        self._indexed = 0

    def named(self, style: str, names: Collection[str] | None = None) -> Iterator[Use]:
        """The uses of one style, by default whatever their name. Those logged during the iteration are included."""
        return (Use(made, self) for made in self._made if made.style == style and (names is None or made.name in names))

    def giving(self, value: Value) -> Use | None:
        """The read of an attribute that gave a value."""
        return next(
            (Use(made, self) for made in self._made if made.result is value and made.style == "attribute"), None
        )

    def giving_state(self, path: tuple[str, ...]) -> list[Use]:
        """The reads of one part of the state."""
        reads = (Use(made, self) for made in self._made if isinstance(made.result, StandIn))
        return [read for read in reads if read.result.path == path]

    def recorded(self, call: RecordedCall) -> Use:
        """A call on a library's object, with its arguments as that recorded them."""
        calls = (made for made in reversed(self._made) if made.style == "call" and made.place == call.place)
        fallback = context.Use("call", Unknown(call.place), Unknown(call.place), call.place, call.context)
        made = next((made for made in calls if made.context.stack is call.context.stack), fallback)
        return Use(made._replace(name=call.method, arguments=call.arguments, context=call.context), self)

    def has_exited(self, bound: Value, call: context.Use) -> bool:
        """Helpers are followed late, so the order that counts is that within the function that has the block."""
        for index, made in enumerate(self._made):
            if made.style != "exit" or resolve(made.result) is not bound:
                continue
            block, stack = made.context.stack, call.context.stack
            if block and block[-1].function.facts.is_generator:
                return False
            if len(stack) < len(block) or (block and stack[len(block) - 1] is not block[-1]):
                return True
            leading = stack[len(block)].place if stack[len(block) :] else call.place
            return not any(earlier.place == leading for earlier in self._made[:index])
        return False

    def of(self, shape: Shape) -> list[Use]:
        for made in self._made[self._indexed :]:
            for value in (made.subject, *(made.arguments.values if made.style == "call" else ())):
                for alias in _aliases(value):
                    self._by_value[alias].append((made, value))
        self._indexed = len(self._made)
        aliases = _aliases(shape.raw)
        found = {id(made): (made, value) for alias in aliases for made, value in self._by_value.get(alias, ())}
        return [
            Use(made, self, is_passed=value is not made.subject)
            for made, value in found.values()
            if _is_only(value, aliases)
        ]


def _is_like_callback(function: Function) -> bool:
    facts = function.facts
    names = [parameter.name.id for parameter in facts.parameters if parameter.name.id not in ("self", "cls")]
    decorators = (function.scope.file.text[written.start : written.end] for written in facts.decorators)
    is_decorated = any(map(_CALLBACK_DECORATOR.match, decorators))
    return is_decorated or names[:1] == ["state"] or "runtime" in names or facts.name in ("_run", "_arun")


def _aliases(value: Value) -> dict[Value, None]:
    """The objects that stand for a value or one of its alternatives, without resolving any. Constants are left out."""
    if type(value) not in OPEN:
        return {} if type(value) is Const else {value: None}
    found: dict[Value, None] = {}
    pending = [value]
    while pending:
        if (value := pending.pop()) not in found and type(value) is not Const:
            found[value] = None
            if type(value) is Choice:
                pending += [option for _, option in value.options]
            elif type(value) is Deferred and value.result:
                pending.append(value.result)
    return found


def _is_only(value: Value, aliases: dict[Value, None]) -> bool:
    """Where a variable may hold something else, a condition that the source doesn't show may tell them apart."""
    if value in aliases or isinstance(value, Const):
        return True
    if isinstance(value, Choice):
        return all(_is_only(option, aliases) for _, option in value.options)
    return isinstance(value, Deferred) and value.result is not None and _is_only(value.result, aliases)
