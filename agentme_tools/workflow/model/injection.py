"""Who fills a tool's parameter, the model or LangGraph, as LangChain reads its type hint."""

from typing import NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.workflow.libraries.langchain_tools import MARKERS
from agentme_tools.workflow.model.schema import union_members
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.signature import Parameter

_PACKAGES = ("langchain", "langchain_core", "langgraph")


class Injection(NamedTuple):
    role: str
    """What the hint asks for: `runtime`, `state`, `store`, `call id` or `config`. Otherwise `model` for an ordinary
    argument, `hidden` for an `InjectedToolArg`, or `unknown`."""
    flaw: str | None = None
    """Why LangChain doesn't see it that way: the hint is in a `union`, is `wrapped` in `Annotated`, is a `bare`
    marker, or is the `runtime of a node`."""
    state_key: Shape | None = None


class ToolParameter(NamedTuple):
    name: str
    place: Place
    hint: Shape | None
    hint_place: Place | None
    has_default: bool
    role: str
    flaw: str | None
    state_key: Shape | None


def tool_parameter(parameter: Parameter) -> ToolParameter:
    hint = parameter.annotation
    injection = injection_of(hint) if hint else Injection("model")
    return ToolParameter(
        parameter.name, parameter.place, hint, parameter.annotation_place, parameter.has_default, *injection
    )


def injection_of(hint: Shape) -> Injection:
    if len(members := union_members(hint)) > 1:
        found = next((found for found in map(injection_of, members) if found.role != "model"), Injection("model"))
        return found if found.role in ("model", "unknown") else found._replace(flaw=found.flaw or "union")
    if hint.is_from("typing", "Annotated[]"):
        return _of_annotated(*hint.positional)
    if _is(hint, "ToolRuntime"):
        return Injection("runtime")
    if _is(hint, "Runtime"):
        return Injection("runtime", "runtime of a node")
    if _is(hint, "RunnableConfig"):
        return Injection("config")
    if role := _marker_role(hint):
        return Injection(role, "bare")
    return Injection("unknown" if hint.kind in ("unknown", "choice") else "model")


def _of_annotated(inner: Shape, *metadata: Shape) -> Injection:
    own = injection_of(inner)
    marker = next((item for item in metadata if _marker_role(item)), None)
    role = marker and _marker_role(marker)
    if own.role == "runtime" and own.flaw != "runtime of a node":
        return Injection("runtime", None if marker else "wrapped")
    if own.role == "config" or not (marker and role):
        return Injection("unknown") if any(item.kind in ("unknown", "choice") for item in metadata) else own
    key = marker.argument(0, "field")
    return Injection(role, state_key=key if key and key.constant is not None else None)


def _marker_role(shape: Shape) -> str | None:
    return next((role for name, role in MARKERS.items() if _is(shape, name)), None)


def _is(shape: Shape, name: str) -> bool:
    return any(
        shape.is_from(package, name, f"{name}[]", f"{name}()") or shape.extends(package, name) for package in _PACKAGES
    )
