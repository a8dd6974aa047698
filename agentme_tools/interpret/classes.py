"""Classes: their ancestors, members and instances."""

from agentme_tools.files.text import Place
from agentme_tools.interpret import calls, containers, statements
from agentme_tools.interpret.choices import constant, force, only
from agentme_tools.interpret.context import Context, Frame, Scope
from agentme_tools.interpret.values import (
    NO_ARGUMENTS,
    Arguments,
    Class,
    Const,
    Declared,
    Deferred,
    EnumMember,
    Function,
    Instance,
    Unknown,
    Value,
    derived,
)
from agentme_tools.source import syntax

_ENUMS = ("Enum", "StrEnum", "IntEnum")


def members(owner: Class) -> dict[str, Value]:
    """The names that the class's own body defines."""
    if owner.members is None:
        owner.members = Scope(owner.scope.file, owner.scope)
        owner.members.owner = owner
        statements.execute(Frame(owner.members, owner.made_in), owner.body)
        if extends(owner, "enum", *_ENUMS):
            _make_enum_members(owner, owner.members.names)
    return owner.members.names


def lineage(owner: Class) -> list[Value]:
    """The class and its ancestors in look-up order. Those from outside the project are `Unknown`."""
    if owner.lineage is None:
        owner.lineage = [owner]
        found: list[Value] = [owner]
        for argument in owner.bases.positional:
            base = only(argument.value) or Unknown(argument.place)
            if isinstance(base, Unknown) and base.step == "[]" and base.parent:
                base = base.parent
            found.extend(lineage(base) if isinstance(base, Class) else [base])
        owner.lineage = [owner, *(each for each in reversed(dict.fromkeys(reversed(found))) if each is not owner)]
    return owner.lineage


def own_classes(owner: Class) -> list[Class]:
    return [each for each in lineage(owner) if isinstance(each, Class)]


def extends(owner: Class, package: str, *names: str) -> bool:
    return any(isinstance(each, Unknown) and each.is_from(package, *names) for each in lineage(owner))


def find_member(owner: Class, name: str, after: Class | None = None) -> Value | None:
    if after is None and name in members(owner):
        return members(owner)[name]
    ancestors = own_classes(owner)
    start = ancestors.index(after) + 1 if after in ancestors else 0
    return next((members(each)[name] for each in ancestors[start:] if name in members(each)), None)


def declared_fields(owner: Class) -> dict[str, Declared]:
    fields: dict[str, Declared] = {}
    for each in reversed(own_classes(owner)):
        members(each)
        fields.update(each.declared)
    return fields


def method_facts(owner: Class) -> dict[str, syntax.Function]:
    """Every method by name, without evaluating any class body."""
    return {
        statement.function.name: statement.function
        for each in reversed(own_classes(owner))
        for statement in each.body
        if isinstance(statement, syntax.FunctionDef)
    }


def enum_members(owner: Class) -> dict[str, Value]:
    return {name: each for name, each in members(owner).items() if isinstance(each, Const) and each.member}


def _make_enum_members(owner: Class, names: dict[str, Value]) -> None:
    acts_as_value = extends(owner, "enum", "StrEnum", "IntEnum") or extends(owner, "builtins", "str", "int")
    for position, (name, raw) in enumerate(list(names.items()), 1):
        value = force(raw)
        if name.startswith("_") or isinstance(value, Function):
            continue
        if isinstance(value, Unknown) and value.is_from("enum", "auto()"):
            is_text = extends(owner, "enum", "StrEnum")
            value = Const(name.lower(), value.place, (value.place,)) if is_text else Const(position, value.place)
        if acts_as_value and not isinstance(value, Const):
            continue
        if acts_as_value and isinstance(value, Const):
            member = Const(value.value, value.place, value.literals)
        else:
            member = Const((owner.name, name), value.place)
        member.member = EnumMember(owner, name, value)
        names[name] = member


def is_record(owner: Class) -> bool:
    """Whether its annotated names are the arguments of a generated `__init__`."""
    for each in own_classes(owner):
        for decorator in map(force, each.decorators):
            name = decorator.name or "" if isinstance(decorator, Unknown) else ""
            if name.removesuffix("()").rpartition(".")[2] in ("dataclass", "define", "frozen"):
                return True
    return extends(owner, "pydantic", "BaseModel") or extends(owner, "typing", "NamedTuple")


def is_typed_dict(owner: Class) -> bool:
    from_langgraph = extends(owner, "langgraph", "MessagesState", "AgentState") or extends(
        owner, "langchain", "AgentState"
    )
    return from_langgraph or extends(owner, "typing", "TypedDict")


def instantiate(context: Context, owner: Class, arguments: Arguments, place: Place) -> Value:
    if is_typed_dict(owner):
        mapping = containers.mapping_from(context, arguments, place)
        mapping.owner = owner
        return mapping
    if by_name := enum_members(owner):
        wanted = constant(arguments.value(0), context.guard)
        for member in by_name.values():
            value = constant(member.member.value) if isinstance(member, Const) and member.member else None
            if wanted and value and value.value == wanted.value:
                return member
        return derived(owner, "()", place, arguments)
    instance = Instance(owner, arguments, place, context)
    initialise(context, instance, arguments, place)
    return instance


def initialise(context: Context, instance: Instance, arguments: Arguments, place: Place) -> None:
    if isinstance(initialiser := force(find_member(instance.owner, "__init__") or instance), Function):
        calls.run_function(context, initialiser.changed(receiver=instance), arguments, place)
    else:
        initialise_from_outside(context, instance, arguments, place)


def initialise_from_outside(context: Context, instance: Instance, arguments: Arguments, place: Place) -> None:
    """What a generated `__init__`, or that of a base from outside the project, does."""
    owner = instance.owner
    if extends(owner, "langgraph", "StateGraph"):
        instance.builder = context.world.new_builder(context, arguments, place)
        return
    instance.attributes.update({name: each.value for name, each in arguments.keywords.items()})
    if not is_record(owner):
        return
    fields = [name for name, each in declared_fields(owner).items() if not _is_class_variable(each)]
    given = {**dict(zip(fields, arguments.values[: len(arguments.positional)], strict=False)), **instance.attributes}
    for name in fields:
        if name not in given:
            given[name] = _field_default(context, owner, name, place) if arguments.complete else Unknown(place)
    instance.attributes = {name: given[name] for name in (*fields, *given)}
    for hook in ("__post_init__", "model_post_init"):
        if isinstance(method := find_member(owner, hook), Function):
            calls.run_function(context, method.changed(receiver=instance), NO_ARGUMENTS._replace(complete=False), place)


def _is_class_variable(field: Declared) -> bool:
    return field.place.line_text.partition(":")[2].lstrip().startswith(("ClassVar", "typing.ClassVar"))


def _field_default(context: Context, owner: Class, name: str, place: Place) -> Value:
    def compute() -> Value:
        default = force(find_member(owner, name) or Unknown(place))
        if not (isinstance(default, Unknown) and (default.name or "").endswith((".field()", ".Field()"))):
            return default
        if factory := default.arguments.value(None, "default_factory"):
            return calls.call_now(context, factory, NO_ARGUMENTS, place)
        return default.arguments.value(0, "default") or Unknown(place)

    return Deferred(compute, place, cheap=True)
