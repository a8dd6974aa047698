from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Edit, EditFix, Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, behaviours, subject
from agentme_tools.workflow.model.schema import union_members
from agentme_tools.workflow.model.signature import Parameter
from agentme_tools.workflow.model.workflow import Behaviour, Workflow

_INJECTED = ("config", "runtime", "writer", "store", "previous", "error")
_HINTS = {"writer": "StreamWriter", "store": "BaseStore", "error": "NodeError"}


@workflow_rule(
    severity="error",
    summary="A node or router has a parameter that LangGraph won't fill.",
    explanation="""
        After the state, LangGraph fills parameters by name: `config`, `runtime`, `writer`, `store`, `previous` and
        `error`. `config` must have no hint, or `RunnableConfig` or `Optional[RunnableConfig]`. The string
        `"RunnableConfig | None"`, which `from __future__ import annotations` makes of that hint, isn't recognised.
        `writer` takes `StreamWriter` or no hint, `store` takes `BaseStore` or none, and `error` needs `NodeError`.

        It is a warning where the parameter has a default and the function doesn't use it.
    """,
    bad="""
        def shop_step(state, config: dict):
            return {"status": config["configurable"]["shop"]}

        builder = StateGraph(order_state)
        builder.add_node(shop_step)
        builder.add_edge(START, "shop_step")
        builder.compile().invoke({}, {"configurable": {"shop": "north"}})
    """,
    good="""
        def shop_step(state, config: RunnableConfig):
            return {"status": config["configurable"]["shop"]}

        builder = StateGraph(order_state)
        builder.add_node(shop_step)
        builder.add_edge(START, "shop_step")
        builder.compile().invoke({}, {"configurable": {"shop": "north"}})
    """,
    preamble=PREAMBLE,
    fix="`--unsafe-fixes` shortens `RunnableConfig | None` to `RunnableConfig`.",
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for name, behaviour in behaviours(workflow):
        if behaviour.signature is None or behaviour.kind == "runnable":
            continue
        who = subject(name, behaviour)
        if not (behaviour.signature.takes_state or behaviour.is_wrapped):
            yield Finding(
                behaviour.definition.place if behaviour.definition else behaviour.place,
                f"{who} has no parameter for the state, so the call raises TypeError.",
                "Add a parameter `state`.",
                [Related(behaviour.place, "it is added here")],
            )
        for parameter in behaviour.signature.parameters[1:]:
            yield from _check_parameter(who, behaviour, parameter)


def _check_parameter(who: str, behaviour: Behaviour, parameter: Parameter) -> Iterator[Finding]:
    hint = parameter.annotation_place
    written = hint.text if hint else ""
    means_config = "RunnableConfig" in written
    effect = "It always gets its default." if parameter.has_default else "The call raises TypeError."
    is_idle = parameter.has_default and behaviour.signature and not behaviour.signature.uses(parameter)
    if parameter.name == "config" and hint:
        # A wrapper may fill it, and one with a default may be the project's own kind of config.
        may_be_own = behaviour.is_wrapped or (parameter.has_default and not written.startswith(("dict", "Dict", "Any")))
        if (means_config or not may_be_own) and _is_refused(parameter):
            seen_as = f'the string "{parameter.annotation_text}"' if parameter.annotation_text else f"`{written}`"
            can_fix = written.startswith("RunnableConfig") and not parameter.has_default
            yield Finding(
                parameter.place,
                f"{who} gets no `config`, because LangGraph doesn't recognise its hint, {seen_as}. {effect}",
                "Hint it as `Optional[RunnableConfig]`." if parameter.has_default else "Hint it as `RunnableConfig`.",
                severity="warning" if is_idle else None,
                fix=EditFix("Hint it as `RunnableConfig`", [Edit(hint, "RunnableConfig")]) if can_fix else None,
            )
    elif parameter.name in _HINTS and not behaviour.is_wrapped and _lacks_its_hint(parameter):
        is_meant = _HINTS[parameter.name] in written or (parameter.name == "error" and behaviour.is_error_handler)
        if is_meant or not parameter.has_default:
            yield Finding(
                parameter.place,
                f"{who} gets no `{parameter.name}`, because LangGraph goes by its hint as well as its name. {effect}",
                f"Hint it as just `{_HINTS[parameter.name]}`.",
                severity="warning" if is_idle else None,
            )
    elif parameter.name not in _INJECTED and not behaviour.is_wrapped and (means_config or not parameter.has_default):
        cure = "Bind it with `functools.partial`, or read it from `runtime.context`."
        if means_config:
            cure = "Call it `config`."
        elif behaviour.signature and behaviour.signature.parameters[0].name == "self":
            cure = "Pass the method of an instance, not of the class."
        yield Finding(
            parameter.place,
            f"{who} has the parameter `{parameter.name}`, which LangGraph doesn't fill. {effect}",
            cure,
            [Related(behaviour.place, "it is added here")],
            "warning" if is_idle else None,
        )


def _is_refused(parameter: Parameter) -> bool:
    if parameter.annotation_text is not None:
        return "".join(parameter.annotation_text.split()) not in ("RunnableConfig", "Optional[RunnableConfig]")
    members = union_members(parameter.annotation) if parameter.annotation else []
    return any(
        each.kind == "class" or (each.name or "").startswith(("builtins.", "typing.", "collections."))
        for each in members
    )


def _lacks_its_hint(parameter: Parameter) -> bool:
    wanted = _HINTS[parameter.name]
    if parameter.annotation is None:
        return parameter.name == "error"
    if parameter.annotation_text is not None:
        return "".join(parameter.annotation_text.split()) not in (wanted, "Optional[BaseStore]")
    members = [member for member in union_members(parameter.annotation) if member.constant is not None]
    # `StreamWriter` is only an alias of a `Callable`.
    may_match = (member.is_from("langgraph", wanted) or "Callable" in (member.name or "") for member in members)
    return all(member.kind in ("class", "external") for member in members) and not any(may_match)
