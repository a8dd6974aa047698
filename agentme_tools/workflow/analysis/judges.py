"""What a judge node does with its verdict."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from agentme_tools.conventions import verdict_keys
from agentme_tools.interpret.context import Function
from agentme_tools.interpret.values import Deferred
from agentme_tools.workflow.analysis.verdicts import (
    holds_verdict,
    is_verdict,
    promises_verdict,
    replies_with_verdict,
    strongest,
)
from agentme_tools.workflow.model.effects import Return, Update, Write, is_command, spread_out
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Node, Workflow

_NO_VERDICT_TYPES = frozenset({"str", "bool", "int", "float", "Literal"})
_TESTS_A_VARIABLE = re.compile(
    r"(?<![\w.])(\w+)\)? is (?:not )?None|\b(?:isinstance\(\s*|assert +(?!isinstance)(?:not )?\(?)(\w+)|"
    r"\b(?:if|while) (?:not )?\(?(\w+) *(?::|else|and|or)"
)
_STATE_READ = re.compile(r"state(?:\[[^]]*\]|\.get\([^()]*\)|\.\w+)(?:\.strip\(\))?\s*")


class Outcome(NamedTuple):
    """What one way of returning comes to."""

    returned: Return
    kind: Literal["stored", "bare", "none", "unknown"]
    writes: tuple[Write, ...] = ()
    """Those that hold the verdict, or may."""
    instead: Shape | None = None
    """What stands where the verdict should."""


def judges_of(workflow: Workflow, suffix: str) -> list["Judge"]:
    """`suffix` ends the key of a judge for which neither the state nor its own code has chosen one."""
    return [Judge(node, workflow, suffix) for node in workflow.nodes if node.role == "judge"]


class Judge:
    def __init__(self, node: Node, workflow: Workflow, suffix: str) -> None:
        self.node, self._workflow = node, workflow
        spelled = (write.key for write in node.behaviour.writes if write.literals)
        own = next((key for key in spelled if key in verdict_keys(node.name)), node.name + suffix)
        self.key = workflow.verdict_key(node.name, otherwise=own)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        behaviour = self.node.behaviour
        if not behaviour.followed and behaviour.kind == "function" and behaviour.signature and behaviour.definition:
            # Its body is only `pass` or `...`. A method like that may stand for its overrides.
            return [Outcome(Return(behaviour.shape, behaviour.definition.place, implicit=True), "none")]
        if not behaviour.followed and (answer := replies_with_verdict(behaviour.shape)) is not None:
            # The node is a model or a chain, and its reply is all that it returns.
            reply = Return(behaviour.shape, behaviour.place)
            return [Outcome(reply, "bare") if answer else Outcome(reply, "none", instead=behaviour.shape)]
        return [each for returned in behaviour.returns for each in self._outcomes(returned)]

    @cached_property
    def is_decorated(self) -> bool:
        """With `@judge`, or it hands the work to a function that is, as `lambda state: judge_it(state, model)` does."""
        behaviour = self.node.behaviour
        return behaviour.has_judge_decorator or any(
            decorator.is_from("agentme_tools", "judge")
            for call in behaviour.calls(None, hints=("judge",))
            for callee in call.callee.options
            if isinstance(callee.value, Function)
            for decorator in callee.value.decorators
        )

    @property
    def keys(self) -> set[str]:
        """Where its verdict is, or should be."""
        return {self.key, *(write.key for each in self.outcomes if each.kind == "stored" for write in each.writes)}

    @property
    def never_has_verdict(self) -> bool:
        return all(each.kind == "none" for each in self.outcomes)

    def _outcomes(self, returned: Return) -> Iterator[Outcome]:
        shape, behaviour = returned.shape, self.node.behaviour
        updates = [each for each in behaviour.updates if each.returned is returned]
        if shape.kind == "dict" or is_command(shape) or shape.kind in ("list", "tuple"):
            if shape.kind in ("list", "tuple") or not updates:
                yield self._of_commands(returned, updates)
            else:
                yield from (self._of_update(each) for each in updates)
        elif shape.kind == "object" and self._is_state(shape):
            yield self._of_writes(returned, _fields_given(returned), complete=shape.complete and not shape.positional)
        elif (answer := False if self._is_plain_field(shape) else is_verdict(shape)) or (
            answer is None and promises_verdict(behaviour)
        ):
            writes = (Write(self.key, returned.place, shape, returned),)
            yield Outcome(returned, "stored", writes) if self.is_decorated else Outcome(returned, "bare")
        else:
            is_open = answer is None or self._may_be_screened(shape, returned)
            yield Outcome(returned, "unknown" if is_open else "none", instead=shape)

    def _may_be_screened(self, value: Shape, returned: Return) -> bool:
        """Whether it is a None from a variable or a helper, which a test on the way to `return` may keep out."""
        if value.constant is not None or returned.implicit or returned.place.contains(value.place):
            return False
        if any(isinstance(condition.subject, Deferred) for condition in value.guard):
            return True
        function, end = self.node.behaviour.definition, returned.place
        start = function.place.start if function and function.place.file is end.file else 0
        source = end.file.text[start if start < end.start else 0 : end.end]
        tested = ("".join(groups) for groups in _TESTS_A_VARIABLE.findall(source))
        return any(not _is_only_read_from_state(name, source) for name in tested)

    def _is_state(self, shape: Shape) -> bool:
        """An object of the state's class, or of any with the judge's key, is an update."""
        schema = self._workflow.schema
        return self.key in shape.keywords or (schema is not None and shape.class_name == schema.name)

    def _of_commands(self, returned: Return, updates: list[Update]) -> Outcome:
        parts = [each for each, _ in spread_out(returned.shape)]
        if any(each.argument(None, "graph") or not each.complete for each in parts if is_command(each)):
            return Outcome(returned, "unknown")
        if not all(is_command(each) for each in parts):
            is_lost = holds_verdict(returned.shape) is False
            return Outcome(returned, "none" if is_lost else "unknown", instead=returned.shape)
        writes = [write for update in updates for write in update.writes]
        return self._of_writes(returned, writes, complete=all(each.complete for each in updates))

    def _of_update(self, update: Update) -> Outcome:
        shape = update.returned.shape
        given = shape.argument(None, "update") if is_command(shape) else shape
        if (
            given
            and given.kind == "dict"
            and is_verdict(given)
            and self.key not in (each.key for each in update.writes)
        ):
            # The verdict's fields are spread over the state, unless `verdict` is itself the whole verdict.
            level = given.get("verdict")
            if level and holds_verdict(level) is False:
                return Outcome(update.returned, "none")
        is_open = update.carries_state and any(not path for path, _ in self.node.behaviour.escapes)
        return self._of_writes(update.returned, update.writes, complete=update.complete and not is_open)

    def _of_writes(self, returned: Return, writes: list[Write], *, complete: bool) -> Outcome:
        own = next((each for each in writes if each.key == self.key), None)
        candidates = [own] if own and self._holds(own.key, own.value) is not False else writes
        answers = [(write, self._holds(write.key, write.value)) for write in candidates]
        if strongest(answer for _, answer in answers) is False:
            return Outcome(returned, "none" if complete else "unknown", instead=own and own.value)
        if own and len(answers) == 1:
            # Under the judge's own key, each alternative has to be a verdict.
            for option in own.value.options:
                if self._holds(own.key, option) is False and not self._may_be_screened(option, returned):
                    return Outcome(returned, "none", instead=option)
            return Outcome(returned, "stored", (own,))
        certain = tuple(write for write, answer in answers if answer)
        if certain:
            return Outcome(returned, "stored", certain)
        return Outcome(returned, "unknown", tuple(write for write, answer in answers if answer is None and complete))

    def _holds(self, key: str, value: Shape) -> bool | None:
        answer = holds_verdict(value)
        return False if answer is None and (self._is_plain_field(value) or not self.may_keep_verdict(key)) else answer

    def _is_plain_field(self, value: Shape) -> bool:
        """As `state["draft"]` is, where the state declares a string."""
        return value.path is not None and len(value.path) == 1 and not self.may_keep_verdict(value.path[0])

    def may_keep_verdict(self, key: str) -> bool:
        """By the type that the state declares for a key."""
        schema = self._workflow.schema
        field = schema.fields.get(key) if schema else None
        types = [each for each in field.types if each.constant is not None] if field else []
        return key != "messages" and not (types and all(map(_is_plain_type, types)))


def _is_only_read_from_state(variable: str, source: str) -> bool:
    values = re.findall(rf"(?<![\w.]){variable}(?:: str)? *:?=(?!=) *(.*)", source)
    return variable == "state" or (bool(values) and all(map(_STATE_READ.fullmatch, values)))


def _is_plain_type(hint: Shape) -> bool:
    name = (hint.name or "").removesuffix("[]").rpartition(".")[2]
    if name in ("list", "List", "Sequence", "set") and hint.positional:
        return _is_plain_type(hint.positional[0])
    return name in _NO_VERDICT_TYPES


def _fields_given(returned: Return) -> list[Write]:
    shape = returned.shape
    return [
        Write(key, shape.argument_place(None, key) or returned.place, value, returned)
        for key, value in shape.keywords.items()
    ]
