"""`isinstance`."""

from agentme_tools.files.text import Place
from agentme_tools.interpret import classes, conditions
from agentme_tools.interpret.choices import resolve, resolved_so_far
from agentme_tools.interpret.context import Class, Context, Function
from agentme_tools.interpret.guards import Condition
from agentme_tools.interpret.objects import Instance, Mapping, Sequence
from agentme_tools.interpret.values import Arguments, Const, Deferred, Partial, Unknown, Value

_COLLECTIONS = tuple(f"builtins.{name}" for name in ("str", "list", "tuple", "dict", "set"))
_TYPE_MODULES = ("builtins.", "collections.", "types.", "typing.")
"""A plain function is an instance of no other module's class."""


def isinstance_test(context: Context, arguments: Arguments, place: Place) -> Value | None:
    value, wanted = arguments.value(0), arguments.value(1)
    if value is None or wanted is None:
        return None
    kinds = [item.value for item in wanted.items] if isinstance(wanted, Sequence) else [wanted]

    def test(option: Value) -> conditions.Outcome:
        results = [
            _is_instance(resolve(option) if context.trace is None else option, resolved_so_far(kind)) for kind in kinds
        ]
        if any(results) or None not in results:
            return conditions.certain(any(results))
        outcome = conditions.undecided(("isinstance", option.subject, *(kind.subject for kind in kinds)))
        if isinstance(option, Deferred) and outcome.when_true and not any(map(_may_admit_none, kinds)):
            return outcome._replace(when_true=outcome.when_true | {Condition(option.subject, None, False)})
        return outcome

    return conditions.as_value(conditions.decide(context, value, test), place, value)


def _is_instance(value: Value, kind: Value) -> bool | None:
    if isinstance(value, Instance) and isinstance(kind := resolve(kind), Class):
        return kind in classes.lineage(value.owner)
    if isinstance(value, Const) and value.value is None and value.firm and not _may_admit_none(kind):
        return False
    if isinstance(value, Function) and not value.decorators and isinstance(kind, Unknown) and kind.name:
        return None if kind.name.startswith(_TYPE_MODULES) and kind.name not in _COLLECTIONS else False
    name = (kind.name or "").removeprefix("builtins.") if isinstance(kind, Unknown) else ""
    if f"builtins.{name}" not in _COLLECTIONS:
        return None
    if isinstance(value, Const):
        return name == "str" and isinstance(value.value, str)
    if isinstance(value, Sequence):
        return None if value.kind == "copy" else name == value.kind
    if isinstance(value, Mapping):
        return None if value.covers and name == "dict" else name == "dict"
    return False if isinstance(value, Function | Partial | Class) else None


def _may_admit_none(kind: Value) -> bool:
    return isinstance(kind, Unknown) and (not kind.name or kind.name.endswith((".object", ".NoneType")))
