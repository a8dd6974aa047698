"""Whether a node is handed its chat model, or comes by it in a way that a test can't replace."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.interpret import limits
from agentme_tools.interpret.choices import options, resolved_so_far
from agentme_tools.interpret.context import Activation, Function, Scope
from agentme_tools.interpret.objects import Instance, Mapping
from agentme_tools.interpret.values import Partial, Unknown, Value
from agentme_tools.workflow.analysis.activity import Use
from agentme_tools.workflow.analysis.chat_models import Runnable, runnables_in
from agentme_tools.workflow.model import callables
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Behaviour

_MODEL_SIGNS = ("import Chat", "import AzureChat", "init_chat_model")
_NO_MODEL_USERS = ("builtins.", "logging.", "typing.")


class FixedModel(NamedTuple):
    where: Literal["node", "module"]
    made: Place
    used: Place


def fixed_models(behaviour: Behaviour, uses: list[Use]) -> Iterator[FixedModel]:
    """One for each call whose model can only be one that the node builds, or a module-level one."""
    by_call: dict[Place, list[Runnable]] = {}
    for use in uses:
        by_call.setdefault(use.place, []).extend(_models_of(use.runnable))
    if not any(each.kind == "model" for models in by_call.values() for each in models):
        by_call |= _handed_to_libraries(behaviour)
    origins = _Origins(behaviour)
    for place, models in by_call.items():
        found = [origins.of(model) for model in models if not _is_unset_global(model.origin)]
        if found and found[0] and all(found):
            yield FixedModel(*found[0], place)


def _handed_to_libraries(behaviour: Behaviour) -> dict[Place, list[Runnable]]:
    """As in `load_summarize_chain(model)`. Working out arguments reads files, so there must be a sign of a model."""
    function = behaviour.definition
    if function is None or not behaviour.project.mentions(function.place.path, _MODEL_SIGNS):
        return {}
    found = {}
    for call in behaviour.calls(None, hints=()):
        is_library = call.callee.kind == "external" and not (call.callee.name or "").startswith(_NO_MODEL_USERS)
        for argument in (*call.positional, *call.keywords.values()) if is_library else ():
            if (models := list(runnables_in(argument))) and all(each.kind == "model" for each in models):
                found[call.place] = models
    return found


def _models_of(runnable: Runnable) -> list[Runnable]:
    """An agent stands for the model that it is given; one given by name is built with the agent."""
    if runnable.kind in ("deep agent", "other agent"):
        model = runnable.origin.argument(0, "model", "llm")
        if model is None or model.text is not None:
            return [runnable] if model or runnable.origin.complete else []
        return list(runnables_in(model, runnable.trail))
    if runnable.kind == "model":
        return [runnable]
    # In a chain, what is unknown is most likely a prompt or a parser. As an alternative, it may be a fake.
    is_link = any(each.step == "BitOr" for each in runnable.trail)
    return [runnable] if runnable.kind == "unknown" and not is_link else []


def _is_unset_global(shape: Shape) -> bool:
    """The earlier value of a `global` that is filled on first use."""
    identity = shape.value.identity if isinstance(shape.value, Unknown) and not shape.step else None
    return isinstance(identity, tuple) and isinstance(identity[0], Scope)


class _Origins:
    def __init__(self, behaviour: Behaviour) -> None:
        self._behaviour = behaviour

    def of(self, model: Runnable) -> tuple[Literal["node", "module"], Place] | None:
        where = model.origin.made_at if model.is_made_here else None
        if where not in ("node", "module") or any(each.value in self._given for each in model.trail):
            return None
        if where == "module":
            return None if self._is_passed_on(model) else ("module", model.origin.place)
        makers = (each.function for each in _stack(model.origin)[1:])
        is_from_factory = any(each.facts in self._factories or each.receiver in self._suppliers for each in makers)
        is_given_class = model.origin.parent is not None and model.origin.parent.value in self._given
        return None if is_from_factory or is_given_class else ("node", model.origin.place)

    def _is_passed_on(self, model: Runnable) -> bool:
        """`lambda state: draft(state, model)` is a `partial` by another spelling."""
        if self._behaviour.kind != "lambda":
            return False
        call = next((each for each in self._behaviour.calls(None) if each.callee.kind == "function"), None)
        passed = {each.value for each in (*call.positional, *call.keywords.values())} if call else set()
        return any(each.value in passed for each in model.trail)

    @cached_property
    def _node(self) -> Function | None:
        return callables.identify(self._behaviour.shape.value).function

    @cached_property
    def _factories(self) -> set[object]:
        own = self._node and callables.innermost(self._node).facts
        return {each.facts for each in self._given if isinstance(each, Function) and each.facts is not own}

    @cached_property
    def _suppliers(self) -> set[Value]:
        own = self._node and self._node.receiver
        return {each for each in self._given if isinstance(each, Instance) and each is not own}

    @cached_property
    def _given(self) -> set[Value]:
        """What the node holds without naming it: bound arguments, defaults, attributes and closure variables."""
        found: set[Value] = set()
        node = self._node
        pending = [*_held_by(self._behaviour.shape.value), *(_held_by(node) if node else ())] if node else []
        while pending and len(found) < limits.VALUES_HELD:
            for _, value in options(pending.pop(), using=resolved_so_far):
                if value not in found:
                    found.add(value)
                    pending.extend(_held_by(value))
        return found


def _held_by(value: Value) -> list[Value]:
    if isinstance(value, Partial):
        return [value.function, *value.arguments.values]
    if isinstance(value, Instance):
        return [*value.attributes.values(), *value.arguments.values]
    if isinstance(value, Mapping):
        return [entry.value for entry in value.entries.values()]
    if not isinstance(value, Function):
        return []
    held, scope = [*value.defaults.values(), *filter(None, [value.receiver])], value.scope
    while scope.parent is not None:
        held.extend(scope.names.values())
        scope = scope.parent
    return held


def _stack(shape: Shape) -> tuple[Activation, ...]:
    context = getattr(shape.value, "made_in", None)
    return context.stack if context else ()
