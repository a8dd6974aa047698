"""The kinds of target: a function, a graph or other runnable, and a graph on a server."""

import inspect
import sys

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.inputs.settings import Settings
from agentme_tools.evals.running.targets.base import Target
from agentme_tools.evals.running.targets.function import FunctionTarget

__all__ = ["Target", "make_target", "name_of"]


def make_target(found: object, settings: Settings) -> Target:
    """A graph's `invoke` or `ainvoke` stands for the graph, and says how it is called."""
    is_async = False
    if (
        inspect.ismethod(found)
        and found.__name__ in ("invoke", "ainvoke")
        and _is_instance(found.__self__, "langgraph.pregel", "Pregel")
    ):
        is_async, found = found.__name__ == "ainvoke", found.__self__
    if _is_instance(found, "langgraph.pregel.remote", "RemoteGraph"):
        from agentme_tools.evals.running.targets.remote import RemoteTarget

        return RemoteTarget(found, settings)
    if _is_instance(found, "langchain_core.runnables.base", "Runnable"):
        from agentme_tools.evals.running.targets.runnable import RunnableTarget

        return RunnableTarget(found, settings, is_async=is_async)
    if not callable(getattr(found, "invoke", found)) or isinstance(found, type):
        hint = "Pass the graph that `.compile()` returns." if hasattr(found, "compile") else ""
        kind = f"the class {found.__name__}" if isinstance(found, type) else f"of type {type(found).__name__}"
        raise AgentmeError(f"The target is {kind}. {hint or 'Pass a function, or an object with `invoke`.'}")
    return FunctionTarget(found, settings)


def name_of(target: object) -> str:
    """What a journal knows the target by."""
    if isinstance(target, str):
        return target
    name = getattr(target, "__qualname__", None) or getattr(target, "name", None)
    return name if isinstance(name, str) else type(target).__qualname__


def _is_instance(value: object, module: str, name: str) -> bool:
    """Imports nothing: a class that nobody has loaded has no instances."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))
