"""Reading and assigning attributes."""

from functools import partial

from agentme_tools.files.text import Place
from agentme_tools.interpret import calls, classes, containers, functions, methods, stand_ins
from agentme_tools.interpret.choices import (
    choose,
    later,
    narrow,
    only,
    options,
    overridden,
    resolve,
    resolve_if_loaded,
    resolved_so_far,
)
from agentme_tools.interpret.context import Class, Context, Function, fresh_condition
from agentme_tools.interpret.objects import Instance, LibraryObject, Mapping, Sequence, StandIn, Super
from agentme_tools.interpret.values import (
    NO_ARGUMENTS,
    OPEN,
    Const,
    Deferred,
    Method,
    Module,
    Partial,
    Unknown,
    Value,
    derived,
)


def attribute(context: Context, value: Value, name: str, place: Place) -> Value:
    if type(value) is Unknown:
        return _of_unknown(context, value, name, place)
    if type(value) not in OPEN:
        return _attribute_of(context, value, name, place)
    found = later(context, value, place, partial(_attribute_of, name=name, place=place))
    if isinstance(found, Deferred) and isinstance(resolved_so_far(value), Deferred):
        found.name, found.identity = name, (value.subject, name)
    return found


def _attribute_of(context: Context, value: Value, name: str, place: Place) -> Value:
    if isinstance(value, StandIn):
        if _standard(context, name) in methods.STAND_IN_METHODS:
            return Method(value, name, place)
        return stand_ins.read_part(context, value, name, "attribute", place)
    if isinstance(value, LibraryObject) and (found := value.attribute(context, name, place)):
        return found
    if isinstance(value, Unknown):
        return _of_unknown(context, value, name, place)
    if isinstance(value, Instance):
        return _of_instance(context, value, name, place)
    if isinstance(value, Module):
        return context.world.member_of(value, name, place)
    if isinstance(value, Mapping):
        return _of_mapping(context, value, name, place)
    if isinstance(value, Const) and value.member and name in ("name", "value"):
        return value.member.value if name == "value" else Const(value.member.name, place)
    if isinstance(value, Sequence) or (isinstance(value, Const) and isinstance(value.value, str)):
        return Method(value, name, place)
    if name in ("__name__", "__qualname__") and (own_name := name_of(value)):
        return own_name
    if isinstance(value, Class) and (member := classes.find_member(value, name)):
        return bind(context, member, None, value, place)
    if isinstance(value, Class) and _standard(context, name) in ("__annotations__", "__dataclass_fields__"):
        return _fields_of(context, value, place)
    if isinstance(value, Super):
        return _of_super(context, value, name, place)
    if isinstance(value, Partial) and name == "func":
        return value.function
    return derived(value, name, place)


def _standard(context: Context, member: str) -> str:
    return context.world.library.synonyms.get(member, member)


def _fields_of(context: Context, owner: Class, place: Place) -> Mapping:
    fields = Mapping(place, context)
    for name, declared in classes.declared_fields(owner).items():
        containers.put(context, fields, Const(name, declared.place), Unknown(place))
    bases = [each for each in classes.lineage(owner) if isinstance(each, Unknown)]
    kinds = context.world.library.class_kinds
    fields.unknown += [base for base in bases if base.name != "typing.TypedDict" and kinds.get(base.name) != "record"]
    return fields


def name_of(value: Value) -> Value | None:
    """Its `__name__`."""
    if isinstance(value, Function) and value.renamed:
        return value.renamed
    if isinstance(value, (Function, Partial)) and value.wraps:
        return name_of(resolve(value.wraps))
    if isinstance(value, Function):
        return Const(value.facts.name, value.place)
    return Const(value.name, value.place) if isinstance(value, Class) else None


def _of_unknown(context: Context, value: Unknown, name: str, place: Place) -> Value:
    if value.name and (known := context.world.library.constant(f"{value.name}.{name}", place)):
        return known
    if value.name and name == "__name__" and value.name.rpartition(".")[2].isidentifier():
        return Const(value.name.rpartition(".")[2], place)
    if value.name and name in value.arguments.keywords:
        return value.arguments.keywords[name].value
    result = derived(value, name, place)
    result.identity = (value.subject, name)
    if value.name:
        result.name = f"{value.name}.{name}"
    if (annotation := value.annotation) is None:
        return result
    deferred = Deferred(lambda: _declared_method(context, annotation, name, place) or result, place, cheap=False)
    deferred.name, deferred.identity = name, result.identity
    return deferred


def _declared_method(context: Context, annotation: Value, name: str, place: Place) -> Value | None:
    """A parameter's type tells its methods. Its data stays unknown, since any instance may arrive."""
    owner = only(annotation)
    if not isinstance(owner, Class) or classes.extends(owner, "typing", "Protocol"):
        return None
    method = classes.find_member(owner, name)
    if not isinstance(method, Function) or method.binding == "property" or not method.facts.body:
        return None
    receiver = Unknown(place)
    receiver.annotation = owner
    return method if method.binding == "static" else method.changed(receiver=receiver)


def bind(context: Context, member: Value, instance: Value | None, owner: Class, place: Place) -> Value:
    def one(inner: Context, option: Value) -> Value:
        if not isinstance(option, Function) or option.binding == "static" or option.receiver:
            return option
        if option.binding == "class":
            return option.changed(receiver=owner)
        if instance is None:
            return option
        if option.binding != "property":
            return option.changed(receiver=instance)
        result = calls.call(inner, option.changed(receiver=instance), NO_ARGUMENTS, place)
        cached = any(each.is_from("functools", "cached_property") for each in option.decorators)
        if cached and isinstance(instance, Instance):
            instance.attributes[option.facts.name] = result
        return result

    return later(context, member, place, one)


def _of_instance(context: Context, instance: Instance, name: str, place: Place) -> Value:
    if name == "__class__":
        return instance.owner
    found = instance.attributes.get(name)
    if found is None and (member := classes.find_member(instance.owner, name)):
        found = bind(context, member, instance, instance.owner, place)
    if found is not None and not isinstance(found, (Const, Sequence, Mapping)):
        return narrow(found, context.guard)
    setters = [facts for facts in classes.setters_of(instance.owner, name) if facts not in instance.methods_run]
    if found is not None:
        return _or_anything(found) if setters or _is_setting(instance, name) else found
    for facts in setters:
        if isinstance(setter := classes.find_member(instance.owner, facts.name), Function):
            functions.run_with_unknown_arguments(instance.made_in, setter.changed(receiver=instance))
        if name in instance.attributes:
            return instance.attributes[name]
    if instance.base and (inherited := instance.base.attribute(context, name, place)):
        return inherited
    if isinstance(fallback := classes.find_member(instance.owner, "__getattr__"), Function):
        arguments = NO_ARGUMENTS.after(Const(name, place))
        return functions.run_function(context, fallback.changed(receiver=instance), arguments, place)
    result = derived(instance, name, place)
    result.identity = (instance, name)
    return result


def _is_setting(instance: Instance, name: str) -> bool:
    """The environment overrides a settings class's defaults."""
    return classes.has_kind(instance.owner, "settings") and name in classes.declared_fields(instance.owner)


def _or_anything(value: Value) -> Value:
    """What an attribute holds, given that a method which wasn't followed may have changed it."""
    if isinstance(value, (Sequence, Mapping)):
        if not value.may_have_grown:
            value.may_have_grown = True
            containers.forget_contents(value, Unknown(value.place))
        return value
    unchanged = fresh_condition()
    return choose(
        [(frozenset({unchanged}), value), (frozenset({unchanged.negated()}), Unknown(value.place))], value.place
    )


def _of_mapping(context: Context, mapping: Mapping, name: str, place: Place) -> Value:
    owner = mapping.owner if mapping.covers else None
    if owner and name not in classes.declared_fields(owner) and (member := classes.find_member(owner, name)):
        return bind(context, member, mapping, owner, place)
    if _standard(context, name) in methods.MAPPING_METHODS and not (
        owner and classes.is_record(owner) and name in classes.declared_fields(owner)
    ):
        return Method(mapping, name, place)
    if mapping.covers and not _standard(context, name).startswith("_"):
        return containers.look_up(context, mapping, Const(name, place), place, "attribute", None)
    stand_ins.note_escape(mapping, place)
    return derived(mapping, name, place)


def _of_super(context: Context, value: Super, name: str, place: Place) -> Value:
    receiver = value.receiver
    owner = (
        receiver.owner if isinstance(receiver, Instance) else receiver if isinstance(receiver, Class) else value.after
    )
    if member := classes.find_member(owner, name, after=value.after):
        return bind(context, member, None if isinstance(receiver, Class) else receiver, owner, place)
    if isinstance(receiver, Instance) and name == "__init__":
        return Method(receiver, name, place)
    if isinstance(receiver, Instance) and receiver.base and (found := receiver.base.attribute(context, name, place)):
        return found
    return derived(receiver, name, place)


def store_attribute(context: Context, target: Value, name: str, value: Value, place: Place) -> None:
    for guard, option in options(
        target, context.guard, _unless_imported if context.trace is None else resolve_if_loaded
    ):
        inner = context.under(guard)
        if isinstance(option, Instance) and not containers.outlives_trace(inner, option):
            old = option.attributes.get(name)
            guard = containers.change_guard(inner, option)
            option.attributes[name] = value if old is None else overridden(old, value, guard)
        elif isinstance(option, (Mapping, StandIn)):
            containers.store_item(inner, option, Const(name, place), value, place)
        elif isinstance(option, Function) and name == "__name__":
            option.renamed = value
        elif isinstance(option, LibraryObject):
            option.store_attribute(inner, name, value, place)


def _unless_imported(value: Value) -> Value:
    """Setting an attribute of something imported is no reason to read its file."""
    return (
        resolved_so_far(value)
        if isinstance(value, Deferred) and value.home and value.name and not value.cheap
        else resolve(value)
    )
