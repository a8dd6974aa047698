import re
from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE, releases
from agentme_tools.lint.subjects import SETUPS
from agentme_tools.workflow.model.middleware import is_middleware
from agentme_tools.workflow.model.setups import Given, Setup, is_made_part
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.tools import is_tool_class, loads_mcp_tools

_RUNS_TOOLS = ("create_agent", "create_react_agent", "create_deep_agent", "ToolNode")


@subject_rule(
    SETUPS,
    severity="error",
    summary="A list of tools or middleware holds something else.",
    explanation="""
        An agent takes instances: of middleware, and of tools or plain functions. A class, a hook without its
        decorator, a tool's name or a list within the list raises an error that names none of them, such as "type
        object 'type' has no attribute 'wrap_tool_call'".
    """,
    bad="""
        agent = create_agent(model, middleware=[TodoListMiddleware])
    """,
    good="""
        agent = create_agent(model, middleware=[TodoListMiddleware()])
    """,
    preamble=PREAMBLE,
)
def check(setup: Setup, context: Context) -> Iterator[Finding]:
    if setup.api.name not in _RUNS_TOOLS:
        return
    yield from _faults(setup.options, context, takes_node=setup.api.name == "create_react_agent")
    for spec in setup.options["subagents"].entries()[0] if "subagents" in setup.options else ():
        yield from _faults(
            {key.text: Given(value, value.place) for key, value in spec.shape.entries if key.text}, context
        )


def _faults(options: dict[str, Given], context: Context, *, takes_node: bool = False) -> Iterator[Finding]:
    for name, fault_of in (("tools", _no_tool), ("middleware", _no_middleware)):
        if not (option := options.get(name)):
            continue
        if _is_single(option.shape) or (option.shape.is_from("langgraph", "ToolNode()") and not takes_node):
            yield Finding(option.place, f"`{name}` must be a list.", f"Pass the {name} in a list.")
        elif option.shape.kind == "coroutine" or _is_unawaited(option.shape, context):
            yield Finding(option.place, f"`{name}` is a coroutine, and not its result.", "Put `await` before the call.")
        for entry in option.entries()[0]:
            if fault := _nested(entry.shape) or fault_of(entry.shape):
                yield Finding(entry.place, f"`{name}` holds {fault[0]}, so making the agent fails.", fault[1])


def _is_unawaited(shape: Shape, context: Context) -> bool:
    """The adapters' `get_tools` was synchronous in their first releases."""
    if not loads_mcp_tools(shape):
        return False
    return "get_tools" not in (shape.name or "") or releases(context, "langchain-mcp-adapters", shape.place).all_from(
        (0, 1)
    )


def _is_single(shape: Shape) -> bool:
    is_instance = shape.kind == "object" and is_tool_class(shape)
    return is_instance or shape.kind == "function" or is_made_part(shape) or is_middleware(shape)


def _nested(shape: Shape) -> tuple[str, str] | None:
    return ("another list", "Unpack it with `*`, or use `extend`.") if shape.kind in ("list", "tuple") else None


def _no_tool(shape: Shape) -> tuple[str, str] | None:
    if shape.text is not None:
        return f"the name `{shape.text}`", "Pass the tool itself."
    if shape.kind == "coroutine":
        return "a coroutine", "Put `await` before the call, and unpack the tools that it gives."
    if shape.kind == "class" and is_tool_class(shape):
        return f"the class `{shape.class_name}`", f"Write `{shape.class_name}()`."
    return None


def _no_middleware(shape: Shape) -> tuple[str, str] | None:
    library_class = re.fullmatch(r"(?:langchain|deepagents)[\w.]*\.([A-Z]\w*Middleware)", shape.name or "")
    if name := library_class[1] if library_class else shape.kind == "class" and shape.class_name:
        return f"the class `{name}`", f"Write `{name}()`."
    if shape.kind == "function" and not shape.is_decorated:
        return "a plain function", "Decorate it with `@before_model`, `@wrap_tool_call` or one of their kin."
    if shape.kind == "object" and not shape.has_outside_base:
        return f"a `{shape.class_name}`, which is no middleware", "Let its class extend `AgentMiddleware`."
    return None
