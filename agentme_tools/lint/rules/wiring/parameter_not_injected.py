from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Edit, EditFix, Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, behaviours, subject
from agentme_tools.workflow.model import Workflow
from agentme_tools.workflow.schema import union_members
from agentme_tools.workflow.signature import Parameter

_INJECTED = ("config", "runtime", "writer", "store", "previous", "error")


@workflow_rule(
    severity="error",
    summary="A node or router has a parameter that LangGraph won't fill.",
    explanation="""
        After the state, LangGraph fills parameters by name: `config`, `runtime`, `writer`, `store`, `previous` and
        `error`. `config` must have no hint, or `RunnableConfig` or `Optional[RunnableConfig]`. The string
        `"RunnableConfig | None"`, which `from __future__ import annotations` makes of that hint, isn't recognised.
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
        for parameter in behaviour.signature.parameters[1:]:
            written = parameter.annotation_place.text if parameter.annotation_place else ""
            means_config = "RunnableConfig" in written
            if (behaviour.is_wrapped or parameter.has_default) and not (
                means_config or written.startswith(("dict", "Dict", "Any"))
            ):
                continue
            effect = "It always gets its default." if parameter.has_default else "The call raises TypeError."
            if (
                parameter.name == "config"
                and parameter.annotation_place
                and _is_refused(parameter)
                and (means_config or not behaviour.is_wrapped)
            ):
                seen_as = f'the string "{parameter.annotation_text}"' if parameter.annotation_text else f"`{written}`"
                edit = Edit(parameter.annotation_place, "RunnableConfig")
                yield Finding(
                    parameter.place,
                    f"{subject(name, behaviour)} gets no `config`, because LangGraph doesn't recognise its hint, "
                    f"{seen_as}. {effect}",
                    "Hint it as `RunnableConfig`.",
                    fix=EditFix("Hint it as `RunnableConfig`", [edit])
                    if written.startswith("RunnableConfig") and not parameter.has_default
                    else None,
                )
            elif (
                parameter.name not in _INJECTED
                and not behaviour.is_wrapped
                and (means_config or not parameter.has_default)
            ):
                yield Finding(
                    parameter.place,
                    f"{subject(name, behaviour)} has the parameter `{parameter.name}`, which LangGraph doesn't fill. "
                    f"{effect}",
                    "Call it `config`."
                    if means_config
                    else "Bind it with `functools.partial`, or read it from `runtime.context`.",
                    [Related(behaviour.place, "it is added here")],
                )


def _is_refused(parameter: Parameter) -> bool:
    if parameter.annotation_text is not None:
        return "".join(parameter.annotation_text.split()) not in ("RunnableConfig", "Optional[RunnableConfig]")
    members = (
        [each for each in union_members(parameter.annotation) if each.constant is not None]
        if parameter.annotation
        else []
    )
    return any(
        each.kind == "class" or (each.name or "").startswith(("builtins.", "typing.", "collections."))
        for each in members
    )
