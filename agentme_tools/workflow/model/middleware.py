"""A middleware: its hooks, and the state and tools that it adds to an agent."""

from typing import NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.interpret import attributes, classes
from agentme_tools.interpret.choices import only, resolve
from agentme_tools.interpret.context import Class, Function
from agentme_tools.interpret.objects import Instance
from agentme_tools.interpret.values import Argument, Unknown
from agentme_tools.workflow.libraries.agent_objects import MIDDLEWARE, HookObject, MiddlewareObject
from agentme_tools.workflow.libraries.api import Api
from agentme_tools.workflow.libraries.langchain_agents import DYNAMIC_PROMPT, HOOKS
from agentme_tools.workflow.model.body import Definition
from agentme_tools.workflow.model.callbacks import HookBody, WorkflowOf
from agentme_tools.workflow.model.setups import Given, Setup, given, setup_of
from agentme_tools.workflow.model.shapes import Shape

_PLAIN_BASES = (".AgentMiddleware", ".ABC", ".Generic", ".object")


class Hook(NamedTuple):
    kind: str
    """`before_model`, `wrap_tool_call`, `dynamic_prompt` and so on, whether it is sync or async."""
    body: HookBody
    """Its `is_awaited` tells whether LangChain takes it for the async one."""
    can_jump_to: Given | None

    @property
    def name(self) -> str:
        return f"a{self.kind}" if self.body.is_awaited and self.kind != DYNAMIC_PROMPT else self.kind

    @property
    def place(self) -> Place:
        return self.body.definition.place if self.body.definition else self.body.place


class Middleware:
    def __init__(self, form: str, label: str, place: Place) -> None:
        self.form = form
        """A project's `class`, a `decorated` function, or a `library`'s own."""
        self.label, self.place = label, place
        self.name: str | None = label
        """What an agent tells it from its other middleware by. None if that isn't known."""
        self.hooks: list[Hook] = []
        """Those that the project writes."""
        self.methods: list[Definition] = []
        self.state_schema: Shape | None = None
        self.tools: Given | None = None
        self.library_classes: list[Api] = []
        """The libraries' middleware that it is, or extends."""
        self.setup: Setup | None = None
        """The arguments of that library class."""
        self.is_known = True
        """False where a base that isn't described may add hooks, state and tools."""

    def hooks_of(self, kind: str) -> list[Hook]:
        return [hook for hook in self.hooks if hook.kind == kind]

    def __repr__(self) -> str:
        return f"Middleware({self.label!r})"


def is_middleware_class(shape: Shape) -> bool:
    """Whether a `class`, or an `object`'s, extends `AgentMiddleware`, as those that LangChain's packages name so do."""
    bases = classes.lineage(shape.owner) if shape.owner else []
    names = [base.name or "" for base in bases if isinstance(base, Unknown)]
    return any(name.startswith(("langchain", "deepagents")) and name.endswith("Middleware") for name in names)


def is_middleware(shape: Shape) -> bool:
    is_instance = shape.kind == "object" and is_middleware_class(shape)
    return is_instance or isinstance(shape.value, HookObject | MiddlewareObject)


def middleware_of(shape: Shape, workflow_of: WorkflowOf) -> Middleware | None:
    value = shape.value
    if isinstance(value, HookObject):
        return _of_decorated(value, workflow_of)
    if isinstance(value, MiddlewareObject):
        return _of_library(value)
    return _of_instance(value, workflow_of) if isinstance(value, Instance) and is_middleware_class(shape) else None


def _of_library(made: MiddlewareObject) -> Middleware:
    middleware = Middleware("library", made.api.name, made.place)
    middleware.library_classes, middleware.setup = [made.api], setup_of(made)
    _add_naming_option(middleware)
    return middleware


def _add_naming_option(middleware: Middleware) -> None:
    setup = middleware.setup
    if not any(api.named_by for api in middleware.library_classes):
        return
    option = setup and setup.options.get(setup.api.named_by)
    if option and not option.is_none:
        middleware.name = option.shape.text and f"{middleware.name}[{option.shape.text}]"
    elif not (setup and setup.complete):
        middleware.name = None


def _of_decorated(made: HookObject, workflow_of: WorkflowOf) -> Middleware | None:
    function = made.function and only(made.function.value)
    if not (made.function and isinstance(function, Function)):
        return None
    options = setup_of(made).options
    body = HookBody(made.api.name, made.function, made.made_in, workflow_of, is_awaited=function.facts.is_async)
    middleware = Middleware("decorated", body.name or function.facts.name, function.place)
    name = options["name"].shape if "name" in options else Shape(attributes.name_of(function) or function)
    middleware.name, middleware.is_known = name.text, made.arguments.complete
    middleware.hooks = [Hook(made.api.name, body, options.get("can_jump_to") or _declared_jumps(body))]
    middleware.state_schema = options["state_schema"].shape if "state_schema" in options else None
    middleware.tools = options.get("tools")
    return middleware


def _declared_jumps(body: HookBody) -> Given | None:
    for decorator in body.decorators:
        targets, place = decorator.argument(None, "can_jump_to"), decorator.argument_place(None, "can_jump_to")
        if targets and place:
            return Given(targets, place)
    return None


def _of_instance(instance: Instance, workflow_of: WorkflowOf) -> Middleware:
    owner, context = instance.owner, instance.made_in
    middleware = Middleware("class", owner.name, owner.place)
    bases = [base for base in classes.lineage(owner) if not isinstance(base, Class)]
    names = [base.name or "" if isinstance(base, Unknown) else "" for base in bases]
    middleware.library_classes = [api for name in names if (api := MIDDLEWARE.get(name))]
    middleware.is_known = all(name.endswith(_PLAIN_BASES) or MIDDLEWARE.get(name) for name in names)
    middleware.setup = setup_of(instance.base) if isinstance(instance.base, MiddlewareObject) else None
    middleware.methods = [
        Definition(member.facts.name, member.place)
        for ancestor in classes.own_classes(owner)
        for member in classes.members(ancestor).values()
        if isinstance(member, Function)
    ]
    for kind in HOOKS:
        for name in (kind, f"a{kind}"):
            if member := classes.find_member(owner, name):
                hook = resolve(attributes.bind(context, member, instance, owner, member.place))
                body = HookBody(kind, Argument(hook, hook.place), context, workflow_of, is_awaited=name != kind)
                middleware.hooks.append(Hook(kind, body, _declared_jumps(body)))

    def own(name: str) -> Given | None:
        is_set = any(name in facts.stores for facts in classes.method_facts(owner).values())
        if not (is_set or name in instance.attributes or classes.find_member(owner, name)):
            return None
        value = attributes.attribute(context, instance, name, owner.place)
        return given(Argument(value, value.place), context.guard)

    middleware.tools = own("tools")
    middleware.state_schema = schema.shape if (schema := own("state_schema")) else None
    if own_name := own("name"):
        middleware.name = own_name.shape.text
    elif middleware.is_known:
        _add_naming_option(middleware)
    else:
        middleware.name = None
    return middleware
