"""Recording what a node or router does with its state."""

from agentme_tools.files.text import Place
from agentme_tools.interpret.choices import options, peek, settled
from agentme_tools.interpret.context import Context, Mutation, Read, Trace
from agentme_tools.interpret.values import Const, Mapping, Sequence, StateField, Value


def read(
    context: Context, path: tuple[str, ...], style: str, place: Place, key: Value | None = None, *, direct: bool = False
) -> StateField:
    if context.trace is not None:
        context.trace.reads.append(Read(path, style, place, context, key, direct))
    return StateField(path, place)


def note_mutation(context: Context, path: tuple[str, ...], style: str, place: Place) -> None:
    if context.trace is not None:
        context.trace.mutations.append(Mutation(path, style, place, context))


def note_escape(context: Context, value: Value, place: Place) -> None:
    """The state, or a part of it, goes where evaluation can't follow."""
    if context.trace is not None:
        context.trace.escapes.extend((path, place) for path in paths_in(value))


def paths_in(value: Value) -> list[tuple[str, ...]]:
    """The parts of the state that a value may be; `()` is the whole."""
    return [
        option.path if isinstance(option, StateField) else ()
        for _, option in options(value, resolve=settled)
        if isinstance(option, StateField) or (isinstance(option, Mapping) and option.over_state)
    ]


def note_comparison(trace: Trace, operator: str, left: Value, right: Value, place: Place) -> None:
    for subject, other in ((left, right), (right, left)):
        for path in paths_in(subject):
            against = [peek(other)]
            if operator == "In" and subject is left and isinstance(against[0], Sequence):
                against = [item.value for item in against[0].items]
            elif operator == "In" and subject is left and isinstance(against[0], Mapping):
                against = [entry.key for entry in against[0].entries.values()]
            elif operator == "In" and not (subject is left and isinstance(against[0], Const)):
                continue
            trace.comparisons.extend((path, each, place) for each in against)
