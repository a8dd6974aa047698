"""State schemas: their fields and reducers."""

from __future__ import annotations

import builtins
from collections.abc import Hashable
from functools import cached_property

from agentme_tools.files.text import Place
from agentme_tools.interpret import classes
from agentme_tools.interpret.choices import constant
from agentme_tools.interpret.context import Class, Declared, Function, Scope
from agentme_tools.interpret.values import Const, Unknown, Value
from agentme_tools.source import syntax
from agentme_tools.workflow.libraries.agent_objects import STATE_KEYS
from agentme_tools.workflow.model import adding
from agentme_tools.workflow.model.shapes import Shape

_FIELDLESS_BASES = frozenset({"TypedDict", "BaseModel", "NamedTuple", "Generic", "object", "ABC", "Protocol"})
_TYPE_NAMES = {"List": "list", "Sequence": "list", "Dict": "dict", "Mapping": "dict", "Set": "set", "Tuple": "tuple"}
_ADDING = ("add", "add_messages")
_WRAPPERS = ("Required[]", "NotRequired[]", "ReadOnly[]")


class Field:
    def __init__(self, name: str, declared: Declared | None, place: Place, total: bool = True) -> None:
        self.name, self.place = name, declared.place if declared else place
        self._declared, self._total = declared, total
        self.default: Shape | None = None
        self.overrides: Field | None = None
        """The declaration of the same key in a base class."""

    @cached_property
    def _annotation(self) -> Shape | None:
        """Without `Required` and its kin."""
        shape = self._declared and Shape(self._declared.annotation)
        while shape and shape.is_from("typing", *_WRAPPERS):
            shape = shape.argument(0)
        return shape

    @property
    def is_written_out(self) -> bool:
        """The project declares it, and not a library."""
        return self._declared is not None

    @property
    def _is_read_only(self) -> bool:
        """LangGraph looks through `Required` and `NotRequired`, but not through `ReadOnly`."""
        shape = self._declared and Shape(self._declared.annotation)
        if shape and shape.is_from("typing", "Required[]", "NotRequired[]"):
            shape = shape.argument(0)
        return shape is not None and shape.is_from("typing", "ReadOnly[]")

    @property
    def unresolvable_hint(self) -> Place | None:
        return unresolvable_name(*self._declared.written) if self._declared and self._declared.written else None

    @property
    def metadata(self) -> list[Shape]:
        """What its outermost `Annotated` holds after the type."""
        shape = self._annotation
        return shape.positional[1:] if shape and shape.is_from("typing", "Annotated[]") else []

    @property
    def is_argument(self) -> bool:
        """Whether a record's constructor surely takes it, with no default hidden in its type."""
        is_class_variable = any(member.is_from("typing", "ClassVar", "ClassVar[]") for member in self.types)
        return not (self.metadata or is_class_variable or self.name.startswith("_"))

    @property
    def required(self) -> bool:
        declared = self._declared and Shape(self._declared.annotation)
        if declared and declared.is_from("typing", "Required[]", "NotRequired[]"):
            return declared.is_from("typing", "Required[]")
        return self._total

    @cached_property
    def reducer(self) -> str | None:
        """`add` (also for a function that only adds), `add_messages`, `other`, `unknown`, or None for no reducer."""
        shape = self._annotation
        if shape is None:
            return "add_messages" if self.name == "messages" else "unknown"
        if self._is_read_only:
            return None
        if not shape.is_from("typing", "Annotated[]"):
            may_be_an_alias = shape.kind in ("unknown", "choice") and not union_members(shape)[1:]
            from_library = (shape.name or "").startswith(("langgraph.", "langchain.", "deepagents."))
            return "unknown" if may_be_an_alias or from_library else None
        metadata = shape.positional[1:]
        if any((each.name or "").startswith("langgraph.channels.") or each.kind == "object" for each in metadata):
            return "other"
        return _reducer_kind(metadata[-1]) if metadata else None

    @property
    def reducer_name(self) -> str | None:
        """As the source spells it, where it does."""
        shape = self._annotation
        if not (self.reducer and shape and shape.is_from("typing", "Annotated[]")):
            return self.reducer
        written = shape.value.arguments.positional[-1].place.text if isinstance(shape.value, Unknown) else ""
        return written.rpartition("],")[2].strip("] ") or self.reducer

    @property
    def adds_with_plus(self) -> bool:
        """The reducer is a plain `old + new`, which is strict about types."""
        if self.reducer != "add" or self._annotation is None:
            return False
        reducer = self._annotation.positional[-1].value
        return not isinstance(reducer, Function) or adding.is_plain_sum(reducer.facts)

    @property
    def reducer_arity(self) -> int | None:
        """How many positional parameters a reducer of the project's has."""
        reducer = self.metadata[-1].value if self.metadata else None
        if not isinstance(reducer, Function) or reducer.wraps or reducer.decorators:
            return None
        return sum(parameter.kind == "positional" for parameter in reducer.facts.parameters) - bool(reducer.receiver)

    @cached_property
    def lost_reducer(self) -> str | None:
        """Why a reducer that is written has no effect.

        One of `read only`, `union`, `not last`, `item`, `text`, `default` and `declared again`.
        """
        if self._annotation is None or self.reducer is not None:
            return None
        members = union_members(self._annotation)
        if any(map(_names_reducer, members)):
            return "read only" if self._is_read_only else "union" if len(members) > 1 else "not last"
        if self.type_name == "list" and any(map(_names_reducer, self.types[0].positional)):
            return "item"
        if self.metadata and self.metadata[-1].text in ("add", "add_messages", "operator.add", "append"):
            return "text"
        if self.default and self.default.kind == "external" and _reducer_kind(self.default) in _ADDING:
            return "default"
        return "declared again" if self.overrides and self.overrides.reducer in (*_ADDING, "other") else None

    @cached_property
    def types(self) -> list[Shape]:
        """The members of its type, without `Annotated`."""
        return _bare_types(self._annotation) if self._annotation else []

    @property
    def type_name(self) -> str | None:
        """`list`, `str`, a class's name and so on; None for a union."""
        if self._declared is None:
            return "list" if self.name == "messages" else None
        if len(self.types) != 1:
            return None
        name = self.types[0].class_name or (self.types[0].name or "").removesuffix("[]").rpartition(".")[2]
        return _TYPE_NAMES.get(name, name) or None

    @property
    def choices(self) -> list[Hashable] | None:
        """Every value that a `Literal`, an Enum or a `bool` allows."""
        found: list[Hashable] = []
        for member in self.types:
            if member.is_from("typing", "Literal[]"):
                found.extend(each.constant for each in member.positional)
            elif isinstance(member.value, Class) and (members := classes.enum_members(member.value)):
                found.extend(Shape(each).constant for each in members.values())
            elif member.is_from("builtins", "bool"):
                found.extend((True, False))
            elif member.constant is None:
                found.append(None)
            else:
                return None
        return found or None


def unresolvable_name(hint: syntax.Expr, scope: Scope) -> Place | None:
    """A name in a hint that doesn't exist when the hint is read: a local one, or one for type checkers."""
    module = scope.module
    quoted = [part for part in syntax.walk(hint) if isinstance(part, syntax.Quoted)]
    postponed = list(syntax.walk(hint if module.postpones_annotations else quoted))
    for name in (part for part in syntax.walk(hint) if isinstance(part, syntax.Name)):
        is_local = name in postponed and name.id not in module.names and scope.holder_of(name.id) is not None
        is_for_checkers = name.id in module.typing_only and (name in postponed or scope.holder_of(name.id) is module)
        if (is_local or is_for_checkers) and not hasattr(builtins, name.id):
            return Place(scope.file, name.start, name.end)
    return None


def union_members(annotation: Shape) -> list[Shape]:
    if annotation.is_from("typing", "Optional[]", "Union[]"):
        members = [member for each in annotation.positional for member in union_members(each)]
        return (
            [*members, Shape(Const(None, annotation.place))] if annotation.is_from("typing", "Optional[]") else members
        )
    if annotation.step == "BitOr" and annotation.parent:
        return [member for each in (annotation.parent, *annotation.positional) for member in union_members(each)]
    return [annotation]


def _bare_types(annotation: Shape) -> list[Shape]:
    found = []
    for member in union_members(annotation):
        inner = member.argument(0) if member.is_from("typing", "Annotated[]") else None
        found.extend(_bare_types(inner) if inner else [member])
    return found


def _names_reducer(annotation: Shape) -> bool:
    metadata = annotation.positional[1:] if annotation.is_from("typing", "Annotated[]") else []
    return any(_reducer_kind(item) in _ADDING or item.kind == "function" for item in metadata)


def _reducer_kind(shape: Shape) -> str | None:
    if shape.is_from("operator", "add", "iadd", "concat", "iconcat", "__add__"):
        return "add"
    if shape.is_from("langgraph", "add_messages", "add_messages()"):
        return "add_messages"
    if isinstance(shape.value, Function):
        return "add" if adding.always_appends(shape.value.facts) else "other"
    if shape.kind == "constant" or shape.is_from("pydantic", "Field()"):
        return None
    return "other" if shape.kind == "function" or (shape.name or "").startswith("operator.") else "unknown"


class Schema:
    def __init__(self, name: str, place: Place, kind: str, owner: Class | None) -> None:
        self.name = name
        self.place = place
        """The class's name in its definition."""
        self.kind = kind
        """`typed dict`, `pydantic`, `dataclass`, `class`, or `library` for one that the project doesn't define."""
        self.owner = owner
        self.fields: dict[str, Field] = {}
        self.complete = True
        """False if a base that can't be read may add fields."""

    def add_library_keys(self, keys: str, place: Place) -> None:
        """Keys that a library declares, separated by blanks."""
        self.fields.update({key: Field(key, None, place) for key in keys.split()})

    def defines(self, name: str) -> bool:
        """Whether the class, or a base in the project, has a method, property or default of this name."""
        return self.owner is not None and classes.find_member(self.owner, name) is not None

    @property
    def is_decorated(self) -> bool:
        return self.owner is not None and any(owner.decorators for owner in classes.own_classes(self.owner))

    @property
    def fills_itself(self) -> bool:
        """Whether the class may supply a field that has no default: by code of its own, or as pydantic 1 does."""
        owners = classes.own_classes(self.owner) if self.owner else []
        members = (member for owner in owners for member in classes.members(owner).values())
        decorators = (
            decorator for member in members if isinstance(member, Function) for decorator in member.decorators
        )
        bases = classes.lineage(self.owner) if self.owner else []
        is_lenient = any(isinstance(base, Unknown) and (base.name or "").startswith("pydantic.v1.") for base in bases)
        return (
            is_lenient
            or self.defines("__init__")
            or any(decorator.is_from("pydantic", "model_validator()", "root_validator()") for decorator in decorators)
        )

    def __repr__(self) -> str:
        return f"Schema({self.name!r})"


def schema_of(shape: Shape) -> Schema | None:
    """The fields of a `class`, or of an `object`'s."""
    value = shape.owner or shape.value
    if isinstance(value, Unknown) and value.name and not value.name.endswith(")"):
        schema = Schema(value.name.partition("[")[0].rpartition(".")[2], value.place, "library", None)
        _inherit(schema, value, value.place)
        schema.complete = schema.complete and bool(schema.fields)
        return schema
    if not isinstance(value, Class):
        return None
    if Schema not in value.views:
        value.views[Schema] = _of_class(value)
    known: Schema = value.views[Schema]
    return known


def _of_class(value: Class) -> Schema:
    schema = Schema(value.name, value.place, _kind_of(value), value)
    for ancestor in reversed(classes.lineage(value)):
        if not isinstance(ancestor, Class):
            _inherit(schema, ancestor, value.place)
            continue
        classes.members(ancestor)
        total = constant(ancestor.bases.value(None, "total"))
        for name, declared in ancestor.declared.items():
            field = Field(name, declared, declared.place, total is None or bool(total.value))
            field.overrides, schema.fields[name] = schema.fields.get(name), field
            default = classes.members(ancestor).get(name)
            field.default = default and Shape(default)
    return schema


def _inherit(schema: Schema, base: Value, place: Place) -> None:
    name = (base.name or "").rpartition(".")[2] if isinstance(base, Unknown) else ""
    if isinstance(base, Unknown) and (keys := STATE_KEYS.get((base.name or "").removesuffix("[]"))):
        schema.add_library_keys(keys, place)
    elif name not in _FIELDLESS_BASES:
        schema.complete = False


def _kind_of(owner: Class) -> str:
    if classes.is_typed_dict(owner):
        return "typed dict"
    if classes.extends(owner, "pydantic", "BaseModel"):
        return "pydantic"
    return "dataclass" if classes.is_record(owner) else "class"


def field_default(holder: Shape, name: str) -> Shape | None:
    """The default of a field of an object, or of a parameter or a `Runtime[...]`'s context whose class is declared."""
    runtime = holder.parent.annotation if holder.step == "context" and holder.parent else None
    declared = runtime.argument(0) if runtime else holder.annotation or holder
    schema = schema_of(declared) if declared and declared.owner else None
    default = schema.fields[name].default if schema and name in schema.fields else None
    is_described = default and (default.name or "").endswith((".field()", ".Field()"))
    return default.argument(0, "default") if default and is_described else default
