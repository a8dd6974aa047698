"""Classes: their ancestors and members."""

from agentme_tools.interpret.choices import only, resolve
from agentme_tools.interpret.context import Class, Declared, Frame, Function, Scope
from agentme_tools.interpret.values import Const, EnumMember, Unknown, Value
from agentme_tools.source import syntax

_ENUMS = ("Enum", "StrEnum", "IntEnum")


def members(owner: Class) -> dict[str, Value]:
    """The names that the class's own body defines."""
    if owner.members is None:
        owner.members = Scope(owner.scope.file, owner.scope)
        owner.members.owner = owner
        Frame(owner.members, owner.made_in).execute(owner.body)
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


def setters_of(owner: Class, attribute: str) -> list[syntax.Function]:
    """The methods other than `__init__` that assign an attribute of `self`, or add to it."""
    if owner.setters is None:
        setters: dict[str, list[syntax.Function]] = {}
        for name, facts in method_facts(owner).items():
            for stored in facts.stores if name != "__init__" else ():
                setters.setdefault(stored, []).append(facts)
        owner.setters = setters
    return owner.setters.get(attribute, [])


def enum_members(owner: Class) -> dict[str, Value]:
    return {name: each for name, each in members(owner).items() if isinstance(each, Const) and each.member}


def _make_enum_members(owner: Class, names: dict[str, Value]) -> None:
    prints_value = extends(owner, "enum", "StrEnum", "IntEnum")
    acts_as_value = prints_value or extends(owner, "builtins", "str", "int")
    for position, (name, raw) in enumerate(list(names.items()), 1):
        value = resolve(raw)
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
        text = str(member.value) if prints_value else None if find_member(owner, "__str__") else f"{owner.name}.{name}"
        member.member = EnumMember(name, value, text)
        names[name] = member


def is_record(owner: Class) -> bool:
    """Whether its annotated names are the arguments of a generated `__init__`."""
    for each in own_classes(owner):
        for decorator in map(resolve, each.decorators):
            name = decorator.name or "" if isinstance(decorator, Unknown) else ""
            if name.removesuffix("()").rpartition(".")[2] in ("dataclass", "define", "frozen"):
                return True
    return has_kind(owner, "record")


def is_typed_dict(owner: Class) -> bool:
    return has_kind(owner, "typed dict")


def has_kind(owner: Class, kind: str) -> bool:
    """Whether an ancestor from outside the project is of this kind: see `Library.class_kinds`."""
    kinds = owner.made_in.world.library.class_kinds
    return any(isinstance(base, Unknown) and kinds.get(base.name) == kind for base in lineage(owner))
