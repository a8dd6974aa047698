"""The built-in and standard-library functions that the interpreter follows."""

from collections.abc import Callable
from itertools import pairwise

from agentme_tools.files.text import Place
from agentme_tools.interpret import (
    attributes,
    calls,
    conditions,
    containers,
    functions,
    limits,
    methods,
    stand_ins,
    type_tests,
)
from agentme_tools.interpret.choices import combine, constant, for_each, later, only, resolve, resolved_so_far, text_of
from agentme_tools.interpret.context import Class, Context, Declared, Function, Scope
from agentme_tools.interpret.library import Library
from agentme_tools.interpret.objects import Instance, Item, Mapping, Sequence, Super
from agentme_tools.interpret.values import (
    NO_ARGUMENTS,
    Argument,
    Arguments,
    Const,
    Module,
    NeverReturns,
    Partial,
    Pending,
    Unknown,
    Value,
    derived,
    external,
)

_Model = Callable[[Context, Arguments, Place], Value | None]
LIBRARY: Library[Context] = Library()
LIBRARY.class_kinds.add(["typing.TypedDict"], "typed dict")
LIBRARY.class_kinds.add(["typing.NamedTuple"], "record")
LIBRARY.class_kinds.add(["dataclasses.field()"], "field")
_STAR_EXPORTS = "TypedDict Annotated Literal Optional Union NotRequired Required List Dict Any".split()
LIBRARY.star_exports.add((f"typing.{name}" for name in _STAR_EXPORTS), True)


def _models(*names: str) -> Callable[[_Model], _Model]:
    def register(model: _Model) -> _Model:
        LIBRARY.calls.add(names, lambda context, callee, arguments, place: model(context, arguments, place))
        return model

    return register


def _of_first(*names: str) -> Callable[[Callable[[Context, Value, Arguments, Place], Value]], None]:
    """Model a function that needs its first argument's value, and so waits as long as that does."""

    def register(model: Callable[[Context, Value, Arguments, Place], Value]) -> None:
        @_models(*names)
        def on_each(context: Context, arguments: Arguments, place: Place) -> Value | None:
            first = arguments.value(0)
            return first and later(context, first, place, lambda inner, each: model(inner, each, arguments, place))

    return register


def _collection(kind: str) -> _Model:
    def model(context: Context, arguments: Arguments, place: Place) -> Value:
        source = arguments.value(0) or Sequence("tuple", [], place, context)
        return later(
            context, source, place, lambda inner, each: Sequence(kind, containers.items_of(inner, each), place, inner)
        )

    return model


def _scalar(kind: str) -> _Model:
    return lambda context, arguments, place: Unknown(place, *arguments.values, kind=kind)


for _kind in ("list", "tuple", "set", "frozenset"):
    _models(f"builtins.{_kind}")(_collection(_kind))
_models("builtins.int", "builtins.float", "builtins.round", "builtins.abs")(_scalar("number"))
_models("builtins.any", "builtins.all", "builtins.hasattr")(_scalar("bool"))
_models("builtins.repr", "builtins.input", "json.dumps")(_scalar("text"))
_models("typing.cast")(lambda context, arguments, place: arguments.value(1, "val"))
_models("builtins.isinstance")(type_tests.isinstance_test)
_models("builtins.print")(lambda context, arguments, place: Const(None, place))


@_models("sys.exit", "builtins.exit", "builtins.quit", "os._exit", "typing.assert_never")
def _exit(context: Context, arguments: Arguments, place: Place) -> Value:
    return NeverReturns(place)


@LIBRARY.call("functools.wraps()")
def _wraps(context: Context, callee: Unknown, arguments: Arguments, place: Place) -> Value | None:
    wrapper = only(arguments.value(0))
    return wrapper.changed(wraps=callee.arguments.value(0, "wrapped")) if isinstance(wrapper, Function) else None


@_models("builtins.dict", "collections.OrderedDict")
def _dict(context: Context, arguments: Arguments, place: Place) -> Value:
    return containers.mapping_from(context, arguments, place)


@_of_first("inspect.iscoroutinefunction", "asyncio.iscoroutinefunction")
def _is_async(context: Context, value: Value, arguments: Arguments, place: Place) -> Value:
    return Const(value.facts.is_async, place) if isinstance(value, Function) else Unknown(place, value, kind="bool")


@_models("inspect.isawaitable", "inspect.iscoroutine", "asyncio.iscoroutine")
def _is_awaitable(context: Context, arguments: Arguments, place: Place) -> Value:
    def test(option: Value) -> conditions.Outcome:
        option = resolve(option)
        return (
            conditions.undecided(object())
            if isinstance(option, Unknown)
            else conditions.certain(isinstance(option, Pending))
        )

    return conditions.as_value(conditions.decide(context, arguments.value(0) or Unknown(place), test), place)


@_of_first("copy.copy", "copy.deepcopy", "dataclasses.asdict", "dataclasses.replace", "types.MappingProxyType")
def _copy(context: Context, value: Value, arguments: Arguments, place: Place) -> Value:
    twin = containers.copied(context, value, place)
    if isinstance(twin, Mapping):
        containers.merge_into(context, twin, containers.mapping_from(context, arguments._replace(positional=[]), place))
        return twin
    return (
        twin
        if isinstance(twin, Sequence | Const)
        else functions.unknown_result(context, Unknown(place), arguments, place)
    )


@_of_first("builtins.sorted")
def _sorted(context: Context, value: Value, arguments: Arguments, place: Place) -> Value:
    items = containers.fixed_items(context, value) or []
    keys = [text_of(item) for item in items]
    if not items or None in keys or arguments.keywords:
        return Sequence("list", [Item(derived(value, "sorted", place), spread=True)], place, context)
    return containers.sequence(context, sorted(items, key=lambda item: text_of(item) or ""), place)


@_of_first("builtins.reversed")
def _reversed(context: Context, value: Value, arguments: Arguments, place: Place) -> Value:
    return Sequence("list", containers.items_of(context, value)[::-1], place, context)


def _tuples(context: Context, rows: list[tuple[Value, ...]] | None, place: Place, *sources: Value) -> Value:
    if rows is None:
        return Unknown(place, *sources)
    return containers.sequence(context, (containers.sequence(context, row, place, "tuple") for row in rows), place)


@_of_first("builtins.enumerate")
def _enumerate(context: Context, value: Value, arguments: Arguments, place: Place) -> Value:
    start = constant(arguments.value(1, "start") or Const(0, place))
    position = start.value if start and isinstance(start.value, int) else None
    rows = []
    for item in containers.items_of(context, value):
        position = None if item.many or item.spread or not item.guard <= context.guard else position
        index = Unknown(place, item.value, kind="number") if position is None else Const(position, place)
        row = containers.sequence(context, (index, containers.element_of(item)), place, "tuple")
        rows.append(Item(row, item.guard, item.many or item.spread))
        position = None if position is None else position + 1
    return Sequence("list", rows, place, context)


@_of_first("builtins.zip")
def _zip(context: Context, first: Value, arguments: Arguments, place: Place) -> Value:
    sources = [first, *(each.value for each in arguments.positional[1:])]
    columns = [items for each in sources if (items := containers.fixed_items(context, each)) is not None]
    return _tuples(
        context, list(zip(*columns, strict=False)) if len(columns) == len(sources) else None, place, *sources
    )


@_models("builtins.map")
def _map(context: Context, arguments: Arguments, place: Place) -> Value | None:
    function, values = arguments.value(0), resolved_so_far(arguments.value(1) or Unknown(place))
    if function is None or len(arguments.positional) != 2 or not (isinstance(values, Sequence) and values.complete):
        return None
    results = [
        item._replace(value=calls.call(context.under(item.guard), function, NO_ARGUMENTS.after(item.value), place))
        for item in values.items
    ]
    return Sequence("generator", results, place, context)


@_of_first("itertools.pairwise")
def _pairwise(context: Context, value: Value, arguments: Arguments, place: Place) -> Value:
    items = containers.fixed_items(context, value)
    return _tuples(context, None if items is None else list(pairwise(items)), place, value)


@_models("itertools.chain")
def _chain(context: Context, arguments: Arguments, place: Place) -> Value:
    return Sequence(
        "list", [item for each in arguments.values for item in containers.items_of(context, each)], place, context
    )


@_models("builtins.range")
def _range(context: Context, arguments: Arguments, place: Place) -> Value:
    def build(bounds: list[Value]) -> Value:
        numbers = [
            each.value for each in bounds if isinstance(each, Const) and each.firm and isinstance(each.value, int)
        ]
        if len(numbers) != len(bounds) or not 0 < len(numbers) <= 3 or numbers[2:] == [0]:
            return Unknown(place, *bounds)
        span = range(*numbers)
        if span[limits.ITEMS if context.trace is None else limits.ROUNDS_IN_TRACE :]:
            return Unknown(place)
        return containers.sequence(context, (Const(number, place) for number in span), place, "tuple")

    return combine(context, arguments.values, place, build)


@_of_first("builtins.len")
def _len(context: Context, value: Value, arguments: Arguments, place: Place) -> Value:
    if isinstance(value, Sequence | Mapping | Const) and (items := containers.fixed_items(context, value)) is not None:
        return Const(len(items), place)
    length = Unknown(place, value, kind="number")
    length.identity = ("len", value.subject) if isinstance(value, Unknown) else None
    return length


@_of_first("builtins.str")
def _str(context: Context, value: Value, arguments: Arguments, place: Place) -> Value:
    stand_ins.note_escape(value, place)
    return methods.join_text([value], place)


@_models("builtins.bool")
def _bool(context: Context, arguments: Arguments, place: Place) -> Value | None:
    value = arguments.value(0)
    return value and conditions.as_value(conditions.truth(context, value), place, value)


@_of_first("builtins.type")
def _type(context: Context, value: Value, arguments: Arguments, place: Place) -> Value:
    return value.owner if isinstance(value, Instance) else Unknown(place, value)


@_of_first("builtins.callable")
def _callable(context: Context, value: Value, arguments: Arguments, place: Place) -> Value:
    if isinstance(value, Function | Partial | Class | Const | Sequence | Mapping):
        return Const(isinstance(value, Function | Partial | Class), place)
    return Unknown(place, value, kind="bool")


@_of_first("builtins.getattr")
def _getattr(context: Context, value: Value, arguments: Arguments, place: Place) -> Value:
    def named(inner: Context, name: Value) -> Value:
        text = text_of(name)
        if text is None:
            return functions.unknown_result(inner, Unknown(place), arguments, place)
        default = arguments.value(2)
        if default and isinstance(value, Mapping) and value.covers:
            return containers.look_up(inner, value, name, place, "get", default)
        if default and isinstance(value, Function) and text == "name":
            return default
        return attributes.attribute(inner, value, text, place)

    return for_each(context, arguments.value(1) or Unknown(place), named)


@_models("builtins.setattr")
def _setattr(context: Context, arguments: Arguments, place: Place) -> Value | None:
    if len(arguments.positional) != 3 or (name := text_of(arguments.value(1), context.guard)) is None:
        return None
    attributes.store_attribute(context, arguments.values[0], name, arguments.values[2], place)
    return Const(None, place)


@_models("builtins.super")
def _super(context: Context, arguments: Arguments, place: Place) -> Value | None:
    for activation in reversed(context.stack):
        function = activation.function
        if function.owner and (receiver := function.receiver or activation.arguments.value(0)):
            return Super(function.owner, resolved_so_far(receiver), place)
    return None


@_models("functools.partial")
def _partial(context: Context, arguments: Arguments, place: Place) -> Value | None:
    function = arguments.value(0)
    return function and Partial(function, arguments._replace(positional=arguments.positional[1:]), place)


@_of_first("functools.update_wrapper")
def _update_wrapper(context: Context, wrapper: Value, arguments: Arguments, place: Place) -> Value:
    if isinstance(wrapper, Function | Partial):
        wrapper.wraps = arguments.value(1, "wrapped")
    return wrapper


@_models("importlib.import_module")
def _import_module(context: Context, arguments: Arguments, place: Place) -> Value | None:
    """A relative name is taken to start at the calling file's package."""
    name = text_of(arguments.value(0), context.guard) or ""
    dotted = name.lstrip(".")
    location = context.world.project.locate(place.path, dotted, len(name) - len(dotted)) if name else None
    return Module(location, place) if location else None


@_models("asyncio.run")
def _run_coroutine(context: Context, arguments: Arguments, place: Place) -> Value | None:
    coroutine = arguments.value(0)
    return coroutine and calls.finish(context, coroutine, "await", place)


@_of_first("typing.get_args")
def _get_args(context: Context, value: Value, arguments: Arguments, place: Place) -> Value:
    if isinstance(value, Unknown) and value.name == "typing.Literal[]":
        return containers.sequence(context, value.arguments.values, place, "tuple")
    return Unknown(place, value)


@_models("typing.TypedDict")
def _typed_dict(context: Context, arguments: Arguments, place: Place) -> Value | None:
    name, fields = constant(arguments.value(0)), only(arguments.value(1))
    if name is None or not isinstance(fields, Mapping) or fields.unknown:
        return None
    owner = Class(str(name.value), name.place, [], Scope(place.file), context)
    base = external("typing.TypedDict", place)
    owner.bases = NO_ARGUMENTS._replace(positional=[Argument(base, place)], keywords=arguments.keywords)
    for key, entry in fields.entries.items():
        owner.declared[str(key)] = Declared(entry.key.place, entry.value)
    return owner
