"""What stands behind a node or a router: seeing through partials, instances and runnables."""

from typing import NamedTuple

from agentme_tools.interpret import attributes, classes
from agentme_tools.interpret.choices import only, resolve
from agentme_tools.interpret.context import Class, Function
from agentme_tools.interpret.objects import Instance
from agentme_tools.interpret.values import Const, Partial, Unknown, Value
from agentme_tools.workflow.libraries.agent_objects import CompiledAgent
from agentme_tools.workflow.libraries.langgraph import Builder, Compiled

_FUNCTION_RUNNABLES = ("RunnableLambda()", "RunnableCallable()", "coerce_to_runnable()")
_CLASSIC_AGENT = "create_react_agent()"
"""LangChain's earlier function of this name, which builds no graph."""
_KEEPS_THE_RUNNABLE = ("with_config", "with_retry", "with_types", "with_listeners")


class Callee(NamedTuple):
    kind: str
    """`function`, `method`, `lambda`, `partial`, `instance`, `runnable` (around a function), `subgraph`,
    `tool node`, `agent` (prebuilt), `library` (anything else from outside the project), `unknown`, or `value` for
    what can't be called."""
    target: Value | None = None
    """What to call to follow it."""
    function: Function | None = None
    """The function that LangGraph calls, which may be a decorator's wrapper."""


def identify(value: Value) -> Callee:
    if isinstance(value, Function):
        kind = "lambda" if value.facts.name == "<lambda>" else "method" if value.owner else "function"
        return Callee(kind, value, value)
    if isinstance(value, Partial):
        inner = identify(only(value.function) or Unknown(value.place))
        return (
            Callee("partial", value, inner.function)
            if inner.function
            else Callee("library" if inner.kind == "library" else "unknown")
        )
    if isinstance(value, Compiled):
        return Callee("agent" if isinstance(value, CompiledAgent) else "subgraph")
    if isinstance(value, Builder):
        return Callee("value")
    if isinstance(value, Instance):
        return _of_instance(value)
    if isinstance(value, Unknown):
        return _of_unknown(_unconfigured(value))
    return Callee("unknown" if isinstance(value, Class) or hasattr(value, "receiver") else "value")


def _of_instance(instance: Instance) -> Callee:
    if classes.extends(instance.owner, "langgraph", "ToolNode"):
        return Callee("tool node")
    method = resolve(classes.find_member(instance.owner, "__call__") or instance)
    if isinstance(method, Function) and not classes.extends(
        instance.owner, "langchain_core", "Runnable", "RunnableSerializable"
    ):
        bound = method.changed(receiver=instance)
        return Callee("instance", bound, bound)
    return Callee("value" if classes.is_record(instance.owner) and method is instance else "unknown")


def _of_unknown(value: Value) -> Callee:
    if not isinstance(value, Unknown):
        return identify(value)
    last = (value.name or "").rpartition(".")[2]
    if last in _FUNCTION_RUNNABLES:
        given = [found for each in ((0, "func"), (1, "afunc")) if (found := only(value.arguments.value(*each)))]
        inner = next((identify(each) for each in given if not isinstance(each, Const)), Callee("unknown"))
        return inner._replace(kind="runnable") if inner.target else Callee("unknown")
    if last == "ToolNode()" or ".ToolNode()." in (value.name or ""):
        return Callee("tool node")
    if last == _CLASSIC_AGENT:
        return Callee("agent")
    if value.kind:
        return Callee("value")
    is_library = (value.name or "").startswith(("langgraph.", "langchain")) or value.step == "BitOr"
    return Callee("library" if is_library else "unknown")


def _unconfigured(value: Value) -> Value:
    while isinstance(value, Unknown) and value.step == "()":
        method = value.parent
        if not (isinstance(method, Unknown) and method.step in _KEEPS_THE_RUNNABLE and method.parent):
            break
        value = method.parent
    return value


def innermost(function: Function) -> Function:
    """The function that `functools.wraps` says a wrapper stands for."""
    seen = {function}
    while isinstance(wrapped := only(function.wraps), Function) and wrapped not in seen:
        seen.add(function := wrapped)
    return function


def inferred_name(action: Value) -> Value:
    """The name that LangGraph gives a node that is added without one."""
    action = _unconfigured(action)
    unknown = Unknown(action.place, action)
    if isinstance(action, Compiled):
        return action.arguments.value(None, "name") or Const("LangGraph", action.place)
    if isinstance(action, Instance):
        is_runnable = any(
            isinstance(each, Unknown) and (each.name or "").startswith("lang") for each in classes.lineage(action.owner)
        )
        named = action.attributes.get("name" if is_runnable else "__name__")
        default = "tools" if identify(action).kind == "tool node" else action.owner.name
        return named or (is_runnable and classes.find_member(action.owner, "name")) or Const(default, action.place)
    if not isinstance(action, Unknown):
        return attributes.name_of(action) or (
            Const("partial", action.place) if isinstance(action, Partial) else unknown
        )
    last = (action.name or "").rpartition(".")[2]
    if last in (*_FUNCTION_RUNNABLES, "ToolNode()") and (given := action.arguments.value(None, "name")):
        return given
    if last == "ToolNode()":
        return Const("tools", action.place)
    if last in _FUNCTION_RUNNABLES and (function := only(action.arguments.value(0, "func"))):
        return attributes.name_of(function) or unknown
    # A function from a package that isn't here is all but always called what it is imported as.
    is_function = action.parent is None and last.isidentifier() and last.islower()
    return Const(last, action.place) if is_function else unknown
