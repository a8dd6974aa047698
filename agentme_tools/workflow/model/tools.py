"""A tool: what the model is told of it, and the functions that run."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.interpret import attributes, classes
from agentme_tools.interpret.choices import only, resolve
from agentme_tools.interpret.context import Class, Context, Function
from agentme_tools.interpret.objects import Instance, RecordedCall
from agentme_tools.interpret.values import Argument, Unknown, Value
from agentme_tools.source import syntax
from agentme_tools.workflow.libraries import langchain_tools
from agentme_tools.workflow.libraries.agent_objects import ToolNodeObject, ToolObject
from agentme_tools.workflow.model.body import Definition
from agentme_tools.workflow.model.callbacks import ToolBody, WorkflowOf
from agentme_tools.workflow.model.schema import Schema, schema_of
from agentme_tools.workflow.model.setups import Given, given
from agentme_tools.workflow.model.shapes import Shape

BASE_FIELDS = tuple(langchain_tools.BASE_FIELDS.split())
_SIMPLE = (langchain_tools.SIMPLE_TOOL, langchain_tools.SIMPLE_FROM_FUNCTION)


class ToolCall(NamedTuple):
    """The project's own call of a tool."""

    method: str
    """`invoke`, `ainvoke` or `__call__`."""
    place: Place
    input: Shape | None
    keywords: list[str]
    complete: bool
    attributes_read: list[tuple[str, Place]]
    """Those of the result."""


class Tool:
    def __init__(self, form: str, place: Place, options: dict[str, Given], context: Context) -> None:
        self.form = form
        """`decorated` by `@tool`, a plain `function`, a `structured` or a `simple` tool, or of a `class`."""
        self.place, self.options, self.guard = place, options, context.guard
        self.name: str | None = None
        self.bodies: list[ToolBody] = []
        self.options_known = True
        self.unhinted_fields: list[Definition] = []
        """The fields of `BaseTool` that its class sets without a type hint."""
        self.undeclared_attributes: list[Definition] = []
        """What its `__init__` assigns and its class doesn't declare."""
        self._calls: list[RecordedCall] = []

    def option(self, name: str) -> Shape | None:
        """None if it is left out, or given as `None`."""
        found = self.options.get(name)
        return found.shape if found and not found.is_none else None

    @property
    def label(self) -> str:
        """What messages call it."""
        return self.name or next((body.name for body in self.bodies if body.name), "tool")

    @property
    def infers_arguments(self) -> bool:
        """The model is shown the function's parameters."""
        infers = self.option("infer_schema")
        is_off = infers is not None and infers.constant is not True
        return self.options_known and self.form != "simple" and not (self.option("args_schema") or is_off)

    @cached_property
    def args_schema(self) -> Schema | None:
        """The pydantic class that is given for its arguments, if all its fields are known."""
        shape = self.option("args_schema")
        schema = schema_of(shape) if shape and shape.kind == "class" else None
        return schema if schema and schema.complete and schema.kind == "pydantic" else None

    @property
    def is_async_only(self) -> bool:
        is_known = self.options_known and self.form != "class"
        return is_known and not self.option("func") and [body.is_awaited for body in self.bodies] == [True]

    @property
    def gives_artifact(self) -> bool:
        shape = self.option("response_format")
        return shape is not None and shape.text == langchain_tools.WITH_ARTIFACT

    @property
    def calls(self) -> Iterator[ToolCall]:
        for method, arguments, place, context in self._calls:
            first = arguments.value(0, "input")
            read = [
                (use.name, use.place)
                for use in context.run.uses
                if use.style == "attribute" and use.name in _MESSAGE_ATTRIBUTES and _is_result_of(use.subject, place)
            ]
            shape = first and Shape(first, context.guard)
            yield ToolCall(method, place, shape, list(arguments.keywords), arguments.complete, read)

    def __repr__(self) -> str:
        return f"Tool({self.label!r})"


_MESSAGE_ATTRIBUTES = ("artifact", "content", "tool_call_id")


def _is_result_of(value: Value, call: Place) -> bool:
    result = Shape(value).awaited
    return result.step == "()" and result.place == call


def is_tool_class(shape: Shape) -> bool:
    """Whether a `class`, or an `object`'s, extends `BaseTool`."""
    return shape.extends("langchain_core", "BaseTool") or shape.extends("langchain", "BaseTool")


def loads_mcp_tools(shape: Shape) -> bool:
    """Whether a value is the coroutine that gives an MCP server's tools."""
    return (shape.name or "").startswith("langchain") and (shape.name or "").endswith(langchain_tools.MCP_LOADERS)


def tool_nodes_in(node: Shape) -> list[Shape]:
    """The `ToolNode`s that a graph's node may be, also behind `with_fallbacks` and the like."""
    return [part for option in node.options for part in option.ancestry() if isinstance(part.value, ToolNodeObject)]


def tool_of(shape: Shape, context: Context, workflow_of: WorkflowOf) -> Tool | None:
    """The tool that a value is, or that an agent makes of it."""
    value = shape.value
    if isinstance(value, ToolObject):
        return _of_object(value, workflow_of)
    if isinstance(value, Instance) and is_tool_class(shape):
        return _of_instance(value, workflow_of)
    if not isinstance(value, Function):
        return None
    tool = Tool("function", value.place, {}, context)
    tool.name = _text(attributes.name_of(value))
    tool.bodies = [ToolBody(Argument(value, value.place), context, workflow_of, is_awaited=value.facts.is_async)]
    return tool


def _of_object(made: ToolObject, workflow_of: WorkflowOf) -> Tool:
    context = made.made_in
    form = "decorated" if made.api is langchain_tools.TOOL else "simple" if made.api in _SIMPLE else "structured"
    options = {name: given(argument, context.guard) for name, argument in made.options.items()}
    tool = Tool(form, made.place, options, context)
    tool.name, tool._calls = _text(made.tool_name), made.calls
    tool.options_known = made.arguments.complete and not made.is_changed and "runnable" not in options
    if made.function:
        function = only(made.function.value)
        is_async = isinstance(function, Function) and function.facts.is_async
        tool.bodies.append(ToolBody(made.function, context, workflow_of, is_awaited=is_async))
    for name in ("func", "coroutine"):
        if tool.option(name):
            tool.bodies.append(ToolBody(made.options[name], context, workflow_of, is_awaited=name == "coroutine"))
    return tool


def _of_instance(instance: Instance, workflow_of: WorkflowOf) -> Tool:
    context, owner = instance.made_in, instance.owner
    fields = {name: instance.attributes.get(name) or classes.find_member(owner, name) for name in BASE_FIELDS}
    options = {name: given(Argument(value, value.place), context.guard) for name, value in fields.items() if value}
    tool = Tool("class", owner.place, options, context)
    tool.name = _text(fields["name"])
    bases = [Shape(base) for base in classes.lineage(owner) if isinstance(base, Unknown)]
    is_plain = all((base.name or "").endswith((".BaseTool", ".ABC", ".Generic")) for base in bases)
    tool.options_known = is_plain and not any(classes.find_member(owner, name) for name in _OWN_HANDLING)
    if is_plain:
        _check_fields(tool, owner)
    for name in ("_run", "_arun"):
        if isinstance(method := resolve(classes.find_member(owner, name) or owner), Function):
            bound = Argument(method if method.binding == "static" else method.changed(receiver=instance), method.place)
            tool.bodies.append(ToolBody(bound, context, workflow_of, is_awaited=name == "_arun"))
    return tool


def _check_fields(tool: Tool, owner: Class) -> None:
    def named(span: syntax.Name | syntax.Attribute, name: str) -> Definition:
        return Definition(name, Place(owner.place.file, span.start, span.end))

    assignments = [statement for statement in owner.body if isinstance(statement, syntax.Assign)]
    unhinted = [target for statement in assignments if not statement.annotation for target in statement.targets]
    tool.unhinted_fields = [
        named(name, name.id) for name in unhinted if isinstance(name, syntax.Name) and name.id in BASE_FIELDS
    ]
    initialiser = classes.members(owner).get("__init__")
    if not isinstance(initialiser, Function) or any(classes.find_member(owner, name) for name in _OPEN_MODEL):
        return
    declared = {*BASE_FIELDS, *classes.declared_fields(owner)}
    statements = [statement for statement in initialiser.facts.body if isinstance(statement, syntax.Assign)]
    for target in (target for statement in statements for target in statement.targets):
        if isinstance(target, syntax.Chain) and getattr(target.base, "id", "") == "self" and len(target.links) == 1:
            name = getattr(link := target.links[0], "name", "_")
            if isinstance(link, syntax.Attribute) and not (
                name[0] == "_" or name in declared or classes.find_member(owner, name)
            ):
                tool.undeclared_attributes.append(named(link, name))


_OPEN_MODEL = ("model_config", "Config", "__setattr__")
_OWN_HANDLING = ("invoke", "ainvoke", "run", "arun", "get_input_schema", "_parse_input", "_to_args_and_kwargs")
"""A subclass with one of these decides itself what reaches `_run`."""


def _text(value: Value | None) -> str | None:
    return value and Shape(value).text
