"""Recording what code does with a stand-in."""

from agentme_tools.files.text import Place
from agentme_tools.interpret.choices import leaves, resolve_if_loaded
from agentme_tools.interpret.context import Class, Context
from agentme_tools.interpret.objects import Access, Mapping, Sequence, StandIn, Usage
from agentme_tools.interpret.values import Choice, Const, Deferred, Value


def mapping(context: Context, usage: Usage, place: Place, owner: Class | None = None) -> Mapping:
    """A stand-in that is a dict or a record of class `owner`: it remembers what is assigned, and can be copied."""
    stand_in = Mapping(place, context)
    stand_in.is_stand_in, stand_in.covers, stand_in.owner = True, usage, owner
    return stand_in


def read(usage: Usage, access: Access) -> Value:
    usage.reads.append(access)
    return usage.known.get(access.path) or StandIn(usage, access.path, access.place)


def read_part(context: Context, whole: StandIn, name: str, style: str, place: Place, key: Value | None = None) -> Value:
    return read(whole.usage, Access((*whole.path, name), style, place, context, key, direct=not whole.path))


def note_escape(value: Value, place: Place) -> None:
    """A stand-in, or a part of it, goes where evaluation can't follow."""
    for usage, path in parts_in(value):
        usage.escapes.append((path, place))


def parts_in(value: Value) -> list[tuple[Usage, tuple[str, ...]]]:
    """The parts of stand-ins that a value may be; the path `()` is the whole."""
    found: list[tuple[Usage, tuple[str, ...]]] = []
    if not isinstance(value, (StandIn, Mapping, Choice, Deferred)):
        return found
    for option in leaves(value):
        if isinstance(option, StandIn):
            found.append((option.usage, option.path))
        elif isinstance(option, Mapping) and option.covers:
            found.append((option.covers, ()))
    return found


def note_comparison(operator: str, left: Value, right: Value, place: Place) -> None:
    for subject, other in ((left, right), (right, left)):
        for usage, path in parts_in(subject):
            against = [resolve_if_loaded(other)]
            if operator == "In" and subject is left and isinstance(against[0], Sequence):
                against = [item.value for item in against[0].items]
            elif operator == "In" and subject is left and isinstance(against[0], Mapping):
                against = [entry.key for entry in against[0].entries.values()]
            elif operator == "In" and not (subject is left and isinstance(against[0], Const)):
                continue
            usage.comparisons.extend((path, value, place) for value in against)
