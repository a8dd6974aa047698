"""What a function does when a library calls it: its returns, its reads and changes of the state, and its calls."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.interpret import calls, limits, stand_ins
from agentme_tools.interpret.choices import resolve, resolved_so_far
from agentme_tools.interpret.context import Catch, Context, Function, Moment, Returned, Run, Trace, Use
from agentme_tools.interpret.objects import Usage
from agentme_tools.interpret.values import NO_ARGUMENTS, Argument, Arguments, Const, CutOff, Deferred, Unknown, Value
from agentme_tools.workflow.libraries.langgraph import END, state_usage
from agentme_tools.workflow.model import callables, effects
from agentme_tools.workflow.model.domains import Domains
from agentme_tools.workflow.model.effects import Call, Comparison, Handler, Mutation, Read, Return
from agentme_tools.workflow.model.schema import Schema
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.signature import Signature
from agentme_tools.workflow.model.uses import UseLog

_TRANSPARENT_DECORATORS = frozenset(
    "abstractmethod beartype cache classmethod deprecated final hook_config instrument judge lru_cache "
    "no_type_check observe op override retry start_as_current_span staticmethod trace traceable track typechecked "
    "validate_call".split()
)
"""They leave what a function returns as it is; `judge` is accounted for in `updates`."""


class Definition(NamedTuple):
    """Something that has a name in the source."""

    name: str
    place: Place


class Body:
    """A callback, such as a node. It is followed on first use, with its helpers, wrappers and decorators."""

    def __init__(self, action: Argument, context: Context) -> None:
        self.shape = Shape(action.value, context.guard)
        """What was passed to the library."""
        self.place = action.place
        self.project = context.world.project
        self.moment: Moment | None = None
        """When it is called, if a top level does that; else it sees every module's names as they end up."""
        self._context = context
        self._run = Run(limits.STEPS_PER_TRACE)
        self._schema: Schema | None = None
        self._state = state_usage()
        self._callee = callables.identify(self.shape.value)
        self.kind = self._callee.kind
        """See `callables.Callee`."""
        self._function = self._callee.function and callables.innermost(self._callee.function)

    @property
    def definition(self) -> Definition | None:
        """The function behind it, under any decorators that use `functools.wraps`."""
        return self._function and Definition(self._function.facts.name, self._function.place)

    @property
    def name(self) -> str | None:
        return self._function and self._function.facts.name

    @property
    def is_closure(self) -> bool:
        """The function is defined inside another, as a factory's or a decorator's is."""
        return self._function is not None and self._function.scope.parent is not None

    @property
    def is_wrapped(self) -> bool:
        """A decorator of the project stands between LangGraph and the function."""
        return self._function is not self._callee.function

    @property
    def is_async(self) -> bool:
        """It can only be awaited."""
        outer = self._callee.function
        if self.kind == "runnable" and self.shape.argument(1, "afunc"):
            return False
        return outer is not None and outer.facts.is_async and self._is_transparent

    @cached_property
    def decorators(self) -> list[Shape]:
        """Those from outside the project."""
        layers = dict.fromkeys(filter(None, (self._callee.function, self._function)))
        return [Shape(each) for layer in layers for each in layer.decorators]

    @property
    def has_judge_decorator(self) -> bool:
        return any(each.is_from("agentme_tools", "judge", "judge()") for each in self.decorators)

    @cached_property
    def _is_transparent(self) -> bool:
        names = ((each.name or "").removesuffix("()").rpartition(".")[2] for each in self.decorators)
        return _TRANSPARENT_DECORATORS.issuperset(names)

    @cached_property
    def signature(self) -> Signature | None:
        outer = self._callee.function
        if not (self._function and outer and self._callee.target and self._is_transparent):
            return None
        return Signature(
            self._function, self._callee.target, outer.receiver is not None, self._context.world.new_context()
        )

    @property
    def followed(self) -> bool:
        """Whether there is a body to follow. If not, nothing is known of its returns, reads and calls."""
        return self._callee.target is not None and bool(self._function and self._function.facts.body)

    def _arguments(self, context: Context) -> Arguments:
        """What the library calls it with. Parameters that are left out are unknown."""
        return NO_ARGUMENTS._replace(complete=False)

    def _state_stand_in(self, context: Context, schema: Schema | None) -> Value:
        """A state whose use is recorded in `reads`, `mutations` and the like."""
        self._schema = schema
        return stand_ins.mapping(context, self._state, self.place, schema.owner if schema else None)

    @cached_property
    def _trace(self) -> Trace:
        trace = Trace()
        if self._callee.target is None or self._function is None or not self.followed:
            return trace
        context = Context(self._context.world, self._run, self._context.guard, trace=trace, moment=self.moment)
        try:
            calls.call_now(context, self._callee.target, self._arguments(context), self.place)
        except Exception as error:
            context.note_fault(self.place, error)
            trace.returns = [(0, self._function.facts, Returned(Unknown(self.place), self.place, context.guard))]
            self._state.escapes.append(((), self.place))
        self._run.is_paused = True
        return trace

    @property
    def uses(self) -> list[Use]:
        """All that it does with any value."""
        _ = self._trace
        return self._run.uses

    @cached_property
    def log(self) -> UseLog:
        """Everything that it does with any value."""
        _ = self._trace
        return UseLog(self._run)

    @property
    def text(self) -> str:
        """The source of its function's body, which costs nothing to search."""
        return self._function.facts.lazy_body.text if self._function else ""

    def may_read(self, key: str) -> bool:
        """Whether a file that it runs through reads a key or an attribute of this name, or declares such a field."""
        paths = dict.fromkeys(use.place.path for use in self.log.named("call"))
        pattern = rf"""(?:\[|get\(\s*)["']{key}["']|\.{key}\b|\n\s+{key}:"""
        own = [self.definition.place.path] if self.definition else []
        return any(self.project.matches(path, pattern) for path in (*own, *paths))

    @property
    def _usage(self) -> Usage:
        _ = self._trace
        return self._state

    @cached_property
    def returns(self) -> list[Return]:
        if self.shape.is_from("langgraph", "tools_condition"):
            return [Return(Shape(Const(name, self.place), self.shape.guard), self.place) for name in ("tools", END)]
        unknown = [Return(Shape(Unknown(self.place)), self.place)]
        try:
            traced = self._returns_traced() if self.followed else unknown
        except Exception as error:
            Context(self._context.world, self._run).note_fault(self.place, error)
            return unknown
        if self._is_transparent or not self.followed:
            return traced
        # A decorator from outside may return anything, but it hardly rewrites an update's keys or a `goto`.
        return [found for found in traced if found.shape.kind == "dict" or effects.is_command(found.shape)] + unknown

    def _returns_traced(self) -> list[Return]:
        outermost = [each for depth, _, each in self._trace.returns if depth == 0]
        own = [
            each
            for depth, facts, each in self._trace.returns
            if depth and self._function and facts is self._function.facts
        ]
        found, domains = [], Domains(self._schema, self._trace.declared)
        for returned in outermost:
            for option in Shape(returned.value, returned.guard).options:
                if option.constant is None and domains.exhausts(option.guard):
                    continue
                # Through a decorator, point at the function's own `return`.
                origin = next(
                    (each for each in own if each.guard <= option.guard and _may_be(each.value, option)), returned
                )
                found.append(Return(option, origin.place, origin.implicit))
        return found

    @property
    def cut_offs(self) -> dict[Place, str]:
        """Where a budget ran out, or the interpreter failed, in following it and what it returns."""
        returned = [shape for found in self.returns for shape, _ in effects.spread_out(found.shape)]
        cut = {shape.place: shape.value.reason for shape in returned if isinstance(shape.value, CutOff)}
        return self._run.cut_offs or cut

    def is_from_helper(self, shape: Shape) -> bool:
        """Whether a returned value is what another function returned to this one."""
        own = self._function and self._function.facts
        return any(
            depth and facts is not own and _may_be(each.value, shape)
            for depth, facts, each in list(self._trace.returns)
        )

    def mentions(self, pattern: str) -> bool:
        """Whether a regular expression matches the text of its function, or of a helper that was entered."""
        _ = self._trace
        return any(re.search(pattern, function.lazy_body.text) for function in self._run.executed)

    def _code_mentions(self, *words: str) -> bool:
        """Whether a word is in the code of a file that it runs through, or that holds a tool or function it uses."""
        used = [self.shape, *(option for each in self.returns for option, _ in effects.spread_out(each.shape))]
        paths = {self.place.path, *(made.place.path for made in self._trace.calls)}
        paths |= {part.place.path for shape in used for part in shape.ingredients()}
        return any(self.project.matches(path, "|".join(map(re.escape, words))) for path in sorted(paths))

    @cached_property
    def reads(self) -> list[Read]:
        return [
            Read(
                *each[:3],
                each.context.guard,
                bool(each.context.catches),
                getattr(each.key, "literals", ()),
                each.direct,
            )
            for each in self._usage.reads
        ]

    @property
    def mutations(self) -> list[Mutation]:
        return [Mutation(*each[:3], each.context.guard) for each in self._usage.mutations]

    def reads_back(self, key: str) -> bool:
        """Whether it reads a key of the state after assigning it."""
        return key in self._usage.read_back

    @property
    def comparisons(self) -> list[Comparison]:
        """Each `==`, `in`, `match` or dict look-up between a part of the state and another value."""
        return [Comparison(path, Shape(other), place) for path, other, place in self._usage.comparisons]

    @property
    def escapes(self) -> list[tuple[tuple[str, ...], Place]]:
        """The parts of the state that go where they can't be followed; `()` is the whole."""
        return self._usage.escapes

    def names_a_call(self, names: Collection[str]) -> bool:
        """Whether the function's own text calls one of these. Unlike `calls`, this follows and parses nothing."""
        return self._function is not None and not set(names).isdisjoint(self._function.facts.calls)

    def calls(self, names: Collection[str] | None, *, hints: Collection[str] | None = None) -> Iterator[Call]:
        """Its calls to functions and methods with these names (None for all), also those that its helpers make.

        A helper is followed only if its file mentions one of `hints`, which by default are the names.
        """
        hints = names if hints is None else hints
        for made in self._trace.calls:  # Following a helper appends to this list.
            callee = resolved_so_far(made.subject)
            name = (callee.name or "").rpartition(".")[2] if isinstance(callee, Unknown) and callee.name else made.name
            if names is None or name in names:
                yield _call(name, made)
            if isinstance(resolved_so_far(made.result), Deferred) and self._may_lead_to(
                callee, [""] if hints is None else hints
            ):
                resolve(made.result)

    def _may_lead_to(self, callee: Value, names: Collection[str]) -> bool:
        project = self._context.world.project
        if len(self._trace.calls) > limits.CALLS_PER_TRACE:
            Context(self._context.world, self._run).cut_off(self.place, "it makes too many calls")
            return False
        if isinstance(callee, Deferred):
            home = callee.home
            if callee.cheap or (home and (home.name == "__init__.py" or project.mentions(home, names))):
                callee = resolve(callee)
        if not (isinstance(callee, Function) and project.mentions(callee.place.path, names)):
            return False
        return self._context.world.may_call(callee, tuple(names))


def _may_be(value: Value, option: Shape) -> bool:
    return any(each.value is option.value for each in Shape(value).options)


def _call(name: str, made: Use) -> Call:
    guard = made.context.guard
    positional = [Shape(each.value, guard) for each in made.arguments.positional]
    keywords = {key: Shape(each.value, guard) for key, each in made.arguments.keywords.items()}
    handlers = [[_handler(catch) for catch in catches] for catches in reversed(made.context.catches)]
    receiver = made.receiver and Shape(made.receiver, guard)
    return Call(
        name,
        made.place,
        Shape(made.subject, guard),
        receiver,
        positional,
        keywords,
        Shape(made.result, guard),
        handlers,
    )


def _handler(catch: Catch) -> Handler:
    caught = catch.caught and [shape for shape, _ in effects.spread_out(Shape(catch.caught))]
    return Handler(catch.place, caught, catch.reraises)
