"""A node's or router's parameters and type hints, as LangGraph inspects them."""

from functools import cached_property
from typing import Literal, NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.interpret import functions
from agentme_tools.interpret.context import Context, Function
from agentme_tools.interpret.values import Partial, Value
from agentme_tools.source import syntax
from agentme_tools.workflow.model.schema import union_members, unresolvable_name
from agentme_tools.workflow.model.shapes import Shape


class Parameter(NamedTuple):
    name: str
    place: Place
    annotation: Shape | None
    annotation_place: Place | None
    annotation_text: str | None
    """What `inspect` sees where the annotation is a string, by quotes or by `from __future__ import annotations`."""
    has_default: bool


class Signature:
    def __init__(self, function: Function, called_as: Value, is_bound: bool, context: Context) -> None:
        self._function, self._called_as, self._context, self._is_bound = function, called_as, context, is_bound

    @cached_property
    def parameters(self) -> list[Parameter]:
        """Those left for LangGraph to fill, the state first."""
        declared = [each for each in self._function.facts.parameters if each.kind in ("positional", "keyword")]
        declared = declared[1:] if self._is_bound else declared
        if isinstance(self._called_as, Partial):
            bound = self._called_as.arguments
            declared = [each for each in declared[len(bound.positional) :] if each.name.id not in bound.keywords]
        return [self._parameter(each) for each in declared]

    def uses(self, parameter: Parameter) -> bool:
        """Whether the function's body names a parameter."""
        parts = syntax.walk(self._function.facts.body)
        return any(isinstance(part, syntax.Name) and part.id == parameter.name for part in parts)

    @property
    def takes_state(self) -> bool:
        return bool(self.parameters) or self.has_parameter("*")

    def _parameter(self, facts: syntax.Parameter) -> Parameter:
        written, text = facts.annotation, None
        if isinstance(written, syntax.Quoted) and not self._function.scope.module.postpones_annotations:
            text = self._place(written.value).text
        elif written and self._function.scope.module.postpones_annotations:
            text = self._place(written).text
        place = written and self._place(written)
        return Parameter(facts.name.id, self._place(facts.name), self._hint(written), place, text, bool(facts.default))

    def _place(self, expression: syntax.Expr) -> Place:
        return Place(self._function.scope.file, expression.start, expression.end)

    def _hint(self, written: syntax.Expr | None) -> Shape | None:
        return written and Shape(functions.hint(self._function, self._context, written))

    @cached_property
    def returns(self) -> Shape | None:
        return self._hint(self._function.facts.returns)

    @cached_property
    def hints_apply(self) -> bool:
        """Whether LangGraph can read the hints. One name that `get_type_hints` can't find makes it ignore them all."""
        return not isinstance(self._called_as, Partial) and self.unresolvable_hint is None

    @cached_property
    def unresolvable_hint(self) -> Place | None:
        """The first name in its hints that `get_type_hints` can't find."""
        facts = self._function.facts
        hints = (*(parameter.annotation for parameter in facts.parameters), facts.returns)
        return next(filter(None, (unresolvable_name(hint, self._function.scope) for hint in hints if hint)), None)

    def has_parameter(self, kind: Literal["*", "**"]) -> bool:
        return any(parameter.kind == kind for parameter in self._function.facts.parameters)

    @property
    def docstring(self) -> str | None:
        return self._function.facts.docstring

    @property
    def decorator_places(self) -> list[Place]:
        return [self._place(decorator) for decorator in self._function.facts.decorators]

    @property
    def declared_labels(self) -> list[Shape] | None:
        """The members of a `Literal[...]` return hint."""
        return _literal_members(self.returns)

    @property
    def declared_gotos(self) -> list[Shape] | None:
        """The members of a `Command[Literal[...]]` return hint."""
        members = union_members(self.returns) if self.returns else []
        command = next((each for each in members if each.is_from("langgraph", "Command[]")), None)
        return _literal_members(command.argument(0)) if command else None

    def hinted_names(self) -> list[Shape]:
        """The members of every `Literal` in the return hint, however deep."""
        found, pending = [], [self.returns] if self.returns else []
        while pending:
            for member in union_members(pending.pop()):
                found.extend(_literal_members(member) or [])
                pending.extend(member.positional if member.step == "[]" and not _literal_members(member) else [])
        return found


def _literal_members(hint: Shape | None) -> list[Shape] | None:
    if hint is None or not hint.is_from("typing", "Literal[]"):
        return None
    return [member for each in hint.positional for member in _literal_members(each) or [each]]
